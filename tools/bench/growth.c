// SPDX-License-Identifier: BSD-3-Clause
#include "growth.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "library.h"
#include "mapping.h"
#include "reporter.h"

#define DEFAULT_BYTES (512 * MIB)
#define METADATA_BYTES (8 * MIB)
#define TARGET_RATIO 0.8
#define COPIES 2
#define STEP_BYTES (256 * KIB)

/* Both sides store to files that have their space, and take the same page faults. */
struct site {
	struct members members; /* a mirror's copies, and one more */
	uint64_t bytes;		/* of data, on each member */
	struct mapping source;	/* of random bytes */
	struct volume_facts facts;
	uint64_t dram_bytes;
};

/* Makes a file, or makes it larger. Return: its descriptor, or -1 after printing why. */
static int allocate(const char *path, uint64_t bytes)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	int error = fd < 0 ? errno : posix_fallocate(fd, 0, (off_t)bytes);

	if (!error)
		return fd;
	complain("cannot make %s: %s", path, strerror(error));
	if (fd >= 0)
		close(fd);
	return -1;
}

static int allocate_members(const struct site *site, unsigned first, unsigned end, uint64_t bytes)
{
	for (unsigned i = first; i < end; i++) {
		int fd = allocate(site->members.list[i], bytes);

		if (fd < 0)
			return -1;
		close(fd);
	}
	return 0;
}

/* Each of the sides returns the seconds that it took, or -1 after printing why. */

/* With a `stride` of 0 the source stays in the cache, as zeros would. */
static double copy_raw(struct site *site, unsigned files, uint64_t stride)
{
	double seconds = 0;

	for (unsigned i = 0; i < files; i++) {
		int fd = allocate(site->members.list[i], site->bytes);
		double start = now_seconds();
		char *base = fd < 0 ? MAP_FAILED
				    : mmap(NULL, site->bytes, PROT_WRITE, MAP_SHARED, fd, 0);

		if (fd >= 0)
			close(fd);
		if (base == MAP_FAILED) {
			complain("cannot map %s: %s", site->members.list[i], strerror(errno));
			return -1;
		}
		for (uint64_t at = 0; at < site->bytes; at += STEP_BYTES)
			site->source.copy(base + at, site->source.base + at * stride, STEP_BYTES,
					  PMEM2_F_MEM_NONTEMPORAL);
		seconds += now_seconds() - start;
		munmap(base, site->bytes);
	}
	return seconds;
}

static double fill_raw(struct site *site)
{
	return copy_raw(site, COPIES, 0);
}

static double copy_one_raw(struct site *site)
{
	return copy_raw(site, 1, 1);
}

static int create(struct site *site, struct pmraid **vol, uint64_t member_bytes, uint64_t flags)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = flags,
						 .level = PMRAID_LEVEL_1,
						 .member_bytes = member_bytes };

	return linked_checked(pmraid_create(vol, site->members.list, COPIES, &opts));
}

/* Waits for the job that has just been started, and notes the memory that it takes meanwhile. */
static int await(struct site *site, struct pmraid *vol, uint64_t dram_before)
{
	int err = pmraid_wait(vol, 1);
	uint64_t now = machine_anonymous_bytes();

	site->dram_bytes = MAX(site->dram_bytes, now - MIN(now, dram_before));
	/* A long wait looks only now and then, which would count against the job. */
	while (err == -ETIMEDOUT)
		err = pmraid_wait(vol, 1);
	return linked_checked(err);
}

/* Compares the end of the volume, without the first copy, with `expected` or else with zeros. */
static int verify_and_close(struct site *site, struct pmraid *vol, const unsigned char *expected)
{
	static const unsigned char zeros[STEP_BYTES];
	unsigned char row[STEP_BYTES];
	uint64_t start = pmraid_size(vol) - site->bytes;
	int err = volume_describe(vol, &site->facts);

	for (unsigned slot = 0; !err && slot < (expected ? COPIES : 1); slot++)
		err = linked_checked(pmraid_fail(vol, slot));
	for (uint64_t at = 0; !err && at < site->bytes; at += sizeof(row)) {
		err = linked_checked(pmraid_read(vol, row, sizeof(row), start + at));
		if (!err && memcmp(row, expected ? expected + at : zeros, sizeof(row)) != 0) {
			complain("the volume is wrong near offset %" PRIu64, start + at);
			err = -1;
		}
	}
	return linked_checked(pmraid_close(vol)) || err ? -1 : 0;
}

static double grow(struct site *site)
{
	struct pmraid *vol = NULL;
	int err = create(site, &vol, MIN_MEMBER_BYTES, 0) ||
		  allocate_members(site, 0, COPIES, MIN_MEMBER_BYTES + site->bytes);
	uint64_t dram = machine_anonymous_bytes();
	double start = now_seconds(), seconds;

	err = err || linked_checked(pmraid_grow(vol, NULL)) || await(site, vol, dram);
	seconds = now_seconds() - start;
	if (err)
		pmraid_close(vol);
	return err || verify_and_close(site, vol, NULL) ? -1 : seconds;
}

