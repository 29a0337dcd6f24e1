/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/span.h"

#include <stdlib.h>

#include "member/bounce.h"

uint64_t column_usable(const struct group *group, const struct roster *roster, struct span span)
{
	uint64_t usable = roster->live;
	unsigned position;

	if (likely(!is_troubled(trouble_sample(&group->trouble))) && roster == group_roster(group))
		return usable;
	for_each_bit (position, roster->live)
		if (!is_usable(group, roster->holder[position], span))
			usable &= ~bit(position);
	return usable;
}

struct fetch {
	const struct group *group;
	const struct roster *roster;
	unsigned position;
	uint64_t usable;
	struct span span;
	char *out;
	bool found;
};

/* A page that rows share can have no stand-in, so a hole there has to be read without one. */
static void load_holder(const struct fetch *fetch)
{
	struct member *member = fetch->roster->holder[fetch->position];

	if (unlikely(member->rows_share_pages) &&
	    member_load(member, fetch->group->data_offset + fetch->span.offset, fetch->out,
			fetch->span.len))
		tripwire_check(member);
	else
		column_load(fetch->group, member, fetch->span, fetch->out);
}

static void fetch_span(void *arg)
{
	struct fetch *fetch = arg;
	const struct group *group = fetch->group;

	fetch->found = fetch->usable & bit(fetch->position);
	if (fetch->found)
		load_holder(fetch);
	else if (group->ops->compute)
		fetch->found = group->ops->compute(group, fetch->roster, fetch->usable,
						   fetch->position, fetch->span, fetch->out);
}

size_t column_fetch(const struct group *group, const struct roster *roster, unsigned position,
		    uint64_t excluded, struct span span, char *out)
{
	struct fetch fetch = { .group = group, .roster = roster, .position = position };
	size_t done = 0;

	while (done < span.len) {
		fetch.span = (struct span){ span.offset + done, span.len - done };
		fetch.usable = column_usable(group, roster, fetch.span);
		if (fetch.usable != roster->live) {
			fetch.span.len =
				clip_to_unit(fetch.span.offset, fetch.span.len, BLOCK_BYTES);
			fetch.usable = column_usable(group, roster, fetch.span);
		}
		fetch.usable &= ~excluded;
		if (unlikely(roster->remote) && fetch.usable & roster->local)
			fetch.usable &= roster->local;
		fetch.out = out + done;
		if (!media_run(roster->all, roster->count, fetch_span, &fetch))
			continue;
		if (!fetch.found)
			break;
		done += fetch.span.len;
	}
	return done;
}

bool column_agrees(const struct group *group, const struct roster *roster, struct span span)
{
	char *first = malloc(2 * span.len);
	bool agrees = first && column_usable(group, roster, span) == roster->live;

	for (unsigned i = 0; agrees && i < count_bits(roster->live); i++) {
		char *bytes = i ? first + span.len : first;

		agrees = member_load(roster->all[i], group->data_offset + span.offset, bytes,
				     span.len) &&
			 (!i || !memcmp(first, bytes, span.len));
	}
	free(first);
	return agrees;
}

struct put {
	const struct group *group;
	struct member *member;
	struct span span;
	const char *src;
	struct batch *batch;
};

static void put_span(void *arg)
{
	const struct put *put = arg;

	column_store(put->group, put->member, put->span, put->src, put->batch);
}

bool column_put(const struct group *group, struct member *member, struct span span, const char *src,
		struct batch *batch)
{
	struct put put = { group, member, span, src, batch };

	if (unlikely(member->link))
		return member_store(member, group->data_offset + span.offset, src, span.len, batch);
	return media_run(&member, 1, put_span, &put);
}

static bool page_is_under(const struct group *group, const struct member *member, uint64_t page,
			  unsigned cell)
{
	for (uint64_t at = 0; at < member->align; at += bit(group->row_shift))
		if (cell_of((page + at - group->data_offset) >> group->row_shift) == cell)
			return true;
	return false;
}

struct member *column_catch_up(const struct group *group, const struct roster *roster,
			       uint64_t offset)
{
	unsigned cell = cell_of(offset >> group->row_shift);
	/*
	 * A lone member's stand-in serves only loads: a write that meets it is made again. Writes
	 * and maps reach that file without the lock, so the file may by now have the newer bytes.
	 */
	bool written = group->tolerance || roster->joining;
	struct member *behind = NULL;

	for (unsigned i = 0; i < roster->count; i++) {
		struct member *member = roster->all[i];

		for (uint64_t at = standin_next(member, 0);
		     at != UINT64_MAX && !damage_is_fatal(&member->damage);
		     at = standin_next(member, at + member->align))
			if (page_is_under(group, member, at, cell) &&
			    !standin_remove(member, at, written) &&
			    !damage_is_fatal(&member->damage))
				behind = member;
	}
	return behind;
}

static bool refill(const struct group *group, const struct roster *roster, unsigned position,
		   struct span span, char *scratch, struct batch *batch)
{
	struct member *joiner = roster->joiner[position];

	if (column_fetch(group, roster, position, 0, span, scratch) < span.len)
		return false;
	while (is_usable(group, joiner, span))
		if (column_put(group, joiner, span, scratch, batch))
			return true;
	return false;
}

/* One request each way, where going block by block takes many. */
static bool refill_at_once(const struct group *group, const struct roster *roster,
			   unsigned position, struct span span, struct batch *batch)
{
	char *scratch = malloc(span.len);
	bool done = scratch && refill(group, roster, position, span, scratch, batch);

	free(scratch);
	return done;
}

bool column_refill_joiners(const struct group *group, const struct roster *roster,
			   uint64_t positions, struct span span, struct batch *batch)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	uint64_t end = span.offset + span.len;
	bool whole = true;
	unsigned position;

	for_each_bit (position, positions & roster->joining) {
		if (roster->remote && refill_at_once(group, roster, position, span, batch))
			continue;
		for (struct span part = span; part.offset < end; part.offset += part.len) {
			part.len = clip_to_unit(part.offset, end - part.offset, BLOCK_BYTES);
			whole &= refill(group, roster, position, part, block, batch);
		}
	}
	return !column_catch_up(group, roster, span.offset) && whole;
}
