/* SPDX-License-Identifier: BSD-3-Clause */
#include "skipped.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "message.h"
#include "size.h"

static void print(const struct skipped *skipped, const struct pattern *pattern)
{
	char repeats[80 * SKIPPED_FOLDS] = "";

	for (unsigned i = 0; i < SKIPPED_FOLDS; i++) {
		size_t len = strlen(repeats);

		if (pattern->times[i] > 1)
			snprintf(repeats + len, sizeof(repeats) - len,
				 ", %s%" PRIu64 " times at steps of %" PRIu64,
				 len ? "and all that " : "", pattern->times[i],
				 skipped->folds[i].step);
	}
	complain("lost %s at offset %" PRIu64 "%s; zeros stand in for them",
		 size_exact(pattern->len).text, pattern->offset, repeats);
}

/* Where an open pattern would come next. */
static uint64_t next_offset(const struct fold *fold, unsigned depth, const struct pattern *open)
{
	return open->offset + open->times[depth] * fold->step;
}

/* Return: whether @pattern is one more time of an open one, which now counts it. */
static bool extend(struct fold *fold, unsigned depth, const struct pattern *pattern)
{
	for (struct pattern *open = fold->open; open < fold->open + fold->count; open++) {
		if (next_offset(fold, depth, open) == pattern->offset &&
		    open->len == pattern->len &&
		    !memcmp(open->times, pattern->times, depth * sizeof(open->times[0]))) {
			open->times[depth]++;
			return true;
		}
	}
	return false;
}

static struct pattern take(struct fold *fold, unsigned index)
{
	struct pattern pattern = fold->open[index];

	fold->count--;
	memmove(fold->open + index, fold->open + index + 1,
		(fold->count - index) * sizeof(pattern));
	return pattern;
}

/* Gives a pattern to the fold at @depth. One that has to make room for it goes on to the next. */
static void offer(struct skipped *skipped, unsigned depth, struct pattern pattern)
{
	for (; depth < SKIPPED_FOLDS; depth++) {
		struct fold *fold = &skipped->folds[depth];
		struct pattern oldest;

		if (extend(fold, depth, &pattern))
			return;
		if (fold->count < SKIPPED_MOST_OPEN) {
			fold->open[fold->count++] = pattern;
			return;
		}
		oldest = take(fold, 0);
		fold->open[fold->count++] = pattern;
		pattern = oldest;
	}
	print(skipped, &pattern);
}

/* Closes the patterns that were due again before @offset, and did not come. */
static void close_before(struct skipped *skipped, uint64_t offset)
{
	for (unsigned depth = 0; depth < SKIPPED_FOLDS; depth++) {
		struct fold *fold = &skipped->folds[depth];
		/* A run of pages arrives only when it has ended, which may be a step later. */
		uint64_t grace = depth * fold->step;

		for (unsigned i = 0; i < fold->count;) {
			if (next_offset(fold, depth, &fold->open[i]) + grace < offset)
				offer(skipped, depth + 1, take(fold, i));
			else
				i++;
		}
	}
}

static void end_range(struct skipped *skipped)
{
	const struct pmraid_zone_info *zone = description_zone_at(skipped->volume, skipped->start);
	struct pattern range = { skipped->start, skipped->end - skipped->start, { 1, 1 } };
	uint64_t rotation = zone->row_bytes * zone->member_count;

	if (!skipped->volume->info.page_bytes) {
		print(skipped, &range);
		return;
	}
	close_before(skipped, rotation == skipped->folds[1].step ? range.offset : UINT64_MAX);
	skipped->folds[0].step = skipped->volume->info.page_bytes;
	skipped->folds[1].step = rotation;
	offer(skipped, 0, range);
}

void skipped_add(struct skipped *skipped, uint64_t offset, uint64_t len)
{
	if (!skipped->ranges && skipped->volume->info.page_bytes)
		complain("some bytes cannot be read; their list is whole only when the read ends");
	if (!skipped->ranges || offset != skipped->end) {
		if (skipped->ranges)
			end_range(skipped);
		skipped->start = offset;
		skipped->ranges++;
	}
	skipped->end = offset + len;
	skipped->bytes += len;
}

void skipped_finish(struct skipped *skipped)
{
	if (!skipped->ranges)
		return;
	end_range(skipped);
	close_before(skipped, UINT64_MAX);
	if (skipped->ranges > 1)
		complain("in all, skipped %s in %" PRIu64 " ranges",
			 size_exact(skipped->bytes).text, skipped->ranges);
}
