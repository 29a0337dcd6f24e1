/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Repairing a block from the other members. Clearing poison leaves readable rubbish, so a repair is
 * logged: record, fence, clear and store, fence, retire the record, fence.
 */
#include "group/block.h"

#include "group/log.h"
#include "member/bounce.h"

struct rewrite {
	const struct group *group;
	const struct member_set *set;
	uint64_t usable;
	/* The block that is being made, the position that it is for, and its contents. */
	struct span block;
	unsigned position;
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
};

struct span block_widen(const struct group *group, const struct member_set *set, uint64_t offset)
{
	struct span page = { round_down(offset, group->poison_bytes), group->poison_bytes };

	for (unsigned i = 0; i < set->count; i++)
		if (set->all[i]->caps & MEMBER_MAPPED && !is_usable(group, set->all[i], page))
			return page;
	return (struct span){ offset, BLOCK_BYTES };
}

static void make_contents(void *arg)
{
	struct rewrite *rewrite = arg;
	const struct group *group = rewrite->group;

	if (is_enough(group, rewrite->usable) && rewrite->usable & bit(rewrite->position))
		span_load(group, rewrite->set->holder[rewrite->position], rewrite->block,
			  rewrite->bytes);
	else if (is_enough(group, rewrite->usable))
		group->ops->compute(group, rewrite->set, rewrite->usable, rewrite->position,
				    rewrite->block, rewrite->bytes);
	else if (group->ops->zero_fill)
		group->ops->zero_fill(group, rewrite->set, rewrite->usable, rewrite->position,
				      rewrite->block, rewrite->bytes);
	else
		memset(rewrite->bytes, 0, BLOCK_BYTES);
}

/* Stores the first `len` bytes of the row's cell on every member; zeros if `header` is NULL. */
static bool put_in_cell(const struct rewrite *rewrite, const char *header, size_t len,
			struct pending *pending)
{
	uint64_t offset = cell_offset(rewrite->group,
				      cell_of(rewrite->block.offset >> rewrite->group->row_shift));
	bool alive = true;

	for (unsigned i = 0; i < rewrite->set->count; i++)
		alive &= member_try_store(rewrite->set->all[i], offset, header, len, pending);
	return alive;
}

static bool log_repair(struct group *group, const struct rewrite *rewrite, struct span span,
		       uint64_t targets, struct pending *pending)
{
	struct record record = { RECORD_REPAIR, 0, span.offset, span.len, targets };
	char header[RECORD_HEADER_BYTES];
	bool alive;

	group->locks[cell_of(record.offset >> group->row_shift)].intent_set = NULL;
	record_encode(&group->key, header, &record, NULL);
	alive = put_in_cell(rewrite, header, sizeof(header), pending);
	/* The span is known to be bad before clearing makes it readable rubbish. */
	return pending_fence(pending, FENCE_REPAIR_RECORD) && alive;
}

/* The first store to a page that has no space only gets it a bounce page, so a second follows. */
static bool store_block(const struct rewrite *rewrite, struct member *member,
			struct pending *pending)
{
	uint64_t offset = rewrite->group->data_offset + rewrite->block.offset;

	return span_put(rewrite->group, member, rewrite->block, rewrite->bytes, pending) ||
	       (bounce_next(member, offset) <= offset &&
		span_put(rewrite->group, member, rewrite->block, rewrite->bytes, pending));
}

enum put {
	PUT_DONE,
	PUT_STUCK, /* the member is still bad there */
	PUT_AGAIN  /* a new fault calls for another plan */
};

static enum put store_span(struct rewrite *rewrite, struct member *member, struct span span,
			   bool verifies, struct pending *pending)
{
	char check[BLOCK_BYTES];

	for (uint64_t at = span.offset; at < span.offset + span.len; at += BLOCK_BYTES) {
		rewrite->block.offset = at;
		if (!media_run(rewrite->set->all, rewrite->set->count, make_contents, rewrite))
			return PUT_AGAIN;
		if (!store_block(rewrite, member, pending) ||
		    (verifies &&
		     !member_load(member, rewrite->group->data_offset + at, check, sizeof(check))))
			return PUT_STUCK;
	}
	return PUT_DONE;
}

/* Stores the span on one member, and clears its poison first where plain stores will not do. */
static enum put put_span(struct rewrite *rewrite, struct member *member, struct span span,
			 struct pending *pending)
{
	uint64_t offset = rewrite->group->data_offset + span.offset;
	enum put put = is_usable(rewrite->group, member, span)
			       ? store_span(rewrite, member, span, false, pending)
			       : PUT_STUCK;

	if (put != PUT_STUCK)
		return put;
	/* Clearing would take the rest of the page too, which the record does not name. */
	if (member->caps & MEMBER_MAPPED && span.len < rewrite->group->poison_bytes)
		return PUT_AGAIN;
	/* Where poison cannot be cleared, storing whole lines may still remove it. */
	(void)member_clear(member, offset, span.len);
	return store_span(rewrite, member, span, true, pending);
}

/* The positions to rewrite: those that are not usable and, if data is given up, the parity too. */
static uint64_t find_targets(const struct rewrite *rewrite)
{
	uint64_t targets = rewrite->set->live & ~rewrite->usable;
	unsigned position;

	for_each_bit (position, is_enough(rewrite->group, rewrite->usable) ? 0 : rewrite->usable)
		if (index_at(rewrite->group, position, rewrite->block.offset) >=
		    rewrite->group->data_members)
			targets |= bit(position);
	return targets;
}

bool block_rewrite(struct group *group, const struct member_set *set, struct span span,
		   uint64_t usable, struct member **stuck)
{
	struct member *rewritten[2 * MAX_SLOTS];
	unsigned count = 0;
	struct pending pending;
	struct rewrite rewrite;
	uint64_t targets;
	unsigned position;
	bool retired;

	rewrite.group = group;
	rewrite.set = set;
	rewrite.block = (struct span){ span.offset, BLOCK_BYTES };
	rewrite.usable = usable;
	targets = find_targets(&rewrite);
	*stuck = NULL;
	pending_init(&pending);
	if (!log_repair(group, &rewrite, span, targets, &pending))
		return false;
	for_each_bit (position, targets | set->joining) {
		struct member *both[] = { targets & bit(position) ? set->holder[position] : NULL,
					  set->joiner[position] };

		rewrite.position = position;
		for (unsigned i = 0; i < COUNT_OF(both); i++) {
			if (!both[i])
				continue;
			switch (put_span(&rewrite, both[i], span, &pending)) {
			case PUT_DONE:
				rewritten[count++] = both[i];
				break;
			case PUT_STUCK:
				*stuck = both[i];
				break;
			case PUT_AGAIN:
				return false;
			}
		}
	}
	/* The span is durable before its record goes. */
	if (!pending_fence(&pending, FENCE_REPAIR_DATA) ||
	    row_write_back_bounced(group, set, span.offset))
		return false;
	/*
	 * The record is retired by zeroing only its checksum. One word cannot tear, so no later
	 * record, half written over this one, can revive it.
	 */
	retired = put_in_cell(&rewrite, NULL, sizeof(uint64_t), &pending);
	/* The record is gone before the row is written, or recovery would distrust the write. */
	if (!pending_fence(&pending, FENCE_REPAIR_RETIRE) || !retired)
		return false;
	while (count--)
		damage_remove(&rewritten[count]->damage, group->data_offset + span.offset,
			      span.len);
	return true;
}
