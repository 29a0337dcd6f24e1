// SPDX-License-Identifier: BSD-3-Clause
/* pmraid-bench: libpmraid's speed as a ratio to a peer in the same run. */
#include <string.h>

#include "backups.h"
#include "benchmark.h"
#include "choices.h"
#include "cli/command.h"
#include "cli/message.h"
#include "cli/names.h"
#include "cli/newfile.h"
#include "cli/text.h"
#include "commits.h"
#include "growth.h"
#include "keys.h"
#include "recovery.h"
#include "workers.h"

#define DEFAULT_ROUNDS 9
#define QUICK_ROUNDS 3
#define TARGETS_PROCESSES 5
#define MAX_WORKING_SET_BYTES (MIB * GIB)

static struct benchmark asked = { .dir = "/dev/shm" };
static struct choices levels;
static bool quick, backup, grow, recovery, targets, scale, latency, sqlite, rocksdb, remote;

static bool parse_working_set(const char *option, const char *text, void *target)
{
	const uint64_t *bytes = target;

	if (!parse_size(option, text, target))
		return false;
	if (*bytes >= WORKING_SET_UNIT_BYTES && *bytes <= MAX_WORKING_SET_BYTES)
		return true;
	complain("--%s: '%s' is not from 1 MiB to 1 PiB; give a size such as 512M", option, text);
	return false;
}

static int run_recovery(void)
{
	if (asked.working_set_bytes) {
		complain("--recovery has no working set; give --volume-size instead");
		return STATUS_USAGE;
	}
	if (asked.levels & (LEVEL_BIT(PMRAID_LEVEL_0) | LEVEL_BIT(PMRAID_LEVEL_LINEAR))) {
		complain("--recovery: levels 0 and linear have no write log; choose another "
			 "--level");
		return STATUS_USAGE;
	}
	if (!asked.levels)
		asked.levels = LEVEL_BIT(PMRAID_LEVEL_1) | LEVEL_BIT(PMRAID_LEVEL_5) |
			       LEVEL_BIT(PMRAID_LEVEL_6);
	return recovery_run(&asked) ? STATUS_FAILED : STATUS_OK;
}

static int run_backup(void)
{
	unsigned usual = LEVEL_BIT(PMRAID_LEVEL_0) | LEVEL_BIT(PMRAID_LEVEL_1) |
			 LEVEL_BIT(PMRAID_LEVEL_5) | LEVEL_BIT(PMRAID_LEVEL_6);

	if (asked.checksums)
		usual &= REDUNDANT_LEVELS;
	if (!asked.levels)
		asked.levels = asked.page_bytes ? usual & PARITY_LEVELS : usual;
	return backups_run(&asked) ? STATUS_FAILED : STATUS_OK;
}

static int run_sqlite(void)
{
#ifdef HAVE_SQLITE
	if (!asked.levels)
		asked.levels = LEVEL_BIT(PMRAID_LEVEL_0) | LEVEL_BIT(PMRAID_LEVEL_1) |
			       LEVEL_BIT(PMRAID_LEVEL_5);
	return commits_run(&asked) ? STATUS_FAILED : STATUS_OK;
#else
	complain("this build lacks SQLite; install its development files and build again");
	return STATUS_FAILED;
#endif
}

static int run_rocksdb(void)
{
	if (!asked.levels)
		asked.levels = LEVEL_BIT(PMRAID_LEVEL_5) |
			       (asked.page_bytes ? 0 : LEVEL_BIT(PMRAID_LEVEL_1));
	return keys_run(&asked) ? STATUS_FAILED : STATUS_OK;
}

static int run_remote(void)
{
	if (asked.levels & ~LEVEL_BIT(PMRAID_LEVEL_1)) {
		complain("--remote measures level 1; leave out --level");
		return STATUS_USAGE;
	}
	asked.levels = LEVEL_BIT(PMRAID_LEVEL_1);
	asked.mode = MODE_REMOTE;
	return benchmark_run(&asked) ? STATUS_FAILED : STATUS_OK;
}