static double attach(struct site *site)
{
	struct pmraid *vol = NULL;
	int err = create(site, &vol, METADATA_BYTES + site->bytes, 0) ||
		  linked_checked(pmraid_write(vol, site->source.base, site->bytes, 0, 0)) ||
		  allocate_members(site, COPIES, COPIES + 1, METADATA_BYTES + site->bytes);
	uint64_t dram = machine_anonymous_bytes();
	double start = now_seconds(), seconds;

	err = err || linked_checked(pmraid_attach(vol, site->members.list[COPIES], 0)) ||
	      await(site, vol, dram);
	seconds = now_seconds() - start;
	if (err)
		pmraid_close(vol);
	return err || verify_and_close(site, vol, site->source.base) ? -1 : seconds;
}

static double create_with(struct site *site, uint64_t flags)
{
	struct pmraid *vol = NULL;
	int err = allocate_members(site, 0, COPIES, METADATA_BYTES + site->bytes);
	double start = now_seconds(), seconds;

	err = err || create(site, &vol, 0, flags);
	seconds = now_seconds() - start;
	return err || verify_and_close(site, vol, NULL) ? -1 : seconds;
}

static double create_in_parallel(struct site *site)
{
	return create_with(site, 0);
}

static double create_serially(struct site *site)
{
	return create_with(site, PMRAID_OPEN_NO_THREAD);
}

static const struct growth_case {
	const char *name, *peer;
	double target;
	unsigned members;		       /* that get `bytes` each */
	double (*sides[2])(struct site *site); /* ours, and the peer's */
} cases[] = {
	{ "grow", "raw", TARGET_RATIO, COPIES, { grow, fill_raw } },
	{ "attach", "raw", TARGET_RATIO, 1, { attach, copy_one_raw } },
	{ "create", "one thread", 0, COPIES, { create_in_parallel, create_serially } },
};

static int run_case(struct site *site, const struct growth_case *which, unsigned rounds,
		    struct growth_result *result)
{
	double speeds[2][MAX_ROUNDS];

	*result = (struct growth_result){ .name = which->name,
					  .peer = which->peer,
					  .target = which->target,
					  .bytes = which->members * site->bytes };
	site->dram_bytes = 0;
	for (unsigned turn = 0; turn < 2 * rounds; turn++) {
		unsigned side = side_at(turn % 2, turn / 2, 2);
		double seconds = scratch_interrupted() ? -1 : which->sides[side](site);

		for (unsigned i = 0; i < site->members.count; i++)
			(void)unlink(site->members.list[i]); /* not every side makes each */
		if (seconds < 0)
			return -1;
		speeds[side][turn / 2] = (double)result->bytes / seconds;
	}
	result->ratio = summarise_ratios(speeds[0], speeds[1], rounds);
	result->bytes_per_second = summarise(speeds[0], rounds);
	result->dram_bytes = site->dram_bytes;
	return 0;
}

static int run_in(const char *dir, const struct run *run, struct site *site,
		  struct growth_result results[])
{
	char path[SCRATCH_FILE_PATH_BYTES];
	uint64_t word = (uint64_t)(now_seconds() * 1e9);
	int err;

	members_list(&site->members, dir, COPIES + 1);
	(void)snprintf(path, sizeof(path), "%s/source", dir);
	err = mapping_make(&site->source, path, site->bytes, run->machine.on_tmpfs);
	for (uint64_t at = 0; !err && at < site->bytes; at += sizeof(word)) {
		word = word * UINT64_C(6364136223846793005) + 1;
		memcpy(site->source.base + at, &word, sizeof(word));
	}
	for (size_t i = 0; !err && i < ARRAY_SIZE(cases); i++)
		err = run_case(site, &cases[i], run->rounds, &results[i]);
	return mapping_end(&site->source) || err ? -1 : 0;
}

int growth_run(const struct benchmark *benchmark)
{
	const struct reporter *reporter = benchmark->json ? &reporter_json : &reporter_table;
	uint64_t wanted =
		benchmark->working_set_bytes ? benchmark->working_set_bytes : DEFAULT_BYTES;
	struct growth_result results[ARRAY_SIZE(cases)];
	struct run run = { .rounds = benchmark->rounds };
	static struct site site;
	struct scratch scratch;
	int err;

	site.bytes = roundup(MAX(wanted, MIN_MEMBER_BYTES), 2 * MIB);
	if (machine_probe(&run.machine, benchmark->dir))
		return -1;
	if (site.bytes + MIN_MEMBER_BYTES > run.machine.free_bytes / (COPIES + 2)) {
		complain("--grow needs %d files of %s in %s, which has room for %" PRIu64
			 " MiB; make room, or choose a smaller --working-set",
			 COPIES + 2, size_short(site.bytes).text, run.machine.dir,
			 run.machine.free_bytes / MIB);
		return -1;
	}
	if (scratch_make(&scratch, run.machine.dir))
		return -1;
	err = run_in(scratch.path, &run, &site, results);
	if (scratch_remove(&scratch) || err)
		return -1;
	reporter->growth(&run, &site.facts, results, ARRAY_SIZE(results));
	return report_flush() ? 0 : -1;
}
