/* SPDX-License-Identifier: BSD-3-Clause */
#include "db_bench.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "module.h"
#include "scratch.h"

#define MODULE "libpmraid-rocksdb.so.0"
#define SIGNAL_CHECK_MS 100
#define NOT_RUN 127

struct option_text {
	char text[48];
};

int db_bench_find_module(void)
{
	char *dir = module_dir("rocksdb"), path[SCRATCH_FILE_PATH_BYTES];
	int err;

	(void)snprintf(path, sizeof(path), "%s/" MODULE, dir);
	free(dir);
	err = access(path, R_OK);
	if (err)
		complain("cannot load %s: %s; build or install the RocksDB module", path,
			 strerror(errno));
	return err;
}

static struct option_text option(const char *name, uint64_t value)
{
	struct option_text result;

	(void)snprintf(result.text, sizeof(result.text), "--%s=%" PRIu64, name, value);
	return result;
}

/* LD_PRELOAD cannot hold a path with a space, so the directory goes in the loader's search path. */
static int preload_module(void)
{
	const char *others = getenv("LD_LIBRARY_PATH");
	char *dir = module_dir("rocksdb"), *path;
	int err = asprintf(&path, "%s%s%s", dir, others ? ":" : "", others ? others : "") < 0;

	free(dir);
	if (err)
		return -1;
	err = setenv("LD_LIBRARY_PATH", path, 1) || setenv("LD_PRELOAD", MODULE, 1);
	free(path);
	return err;
}

/* In the child. Returns only on failure, with errno set. */
static void become_db_bench(const struct db_bench_job *job, int output, pid_t parent)
{
	sigset_t none;

	sigemptyset(&none);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent ||
	    pthread_sigmask(SIG_SETMASK, &none, NULL) || dup2(output, STDOUT_FILENO) < 0 ||
	    dup2(output, STDERR_FILENO) < 0 || chdir(job->dir) ||
	    (job->on_volume && preload_module()))
		return;
	execlp("db_bench", "db_bench", job->on_volume ? "--fs_uri=pmraid://." : "--fs_uri=",
	       job->on_volume ? "--db=/db" : "--db=.",
	       job->sync ? "--benchmarks=fillrandom" : "--benchmarks=fillrandom,compact,readrandom",
	       option("sync", job->sync).text, option("num", job->writes).text,
	       option("reads", job->reads).text, option("seed", job->seed).text,
	       option("key_size", KEY_BYTES).text, option("value_size", VALUE_BYTES).text,
	       option("write_buffer_size", job->memtable_bytes).text,
	       option("cache_size", job->memtable_bytes / 8).text, "--compression_type=none",
	       "--compression_ratio=1", "--progress_reports=false", NULL);
}

/* Collects what the child says until it ends, or until a signal is to end this program. */
static char *collect(int input, pid_t child)
{
	struct pollfd ready = { .fd = input, .events = POLLIN };
	char piece[4096], *text = NULL;
	ssize_t got = 1;
	size_t len;
	FILE *stream = must_have(open_memstream(&text, &len));

	while (got > 0) {
		if (scratch_interrupted())
			kill(child, SIGKILL);
		if (poll(&ready, 1, SIGNAL_CHECK_MS) <= 0)
			continue;
		got = read(input, piece, sizeof(piece));
		if (got > 0)
			(void)fwrite(piece, 1, (size_t)got, stream);
	}
	(void)fclose(stream);
	return must_have(text);
}

/* What follows @before on the line that starts with @name, as a number; or 0. */
static double figure(const char *text, const char *name, const char *before)
{
	const char *line = strstr(text, name), *at = line ? strstr(line, before) : NULL;

	return at ? strtod(at + strlen(before), NULL) : 0;
}

static bool parse(const char *text, const struct db_bench_job *job,
		  struct db_bench_figures *figures)
{
	const char *version = strstr(text, "RocksDB: ");

	figures->writes_per_second = figure(text, "\nfillrandom ", "micros/op");
	figures->reads_per_second = figure(text, "\nreadrandom ", "micros/op");
	figures->found = (uint64_t)figure(text, "\nreadrandom ", "(");
	return version && sscanf(version, "RocksDB: version %15s", figures->version) == 1 &&
	       figures->writes_per_second > 0 && (job->sync || figures->reads_per_second > 0);
}

static const char *last_line(char *text)
{
	size_t len = strlen(text);
	const char *newline;

	if (len && text[len - 1] == '\n')
		text[len - 1] = '\0';
	newline = strrchr(text, '\n');
	return newline ? newline + 1 : text;
}

static int await(pid_t child, int input, const struct db_bench_job *job,
		 struct db_bench_figures *figures)
{
	char *text = collect(input, child);
	int status = -1;
	bool good = waitpid(child, &status, 0) == child && !status && parse(text, job, figures);

	if (!good && WIFEXITED(status) && WEXITSTATUS(status) == NOT_RUN)
		complain("cannot run db_bench: %s; --rocksdb needs it in PATH (Debian: "
			 "rocksdb-tools)",
			 last_line(text));
	else if (!good && !scratch_interrupted())
		complain("db_bench gave no figures %s; it ended with: %s",
			 job->on_volume ? "on the volume" : "in --dir", last_line(text));
	free(text);
	return good ? 0 : -1;
}

int db_bench_run(const struct db_bench_job *job, struct db_bench_figures *figures)
{
	pid_t parent = getpid(), child;
	int output[2], err = -1;

	if (pipe2(output, O_CLOEXEC)) {
		complain("cannot make a pipe for db_bench: %s", strerror(errno));
		return -1;
	}
	child = fork();
	if (!child) {
		become_db_bench(job, output[1], parent);
		(void)dprintf(output[1], "%s", strerror(errno));
		_exit(NOT_RUN);
	}
	if (child < 0)
		complain("cannot start db_bench: %s", strerror(errno));
	close(output[1]);
	if (child > 0)
		err = await(child, output[0], job, figures);
	close(output[0]);
	return err;
}