/* Return: why the options do not go together, or NULL. */
static const char *find_conflict(size_t named)
{
	bool shapes_cases = asked.sizes.count || asked.patterns.count || asked.operations.count ||
			    asked.threads.count || asked.flags.count || asked.members;
	bool sweeps = shapes_cases || asked.page_bytes || asked.checksums;
	bool chooses_more = targets || scale || latency || recovery || sqlite || remote || named ||
			    shapes_cases || asked.only || asked.processes || asked.baseline;

	if (targets + scale + latency + recovery + sqlite + remote > 1)
		return "give only one of --targets, --scale, --latency, --recovery, --sqlite and "
		       "--remote";
	if (sweeps && (targets || scale || latency || recovery || sqlite || remote))
		return "--targets, --scale, --latency, --recovery, --sqlite and --remote have "
		       "cases of their own; leave out --size, --pattern, --op, --threads, --flags, "
		       "--members, --page-size and --checksums";
	if (grow && (backup || rocksdb || chooses_more || sweeps || levels.count))
		return "--grow has cases of its own; give it only --working-set, --dir, --rounds, "
		       "--quick and --json";
	if (rocksdb && (backup || chooses_more))
		return "--rocksdb has cases of its own; give it only --level, --page-size, "
		       "--checksums, --working-set, --dir, --rounds, --quick and --json";
	if (backup && chooses_more)
		return "--backup has cases of its own; give it only --level, --page-size, "
		       "--checksums, --working-set, --dir, --rounds, --quick and --json";
	if (asked.page_bytes && asked.levels & ~PARITY_LEVELS)
		return "page strips need parity; with --page-size, give --level 4, 5 or 6";
	if (asked.checksums && asked.levels & ~REDUNDANT_LEVELS)
		return "checksums need redundancy; with --checksums, give --level 1, 4, 5, 6 or 10";
	if (named && (scale || recovery || sqlite || remote))
		return "--scale, --recovery, --sqlite and --remote make their own members; give "
		       "--dir instead";
	if (asked.tcp && !remote)
		return "--tcp needs --remote";
	if (named > PMRAID_MAX_MEMBERS)
		return "a volume has at most 64 members; name fewer";
	if (named && asked.members)
		return "give either --members or the members themselves";
	if (named && !targets && !asked.levels)
		return "named members need a --level, except with --targets";
	if (asked.named.force && !named)
		return "--force needs the members that it may overwrite";
	if (asked.only && (recovery || sqlite))
		return "--recovery and --sqlite have no --only; give --level instead";
	if (asked.processes && (recovery || sqlite))
		return "--recovery and --sqlite run in one process; leave out --processes";
	if (asked.baseline && (recovery || sqlite || remote))
		return "--recovery, --sqlite and --remote time one build; leave out --baseline";
	if (asked.baseline && named)
		return "two builds cannot share named members; give --dir instead";
	if (asked.volume_bytes && !recovery)
		return "--volume-size needs --recovery; for speed, give --working-set";
	return NULL;
}

/* The shell splits "--op read write" and "--size 4 K", whose last words must not become files. */
static bool check_members(const char *const members[], size_t count)
{
	static const char *const values[] = { "random", "sequential", "read",  "write",
					      "mixed",	"default",    "fresh", "atomic",
					      "linear", "K",	      "KB",    "KiB",
					      "M",	"MB",	      "MiB",   NULL };

	for (size_t i = 0; i < count; i++) {
		const char *word = members[i];

		if (newfile_is_bare(word) &&
		    (size_is_valid(word) || strchr(word, ',') || text_is_among(word, values))) {
			complain("'%s' would become a member file; write a LIST with commas and no "
				 "spaces, or for a file ./%s",
				 word, word);
			return false;
		}
	}
	return newfile_check(members, count);
}

static void warn_of_idle_options(void)
{
	bool writes = !asked.operations.count;

	for (unsigned i = 0; i < asked.operations.count; i++)
		writes |= asked.operations.values[i] != OPERATION_READ;
	if (asked.flags.count && !writes)
		complain("warning: --op names no writes, so --flags is ignored");
	if (quick && asked.rounds && (targets ? asked.processes : asked.levels || remote))
		complain("warning: --quick only sets defaults that other options replace, and is "
			 "ignored");
}

static void set_default(struct choices *choices, struct choices usual)
{
	if (!choices->count)
		*choices = usual;
}

