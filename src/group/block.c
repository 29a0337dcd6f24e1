/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/block.h"

#include "group/log.h"
#include "member/bounce.h"

/* A guarded look at a block. */
struct look {
	const struct group *group;
	const struct member_set *set;
	struct span block;
	uint64_t usable;
	unsigned position;
	uint64_t mismatched;
	bool proved;
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
};

static void look_init(struct look *look, const struct group *group, const struct member_set *set,
		      uint64_t offset)
{
	look->group = group;
	look->set = set;
	look->block = (struct span){ offset, BLOCK_BYTES };
	look->mismatched = 0;
	look->proved = false;
}

static void look_until_done(struct look *look, void (*work)(void *))
{
	do
		look->usable = span_usable(look->group, look->set, look->block);
	while (!media_run(look->set->all, look->set->count, work, look));
}

static void load_each(void *arg)
{
	struct look *look = arg;
	unsigned position;

	for_each_bit (position, look->usable)
		span_load(look->group, look->set->holder[position], look->block, look->bytes);
}

static void compare(void *arg)
{
	struct look *look = arg;

	look->mismatched = 0;
	if (count_bits(look->usable) > look->group->data_members)
		look->mismatched = look->group->ops->find_mismatch(
			look->group, look->set, look->usable, look->block, &look->proved);
	else
		load_each(look);
	/* Bytes that agree with the others are right, whatever else has become of a member. */
	if (look->mismatched)
		check_tripwires(look->set, look->usable);
}

uint64_t block_check(const struct group *group, const struct member_set *set, uint64_t offset,
		     bool *proved)
{
	struct look look;

	look_init(&look, group, set, offset);
	look_until_done(&look, compare);
	*proved = look.proved;
	return look.mismatched;
}

struct span block_widen(const struct group *group, const struct member_set *set, uint64_t offset)
{
	struct span page = { round_down(offset, group->page_bytes), group->page_bytes };

	for (unsigned i = 0; i < set->count; i++)
		if (set->all[i]->caps & MEMBER_MAPPED && !is_usable(group, set->all[i], page))
			return page;
	return (struct span){ offset, BLOCK_BYTES };
}

static void make_contents(void *arg)
{
	struct look *look = arg;
	const struct group *group = look->group;

	if (is_enough(group, look->usable) && look->usable & bit(look->position))
		span_load(group, look->set->holder[look->position], look->block, look->bytes);
	else if (is_enough(group, look->usable))
		group->ops->compute(group, look->set, look->usable, look->position, look->block,
				    look->bytes);
	else if (group->ops->zero_fill)
		group->ops->zero_fill(group, look->set, look->usable, look->position, look->block,
				      look->bytes);
	else
		memset(look->bytes, 0, BLOCK_BYTES);
}

/* Writes the first `len` bytes of the row's cell on every member. */
static bool put_in_cell(const struct look *look, const char *header, size_t len,
			struct pending *pending)
{
	uint64_t offset =
		cell_offset(look->group, cell_of(look->block.offset >> look->group->row_shift));
	bool alive = true;

	for (unsigned i = 0; i < look->set->count; i++)
		alive &= member_try_store(look->set->all[i], offset, header, len, pending);
	return alive;
}

static bool log_repair(struct group *group, const struct look *look, struct span span,
		       uint64_t targets, struct pending *pending)
{
	struct record record = { RECORD_REPAIR, 0, span.offset, span.len, targets };
	char header[RECORD_HEADER_BYTES];
	bool alive;

	group->locks[cell_of(record.offset >> group->row_shift)].intent_set = NULL;
	record_encode(&group->key, header, &record, NULL);
	alive = put_in_cell(look, header, sizeof(header), pending);
	/* The span is known to be bad before clearing makes it readable rubbish. */
	return pending_fence(pending, FENCE_REPAIR_RECORD) && alive;
}

/* A first store to a page that has no space only gives it a bounce page. */
static bool store_block(const struct look *look, struct member *member, struct pending *pending)
{
	uint64_t offset = look->group->data_offset + look->block.offset;

	return span_put(look->group, member, look->block, look->bytes, pending) ||
	       (bounce_next(member, offset) <= offset &&
		span_put(look->group, member, look->block, look->bytes, pending));
}

enum put {
	PUT_DONE,
	PUT_STUCK, /* the member is still bad there */
	PUT_AGAIN  /* a new fault calls for another plan */
};

static enum put store_span(struct look *look, struct member *member, struct span span,
			   bool verifies, struct pending *pending)
{
	char check[BLOCK_BYTES];

	for (uint64_t at = span.offset; at < span.offset + span.len; at += BLOCK_BYTES) {
		look->block.offset = at;
		if (!media_run(look->set->all, look->set->count, make_contents, look))
			return PUT_AGAIN;
		if (!store_block(look, member, pending) ||
		    (verifies &&
		     !member_load(member, look->group->data_offset + at, check, sizeof(check))))
			return PUT_STUCK;
	}
	return PUT_DONE;
}

static enum put put_span(struct look *look, struct member *member, struct span span,
			 struct pending *pending)
{
	uint64_t offset = look->group->data_offset + span.offset;
	enum put put = is_usable(look->group, member, span)
			       ? store_span(look, member, span, false, pending)
			       : PUT_STUCK;

	if (put != PUT_STUCK)
		return put;
	/* Clearing would take the rest of the page too, which the record does not name. */
	if (member->caps & MEMBER_MAPPED && span.len < look->group->page_bytes)
		return PUT_AGAIN;
	/* Where it cannot be cleared, storing whole lines may still do it. */
	(void)member_clear(member, offset, span.len);
	return store_span(look, member, span, true, pending);
}

/* Parity that stood for data that is now given up must change too. */
static uint64_t find_targets(const struct look *look)
{
	uint64_t targets = look->set->live & ~look->usable;
	unsigned position;
	uint64_t unused;

	for_each_bit (position, is_enough(look->group, look->usable) ? 0 : look->usable)
		if (!group_offset_of(look->group, position, look->block.offset, &unused))
			targets |= bit(position);
	return targets;
}

bool block_rewrite(struct group *group, const struct member_set *set, struct span span,
		   uint64_t usable, struct member **stuck)
{
	struct member *rewritten[2 * MAX_SLOTS];
	unsigned count = 0;
	struct pending pending;
	struct look look;
	uint64_t targets;
	unsigned position;
	bool released;

	look_init(&look, group, set, span.offset);
	look.usable = usable;
	targets = find_targets(&look);
	*stuck = NULL;
	pending_init(&pending);
	if (!log_repair(group, &look, span, targets, &pending))
		return false;
	for_each_bit (position, targets | set->joining) {
		struct member *both[] = { targets & bit(position) ? set->holder[position] : NULL,
					  set->joiner[position] };

		look.position = position;
		for (unsigned i = 0; i < COUNT_OF(both); i++) {
			if (!both[i])
				continue;
			switch (put_span(&look, both[i], span, &pending)) {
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
	/* Only the check is zeroed: one word cannot tear, so no later record can revive this one.
	 */
	released = put_in_cell(&look, NULL, sizeof(uint64_t), &pending);
	/* The record is gone before the row is written, or recovery would distrust the new bytes.
	 */
	if (!pending_fence(&pending, FENCE_REPAIR_RETIRE) || !released)
		return false;
	while (count--)
		damage_remove(&rewritten[count]->damage, group->data_offset + span.offset,
			      span.len);
	return true;
}
