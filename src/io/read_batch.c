/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A batch is read in rounds. A round locates its runs, copies those on mapped members under one
 * guard, and asks for those on remote members together. Any run that this leaves unread or in doubt
 * goes to read_range(), which alone deals with faults. So do remote runs that have checksums.
 */
#include "io/read_batch.h"

#include "io/read_remote.h"

/* The part of a batch that is not yet in a round. */
struct cursor {
	const struct pmraid_read_iov *extent, *end;
	size_t done; /* bytes of `extent` */
};

struct read_round {
	struct pmraid *vol;
	unsigned node;
	unsigned count;
	struct run runs[ROUND_RUNS];
	uint64_t mapped, remote;  /* masks of `runs`; a run that is in neither needs care */
	volatile uint64_t loaded; /* the mapped runs that were copied before any fault */

	/* The `member` and `media` of each mapped run, with no gaps. */
	unsigned mapped_count;
	struct member *members[ROUND_RUNS];
	const char *starts[ROUND_RUNS];
};

static void plan_round(struct read_round *round, struct cursor *cursor)
{
	const struct pmraid_read_iov *extent = cursor->extent;
	const struct pmraid *vol = round->vol;
	unsigned node = topology_here(&vol->topology);
	unsigned count = 0, mapped_count = 0;
	uint64_t mapped = 0, remote = 0;
	size_t done = cursor->done;

	while (extent < cursor->end && count < ROUND_RUNS) {
		struct run *run = &round->runs[count];

		if (likely(extent->len)) {
			run_locate(vol, node, (char *)extent->buf + done, extent->len - done,
				   extent->offset + done, run);
			if (likely(run->media)) {
				round->members[mapped_count] = run->member;
				round->starts[mapped_count++] = run->media;
				mapped |= bit(count);
			} else if (run->member && !has_sums(run->group)) {
				remote |= bit(count);
			}
			done += run->len;
			count++;
		}
		if (likely(done == extent->len)) {
			extent++;
			done = 0;
		}
	}
	cursor->extent = extent;
	cursor->done = done;
	round->node = node;
	round->count = count;
	round->mapped = mapped;
	round->remote = remote;
	round->loaded = 0;
	round->mapped_count = mapped_count;
}

/*
 * Starts every run's page walk. A prefetch holds up the instructions behind it until its walk is
 * done, so walks overlap only in a loop as tight as this one. Made while locating the runs, the
 * same prefetches leave a batch of 256-byte reads less than half as fast.
 */
static inline __attribute__((always_inline)) void prefetch_starts(const struct read_round *round)
{
	for (unsigned i = 0; i < round->mapped_count; i++) {
		const char(*lines)[LINE_BYTES] = (const void *)round->starts[i];

		__builtin_prefetch(lines);
		__builtin_prefetch(lines + 1);
		__builtin_prefetch(lines + 2);
		__builtin_prefetch(lines + 3);
	}
}

static void load_mapped(void *arg)
{
	struct read_round *round = arg;
	const struct pmraid *vol = round->vol;

	prefetch_starts(round);
	for (uint64_t left = round->mapped; left;) {
		const struct run *run = &round->runs[lowest_bit(left)];

		left &= left - 1;
		if (left) {
			const struct run *next = &round->runs[lowest_bit(left)];

			vol->kernel->load_ahead(run->dst, run->media, run->len, next->media,
						next->len);
		} else {
			vol->kernel->load(run->dst, run->media, run->len);
		}
		tripwire_check(run->member);
		traffic_count(&vol->traffic, run->member, round->node, READS, run->len);
		round->loaded = round->mapped & ~left;
	}
}

static void load_checked(void *arg)
{
	struct read_round *round = arg;
	unsigned i;

	for_each_bit (i, round->mapped)
		run_prefetch_checked(&round->runs[i], PREFETCH_BYTES);
	for_each_bit (i, round->mapped) {
		struct run *run = &round->runs[i];

		run_load_checked(run);
		traffic_count(&round->vol->traffic, run->member, round->node, READS, run->len);
		round->loaded |= bit(i);
	}
}

static int read_round(struct read_round *round)
{
	struct fault fault;
	uint64_t loaded;

	/* Without the lock a member may have left, so a fault is noted only when it recurs. */
	if (likely(round->mapped))
		(void)guard_run(round->members, round->mapped_count,
				has_sums(round->runs->group) ? load_checked : load_mapped, round,
				&fault);
	loaded = round->loaded;
	if (unlikely(round->remote))
		loaded |= read_remote(round->vol, round->node, round->runs, round->remote);
	for (unsigned i = 0; i < round->count; i++) {
		const struct run *run = &round->runs[i];
		int rc;

		if (likely(loaded & bit(i)) && run_is_current(run))
			continue;
		rc = read_range(round->vol, run->dst, run->len, run->offset);
		if (rc)
			return rc;
	}
	return 0;
}

int read_batch(struct pmraid *vol, const struct pmraid_read_iov *extents, size_t count)
{
	struct cursor cursor = { extents, extents + count, 0 };
	struct read_round round;
	int rc = 0;

	round.vol = vol;
	while (!rc && cursor.extent < cursor.end) {
		plan_round(&round, &cursor);
		rc = read_round(&round);
	}
	return rc;
}