static int run_command(const char *const operands[], size_t count)
{
	const char *conflict;

	for (unsigned i = 0; i < levels.count; i++)
		asked.levels |= LEVEL_BIT(levels.values[i]);
	conflict = find_conflict(count);
	if (conflict) {
		complain("%s", conflict);
		return STATUS_USAGE;
	}
	if (!is_worker()) {
		warn_of_idle_options();
		newfile_warn(operands, count);
	}
	if (!asked.levels && (scale || (quick && !targets && !remote)))
		asked.levels = LEVEL_BIT(PMRAID_LEVEL_5);
	if (!asked.levels && latency)
		asked.levels = LEVEL_BIT(PMRAID_LEVEL_1) | LEVEL_BIT(PMRAID_LEVEL_5);
	if (!asked.rounds)
		asked.rounds = quick ? QUICK_ROUNDS : DEFAULT_ROUNDS;
	if (!asked.processes)
		asked.processes = targets && !quick ? TARGETS_PROCESSES : 1;
	if (recovery)
		return run_recovery();
	if (grow)
		return growth_run(&asked) ? STATUS_FAILED : STATUS_OK;
	if (backup)
		return run_backup();
	if (sqlite)
		return run_sqlite();
	if (rocksdb)
		return run_rocksdb();
	if (remote)
		return run_remote();

	if (!asked.levels && asked.page_bytes)
		asked.levels = PARITY_LEVELS;
	if (!asked.levels)
		asked.levels = asked.checksums ? REDUNDANT_LEVELS : ~0U;
	if (targets || scale)
		asked.mode = targets ? MODE_TARGETS : MODE_SCALE;
	if (latency)
		asked.mode = MODE_LATENCY;
	asked.named.paths = operands;
	asked.named.count = (unsigned)count;
	if (count)
		asked.members = (unsigned)count;
	set_default(&asked.sizes, (struct choices){ { 4 * KIB, 256 * KIB }, 2 });
	set_default(&asked.operations, (struct choices){ { OPERATION_READ, OPERATION_WRITE }, 2 });
	set_default(&asked.patterns, (struct choices){ { false }, 1 });
	set_default(&asked.threads, (struct choices){ { 1 }, 1 });
	set_default(&asked.flags, (struct choices){ { 0 }, 1 });
	return benchmark_run(&asked) ? STATUS_FAILED : STATUS_OK;
}

static const struct cli_option options[] = {
	VALUE_OPTION("level", "LIST", parse_levels, &levels, LEVEL_CHOICES " (default: all)"),
	VALUE_OPTION("size", "LIST", parse_sizes, &asked.sizes, "from 64 to 1M (default: 4K,256K)"),
	VALUE_OPTION("pattern", "LIST", parse_patterns, &asked.patterns,
		     "random (default) or sequential"),
	VALUE_OPTION("op", "LIST", parse_operations, &asked.operations,
		     "read, write or mixed (default: read,write)"),
	VALUE_OPTION("threads", "LIST", parse_threads, &asked.threads, "up to 256 (default: 1)"),
	VALUE_OPTION("flags", "LIST", parse_flags, &asked.flags,
		     "of writes: default, fresh or atomic"),
	VALUE_OPTION("members", "N", parse_members, &asked.members, "of each volume"),
	SIZE_OPTION("page-size", parse_page_bytes, &asked.page_bytes,
		    "use page strips, on levels 4, 5 and 6"),
	SWITCH_OPTION("checksums", &asked.checksums,
		      "keep and verify checksums; not on 0 and linear"),
	SWITCH_OPTION("targets", &targets, "run the project's targets against their peers"),
	SWITCH_OPTION("scale", &scale, "ten times the size, 12 members, 64 threads, large batches"),
	SWITCH_OPTION("latency", &latency, "of one writer, alone and beside another thread"),
	VALUE_OPTION("only", "TEXT", parse_string, &asked.only,
		     "cases with TEXT in \"NAME against PEER\""),
	SWITCH_OPTION("quick", &quick, "3 rounds, 1 process, and level 5 unless --targets"),
	SWITCH_OPTION("force", &asked.named.force, "overwrite named members that hold data"),
	VALUE_OPTION("dir", "DIR", parse_string, &asked.dir,
		     "on tmpfs or a DAX mount (default: /dev/shm)"),
	SIZE_OPTION("working-set", parse_working_set, &asked.working_set_bytes,
		    "of each side (default: 8 times the last-level cache)"),
	VALUE_OPTION("rounds", "N", parse_rounds, &asked.rounds, "for each case (default: 9)"),
	VALUE_OPTION("processes", "N", parse_processes, &asked.processes,
		     "that repeat the run (default: 1; --targets: 5)"),
	VALUE_OPTION("baseline", "PATH", parse_string, &asked.baseline,
		     "of another build's libpmraid.so, to time as well"),
	SWITCH_OPTION("recovery", &recovery, "time the open after a crash instead"),
	SIZE_OPTION("volume-size", parse_working_set, &asked.volume_bytes,
		    "for --recovery (default: 1G, then 10G)"),
	SWITCH_OPTION("backup", &backup, "time backups, and a writer beside them, instead"),
	SWITCH_OPTION("grow", &grow, "time a grow, an attach and a create instead"),
	SWITCH_OPTION("sqlite", &sqlite, "time SQLite's commits instead"),
	SWITCH_OPTION("rocksdb", &rocksdb, "time RocksDB's db_bench instead"),
	SWITCH_OPTION("remote", &remote, "time writes to a mirror with a remote copy instead"),
	SWITCH_OPTION("tcp", &asked.tcp, "for --remote: loopback TCP, not a Unix socket"),
	JSON_OPTION(&asked.json),
	{ 0 },
};

