// SPDX-License-Identifier: BSD-3-Clause
/* pmraid-bench: libpmraid's speed as a ratio to a raw copy in the same run. */
#include <stdlib.h>

#include "benchmark.h"
#include "cli/command.h"
#include "cli/message.h"
#include "cli/names.h"
#include "recovery.h"

#define DEFAULT_ROUNDS 9
#define QUICK_ROUNDS 3
#define MAX_WORKING_SET_BYTES (MIB * GIB)

static struct benchmark asked = { .dir = "/dev/shm" };
static bool quick, recovery;

static bool parse_level_bit(const char *option, const char *text, void *target)
{
	enum pmraid_level level;

	if (!parse_level(option, text, &level))
		return false;
	*(unsigned *)target = LEVEL_BIT(level);
	return true;
}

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

static bool parse_rounds(const char *option, const char *text, void *target)
{
	char *end;
	long long rounds = strtoll(text, &end, 10);

	if (*end || rounds < 1 || rounds > MAX_ROUNDS) {
		complain("--%s: '%s' is not a number from 1 to %d", option, text, MAX_ROUNDS);
		return false;
	}
	*(unsigned *)target = (unsigned)rounds;
	return true;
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

static int run_command(const char *const operands[], size_t count)
{
	(void)operands;
	(void)count;
	if (!asked.levels && quick)
		asked.levels = LEVEL_BIT(PMRAID_LEVEL_5);
	if (!asked.rounds)
		asked.rounds = quick ? QUICK_ROUNDS : DEFAULT_ROUNDS;
	if (recovery)
		return run_recovery();
	if (asked.volume_bytes) {
		complain("--volume-size needs --recovery; for speed, give --working-set");
		return STATUS_USAGE;
	}
	if (!asked.levels)
		asked.levels = ~0U;
	return benchmark_run(&asked) ? STATUS_FAILED : STATUS_OK;
}

static const struct cli_option options[] = {
	VALUE_OPTION("level", "LEVEL", parse_level_bit, &asked.levels,
		     LEVEL_CHOICES " (default: all)"),
	SWITCH_OPTION("quick", &quick, "3 rounds, and only level 5 unless --level is given"),
	VALUE_OPTION("dir", "DIR", parse_string, &asked.dir,
		     "on tmpfs or a DAX mount (default: /dev/shm)"),
	SIZE_OPTION("working-set", parse_working_set, &asked.working_set_bytes,
		    "of each side (default: 8 times the last-level cache)"),
	VALUE_OPTION("rounds", "N", parse_rounds, &asked.rounds, "for each case (default: 9)"),
	SWITCH_OPTION("recovery", &recovery, "time the open after a crash instead"),
	SIZE_OPTION("volume-size", parse_working_set, &asked.volume_bytes,
		    "for --recovery (default: 1G, then 10G)"),
	JSON_OPTION(&asked.json),
	{ 0 },
};

static const struct command bench_command = {
	.name = "bench",
	.description =
		"Time random reads and writes of 4 KiB and 256 KiB on one thread, beside \"raw\":\n"
		"libpmem2's non-temporal copy and drain to one mapping, or memcpy for reads.\n"
		"\n"
		"In each round both sides take a turn at the whole working set, with the same\n"
		"random data in the same order. Each case's last writes are read back and\n"
		"compared. Levels 4, 5 and 6 have 4 data members and 64 KiB chunks.\n"
		"\n"
		"With --recovery, a process that keeps the logs full is killed, and the next open\n"
		"is timed beside a clean one, on levels 1, 5 and 6. Level 1 needs 20.1 GiB.\n"
		"\n"
		"It makes and removes its own files. Only SIGKILL or a crash can leave a\n"
		"pmraid-bench.* directory behind.\n",
	.examples = "  pmraid-bench --quick\n"
		    "  pmraid-bench --level 1 --rounds 21\n"
		    "  pmraid-bench --recovery --volume-size 2G\n"
		    "  pmraid-bench --dir /mnt/pmem0 --working-set 4G --json > speed.json\n",
	.options = options,
	.run = run_command,
};

int main(int argc, char **argv)
{
	command_prepare_process();
	return command_run(&bench_command, "pmraid-bench", argc - 1, argv + 1);
}
