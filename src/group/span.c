/* SPDX-License-Identifier: BSD-3-Clause */
/* Loading and storing a span on a group's members, working round the ones that are bad there. */
#include "group/span.h"

#include <stdlib.h>

#include "member/bounce.h"

uint64_t span_usable(const struct group *group, const struct member_set *set, struct span span)
{
	uint64_t usable = set->live;
	unsigned position;

	if (likely(!has_faults(fault_seq_read(&group->fault_seq))) && set == group_members(group))
		return usable;
	for_each_bit (position, set->live)
		if (!is_usable(group, set->holder[position], span))
			usable &= ~bit(position);
	return usable;
}

struct fetch {
	const struct group *group;
	const struct member_set *set;
	unsigned position;
	uint64_t usable;
	struct span span;
	char *out;
	bool found;
};

void span_load_past_holes(const struct group *group, struct member *member, struct span span,
			  char *out)
{
	if (unlikely(member->rows_share_pages) &&
	    member_load(member, group->data_offset + span.offset, out, span.len))
		tripwire_check(member);
	else
		span_load(group, member, span, out);
}

static void fetch_span(void *arg)
{
	struct fetch *fetch = arg;
	const struct group *group = fetch->group;

	fetch->found = fetch->usable & bit(fetch->position);
	if (fetch->found)
		span_load_past_holes(group, fetch->set->holder[fetch->position], fetch->span,
				     fetch->out);
	else if (group->ops->compute)
		fetch->found = group->ops->compute(group, fetch->set, fetch->usable,
						   fetch->position, fetch->span, fetch->out);
}

size_t span_fetch(const struct group *group, const struct member_set *set, unsigned position,
		  uint64_t excluded, struct span span, char *out)
{
	struct fetch fetch = { .group = group, .set = set, .position = position };
	size_t done = 0;

	while (done < span.len) {
		fetch.span = (struct span){ span.offset + done, span.len - done };
		fetch.usable = span_usable(group, set, fetch.span);
		if (fetch.usable != set->live) {
			fetch.span.len =
				clip_to_unit(fetch.span.offset, fetch.span.len, BLOCK_BYTES);
			fetch.usable = span_usable(group, set, fetch.span);
		}
		fetch.usable &= ~excluded;
		if (unlikely(set->remote) && fetch.usable & set->local)
			fetch.usable &= set->local;
		fetch.out = out + done;
		if (!media_run(set->all, set->count, fetch_span, &fetch))
			continue;
		if (!fetch.found)
			break;
		done += fetch.span.len;
	}
	return done;
}

bool span_agrees(const struct group *group, const struct member_set *set, struct span span)
{
	char *first = malloc(2 * span.len);
	bool agrees = first && span_usable(group, set, span) == set->live;

	for (unsigned i = 0; agrees && i < count_bits(set->live); i++) {
		char *bytes = i ? first + span.len : first;

		agrees = member_load(set->all[i], group->data_offset + span.offset, bytes,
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
	struct pending *pending;
	bool stored;
};

static void put_span(void *arg)
{
	struct put *put = arg;

	put->stored = span_store(put->group, put->member, put->span, put->src, put->pending);
}

bool span_put(const struct group *group, struct member *member, struct span span, const char *src,
	      struct pending *pending)
{
	struct put put = { group, member, span, src, pending, false };

	return media_run(&member, 1, put_span, &put) && put.stored;
}

void span_flush(const struct group *group, struct member *member, struct span span,
		struct pending *pending)
{
	uint64_t offset = group->data_offset + span.offset;

	if (!member->base) {
		member_flush(member, offset, span.len, pending);
		return;
	}
	/* member_flush() would keep a fault to itself, and the caller's guard must see it. */
	if (member->flush)
		persist_flush(member->base + offset, span.len);
	pending_include(pending, member, offset, span.len);
}

/* Whether some row in a member's page, at offset `page` of the member, has this cell's lock. */
static bool page_is_under(const struct group *group, const struct member *member, uint64_t page,
			  unsigned cell)
{
	for (uint64_t at = 0; at < member->align; at += bit(group->row_shift))
		if (cell_of((page + at - group->data_offset) >> group->row_shift) == cell)
			return true;
	return false;
}

static bool is_primary_at(const struct group *group, const struct member_set *set,
			  const struct member *member, uint64_t page)
{
	const struct primary *primary = primary_at(set, page - group->data_offset);

	return primary && set->holder[primary->position] == member;
}

static struct member *write_back_bounced(const struct group *group, const struct member_set *set,
					 uint64_t offset, bool primaries)
{
	unsigned cell = cell_of(offset >> group->row_shift);
	/*
	 * On a plain group with no joiner, a bounce page serves only loads: a write that meets one
	 * is made again. Writes and maps reach that file without the lock, so the file may by now
	 * be newer than the bounce page, which must not be written over it.
	 */
	bool written = group->tolerance || set->joining;
	struct member *behind = NULL;

	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		for (uint64_t at = bounce_next(member, 0);
		     at != UINT64_MAX && !damage_is_fatal(&member->damage);
		     at = bounce_next(member, at + member->align))
			if (page_is_under(group, member, at, cell) &&
			    ((!primaries && is_primary_at(group, set, member, at)) ||
			     !bounce_remove(member, at, written)) &&
			    !damage_is_fatal(&member->damage))
				behind = member;
	}
	return behind;
}

struct member *row_write_back_bounced(const struct group *group, const struct member_set *set,
				      uint64_t offset)
{
	return write_back_bounced(group, set, offset, false);
}

struct member *row_write_back_all_bounced(const struct group *group, const struct member_set *set,
					  uint64_t offset)
{
	return write_back_bounced(group, set, offset, true);
}