static const struct command bench_command = {
	.name = "bench",
	.operands = "[MEMBER...]",
	.description =
		"Time reads and writes beside \"raw\": libpmem2's non-temporal copy and drain to\n"
		"one mapping, or memcpy for reads. Each LIST takes values with commas between\n"
		"them, and every combination is run. Mixed is half reads and half writes.\n"
		"\n"
		"In each round both sides take a turn at the same requests, all over the working\n"
		"set, with random data. Each case's last writes are read back and compared.\n"
		"Levels 4, 5 and 6 have 4 data members and 64 KiB chunks.\n"
		"\n"
		"The peers of --targets are also libpmemobj with one replica (a plain copy, or a\n"
		"transaction for atomic writes), libpmemblk, and level 5 made of ISA-L and\n"
		"libpmem2 with the write hole open. A batch is 16 requests, which a peer gets\n"
		"one by one. The working set is at least 512M by default, and each figure is the\n"
		"median of 5 fresh processes. A missed target does not fail the run. The cases\n"
		"named \"strips\" are on page strips, with 4 KiB pages unless they say otherwise.\n"
		"Those named \"checksums\" are on volumes with checksums.\n"
		"\n"
		"With --baseline, another build of the library takes a turn in each round too.\n"
		"\n"
		"Named members are overwritten and left blank. The peers still run in --dir,\n"
		"which must be on the same kind of memory.\n"
		"\n"
		"With --latency, one thread's 4 KiB writes are timed on levels 1 and 5: alone,\n"
		"and while a second thread writes singly, or in batches of 16 or of 10,000.\n"
		"\n"
		"With --recovery, a process that keeps the logs full is killed, and the next open\n"
		"is timed beside a clean one, on levels 1, 5 and 6. Level 1 needs 20.1 GiB.\n"
		"\n"
		"With --backup, volumes of 512M on levels 0, 1, 5 and 6 are backed up to --dir,\n"
		"beside a raw copy of the same bytes; and again while a thread writes to them.\n"
		"\n"
		"With --sqlite, transactions of 1 and of 1,024 random rows are committed through\n"
		"the pmraid VFS on levels 0, 1 and 5, beside SQLite's default VFS in --dir with\n"
		"its rollback journal and with WAL. Parity is timed in md's layout and with page\n"
		"strips. The working set is 64M by default.\n"
		"\n"
		"With --rocksdb, db_bench from PATH makes synced single-key writes, fillrandom\n"
		"and readrandom on levels 1 and 5, beside RocksDB's default file system in --dir.\n"
		"The working set is 32M by default.\n"
		"\n"
		"With --remote, it starts nbdkit on files in --dir, and times writes to a mirror\n"
		"of a local member and an export, beside libnbd's FUA writes to another export.\n"
		"\n"
		"It makes and removes its own files. Only SIGKILL or a crash can leave a\n"
		"pmraid-bench.* directory behind.\n",
	.examples =
		"  pmraid-bench --quick\n"
		"  pmraid-bench --targets --only 'level 5'\n"
		"  pmraid-bench --targets --only batch --baseline ../old/build/src/libpmraid.so\n"
		"  pmraid-bench --level 1,5 --size 64,4K,1M --op write --threads 1,2\n"
		"  pmraid-bench --level 5 --page-size 8K --size 8K --flags default,fresh\n"
		"  pmraid-bench --level 1 --dir /mnt/pmem0 /dev/dax1.0 /dev/dax2.0\n"
		"  pmraid-bench --recovery --volume-size 2G\n"
		"  pmraid-bench --sqlite --dir /mnt/pmem0\n"
		"  pmraid-bench --rocksdb --level 5 --page-size 4K\n"
		"  pmraid-bench --remote --tcp\n"
		"  pmraid-bench --dir /mnt/pmem0 --working-set 4G --json > speed.json\n",
	.options = options,
	.check = check_members,
	.run = run_command,
};

int main(int argc, char **argv)
{
	command_prepare_process();
	workers_init(argc, argv);
	return command_run(&bench_command, "pmraid-bench", argc - 1, argv + 1);
}
