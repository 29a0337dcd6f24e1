/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid-rocksdb: what ls, df, cp, mkdir, mv and rm would do, if they could reach the files. */
#include <sys/stat.h>
#include <sysexits.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "copy.h"
#include "mount.h"

extern "C" {
#include "cli/interrupt.h"
}

namespace pmraid_rocksdb
{
namespace
{

using Operands = std::vector<std::string>;

void report(const Status &status)
{
	fprintf(stderr, "pmraid-rocksdb: %s\n", status.message.c_str());
}

/* From here on, a signal waits for main(), and a closed pipe or a size limit only fails a write. */
void defer_signals()
{
	interrupt_defer();
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
}

Status unless_interrupted()
{
	return interrupted() ? Status{ EINTR, "interrupted" } : Status{};
}

/* Names come from the volume, and must not drive the terminal. */
std::string printable(std::string text)
{
	for (char &c : text)
		if (static_cast<unsigned char>(c) < ' ' || c == 0x7f)
			c = '?';
	return text;
}

Status run_ls(Store &store, const Operands &operands)
{
	std::vector<Attributes> found;
	Status status = walk(store, operands.empty() ? "/" : operands[0], &found);

	for (const Attributes &each : found) {
		const auto seconds = static_cast<time_t>(each.modified);
		char when[64] = "-";
		struct tm parts;

		if (each.name == "/")
			continue;
		if (gmtime_r(&seconds, &parts))
			strftime(when, sizeof(when), "%FT%TZ", &parts);
		printf("%13" PRIu64 " %3" PRIu64 " %s %s%s\n", each.size, each.links, when,
		       printable(each.name).c_str(), each.is_directory ? "/" : "");
	}
	return status;
}

Status run_df(Store &store, const Operands &)
{
	Usage usage = {};
	Status status = store.usage(&usage);

	if (status.ok())
		printf("size     %13" PRIu64 "\nfiles    %13" PRIu64 "\nmetadata %13" PRIu64
		       "\nfree     %13" PRIu64 "\n",
		       usage.size_bytes, usage.size_bytes - usage.table_bytes - usage.free_bytes,
		       usage.table_bytes, usage.free_bytes);
	return status;
}

Status run_get(Store &store, const Operands &operands)
{
	size_t skipped = 0;
	const auto skip = [&](const Status &why) {
		report(why);
		skipped++;
	};

	defer_signals();
	Status status = copy_out(store, operands[0], operands[1], skip, unless_interrupted);

	if (status.ok() && skipped)
		return { EIO, "the copy lacks those " + std::to_string(skipped) + " file(s)" };
	return status;
}

Status run_put(Store &store, const Operands &operands)
{
	return copy_in(store, operands[0], operands[1], unless_interrupted);
}

Status run_mkdir(Store &store, const Operands &operands)
{
	return about(operands[0], store.make_directory(operands[0]));
}

Status run_mv(Store &store, const Operands &operands)
{
	Attributes existing;

	if (store.stat(operands[1], &existing).ok())
		return about(operands[1], { EEXIST, "it exists; remove it, or give another name" });
	return about(operands[0] + " to " + operands[1], store.rename(operands[0], operands[1]));
}

Status run_rm(Store &store, const Operands &operands)
{
	Attributes found;

	if (store.stat(operands[0], &found).ok() && !found.is_directory &&
	    operands[0].back() == '/')
		return about(operands[0], { ENOTDIR, "it is a file; leave out the last slash" });
	Status status = store.remove_file(operands[0]);

	if (status.error == EISDIR)
		status.message = "it is a directory; rmtree removes one, with all that it holds";
	return about(operands[0], status);
}

Status run_rmtree(Store &store, const Operands &operands)
{
	if (!operands[0].empty() && absolute_path(operands[0]) == "/")
		return { EBUSY, "the root cannot be removed; name what is in it" };
	return remove_tree(store, operands[0], unless_interrupted);
}

struct Command {
	const char *name, *operands, *summary;
	size_t least, most;
	bool writes;
	Status (*run)(Store &store, const Operands &operands);
};

constexpr Command commands[] = {
	{ "ls", "[PATH]", "list files at every depth: bytes, links, time, path", 0, 1, false,
	  run_ls },
	{ "df", "", "show the bytes that are used and free", 0, 0, false, run_df },
	{ "get", "PATH COPY", "copy a file or directory out of the volume", 2, 2, false, run_get },
	{ "put", "SOURCE PATH", "copy a file or directory onto the volume", 2, 2, true, run_put },
	{ "mkdir", "PATH", "make a directory", 1, 1, true, run_mkdir },
	{ "mv", "PATH NEW", "rename a file or directory", 2, 2, true, run_mv },
	{ "rm", "PATH", "delete a file", 1, 1, true, run_rm },
	{ "rmtree", "PATH", "delete a directory, and all that it holds", 1, 1, true, run_rmtree },
};

void print_help()
{
	printf("Usage: pmraid-rocksdb COMMAND pmraid://VOLUME[?PARAMETER=VALUE&...] [OPERAND]...\n"
	       "Manage the files that RocksDB keeps on a volume.\n\n");
	for (const Command &command : commands)
		printf("  %-6s URI %-12s %s\n", command.name, command.operands, command.summary);
	printf("\nParameters: degraded=1, prefault=1, readonly=1, salvage=1, timeout=SECONDS\n");
}

int misuse(const std::string &what)
{
	report({ EINVAL, what + "; see 'pmraid-rocksdb --help'" });
	return EX_USAGE;
}

/* Finds what a command that writes would fail on, before its open formats an empty volume. */
Status foresee(const Operands &words, Request request)
{
	std::shared_ptr<Mount> mounted;
	struct stat source;

	if (words[0] == "mkdir")
		return {};
	if (words[0] != "put") {
		request.mode = Mode::read;
		if (mount(request, &mounted).error == EROFS)
			return { ENOENT, "the volume is empty" };
		return {};
	}
	if (stat(words[2].c_str(), &source))
		return about(words[2], { ENOENT, strerror(errno) });
	if (!S_ISDIR(source.st_mode) && !words[3].empty() && words[3].back() == '/')
		return about(words[3], { EISDIR, "give the file's own name after the slash" });
	return {};
}

int run(const Command &command, const Operands &words)
{
	std::shared_ptr<Mount> mounted;
	Request request;

	if (words.size() < 2 + command.least || words.size() > 2 + command.most)
		return misuse(words[0] + " takes URI" + (command.most ? " " : "") +
			      command.operands);
	Status status = about(words[1], parse_uri(words[1], &request));

	if (!status.ok())
		return misuse(status.message);
	if (command.writes && request.mode != Mode::write)
		return misuse(words[0] + " writes, which readonly=1 and salvage=1 forbid");
	for (const std::string &word : words)
		if (word[0] == '-')
			return misuse("there is no option '" + word +
				      "'; start such a name with ./");
	if (command.writes) {
		status = foresee(words, request);
		defer_signals();
	} else {
		request.mode = std::max(request.mode, Mode::read);
	}
	if (status.ok())
		status = mount(request, &mounted);
	if (status.ok())
		status = unless_interrupted();
	if (status.ok())
		status = command.run(*mounted->store, { words.begin() + 2, words.end() });
	if (!status.ok())
		report(status);
	if (mounted && !mounted->store->passed_over().empty()) {
		report({ EUCLEAN,
			 "files may be missing, as the salvage left out what is damaged: " +
				 mounted->store->passed_over() });
		return 1;
	}
	return status.ok() ? 0 : 1;
}

int dispatch(const Operands &words)
{
	if (words.empty())
		return misuse("no command is given");
	if (words.back() == "--help" || words.back() == "-h") {
		print_help();
		return 0;
	}
	if (words == Operands{ "--version" }) {
		printf("pmraid-rocksdb %s\n", pmraid_version());
		return 0;
	}
	for (const Command &command : commands)
		if (words[0] == command.name)
			return run(command, words);
	return misuse("there is no command '" + words[0] + "'");
}

} // namespace
} // namespace pmraid_rocksdb

int main(int argc, char *argv[])
{
	const int status = pmraid_rocksdb::dispatch({ argv + 1, argv + argc });

	interrupt_deliver();
	if (fflush(stdout) || ferror(stdout)) {
		perror("pmraid-rocksdb: cannot write the output");
		return 1;
	}
	return status;
}
