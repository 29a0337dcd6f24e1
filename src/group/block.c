/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/block.h"

#include "group/log.h"
#include "member/bounce.h"

/* A guarded look at a block. */
struct look {
	const struct group *group;
	const struct roster *roster;
	struct span block;
	uint64_t usable;
	unsigned position;
	uint64_t blamed;
	bool proved;
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
};

static void look_init(struct look *look, const struct group *group, const struct roster *roster,
		      uint64_t offset)
{
	look->group = group;
	look->roster = roster;
	look->block = (struct span){ offset, BLOCK_BYTES };
	look->blamed = 0;
	look->proved = false;
}

static void look_until_done(struct look *look, void (*work)(void *))
{
	do
		look->usable = column_usable(look->group, look->roster, look->block);
	while (!media_run(look->roster->all, look->roster->count, work, look));
}

static void load_each(void *arg)
{
	struct look *look = arg;
	unsigned position;

	for_each_bit (position, look->usable)
		column_load(look->group, look->roster->holder[position], look->block, look->bytes);
}

static void compare(void *arg)
{
	struct look *look = arg;

	look->blamed = 0;
	if (count_bits(look->usable) > look->group->data_members)
		look->blamed = look->group->ops->blame(look->group, look->roster, look->usable,
						       look->block, &look->proved);
	else
		load_each(look);
	/* Bytes that agree with the others are right, whatever else has become of a member. */
	if (look->blamed)
		column_check_tripwires(look->roster, look->usable);
}

uint64_t block_check(const struct group *group, const struct roster *roster, uint64_t offset,
		     bool *proved)
{
	struct look look;

	look_init(&look, group, roster, offset);
	look_until_done(&look, compare);
	*proved = look.proved;
	return look.blamed;
}

struct span block_widen(const struct group *group, const struct roster *roster, uint64_t offset)
{
	struct span page = { round_down(offset, group->page_bytes), group->page_bytes };

	for (unsigned i = 0; i < roster->count; i++)
		if (!roster->all[i]->link && !is_usable(group, roster->all[i], page))
			return page;
	return (struct span){ offset, BLOCK_BYTES };
}

static void make_contents(void *arg)
{
	struct look *look = arg;
	const struct group *group = look->group;

	if (is_enough(group, look->usable) && look->usable & bit(look->position))
		column_load(group, look->roster->holder[look->position], look->block, look->bytes);
	else if (is_enough(group, look->usable))
		group->ops->compute(group, look->roster, look->usable, look->position, look->block,
				    look->bytes);
	else if (group->ops->invent)
		group->ops->invent(group, look->roster, look->usable, look->position, look->block,
				   look->bytes);
	else
		memset(look->bytes, 0, BLOCK_BYTES);
}

/* Writes the first `len` bytes of the row's cell on every member. */
static bool put_in_cell(const struct look *look, const char *header, size_t len,
			struct batch *batch)
{
	uint64_t offset =
		cell_offset(look->group, cell_of(look->block.offset >> look->group->row_shift));
	bool alive = true;

	for (unsigned i = 0; i < look->roster->count; i++)
		alive &= member_try_store(look->roster->all[i], offset, header, len, batch);
	return alive;
}

static bool log_repair(struct group *group, const struct look *look, struct span span,
		       uint64_t targets, struct batch *batch)
{
	struct record record = { RECORD_REPAIR, 0, span.offset, span.len, targets };
	char header[RECORD_HEADER_BYTES];
	bool alive;

	group->locks[cell_of(record.offset >> group->row_shift)].named_on = NULL;
	record_encode(&group->key, header, &record, NULL);
	alive = put_in_cell(look, header, sizeof(header), batch);
	/* The span is known to be bad before clearing makes it readable rubbish. */
	return batch_fence(batch, FENCE_REPAIR_RECORD) && alive;
}

/* A first store to a page that has no space only gives it a stand-in. */
static bool store_block(const struct look *look, struct member *member, struct batch *batch)
{
	uint64_t offset = look->group->data_offset + look->block.offset;

	return column_put(look->group, member, look->block, look->bytes, batch) ||
	       (standin_next(member, offset) <= offset &&
		column_put(look->group, member, look->block, look->bytes, batch));
}

enum put {
	PUT_DONE,
	PUT_STUCK, /* the member is still bad there */
	PUT_AGAIN  /* a new fault calls for another plan */
};

static enum put store_span(struct look *look, struct member *member, struct span span,
			   bool verifies, struct batch *batch)
{
	char check[BLOCK_BYTES];

	for (uint64_t at = span.offset; at < span.offset + span.len; at += BLOCK_BYTES) {
		look->block.offset = at;
		if (!media_run(look->roster->all, look->roster->count, make_contents, look))
			return PUT_AGAIN;
		if (!store_block(look, member, batch) ||
		    (verifies &&
		     !member_load(member, look->group->data_offset + at, check, sizeof(check))))
			return PUT_STUCK;
	}
	return PUT_DONE;
}

static enum put put_span(struct look *look, struct member *member, struct span span,
			 struct batch *batch)
{
	uint64_t offset = look->group->data_offset + span.offset;
	enum put put = is_usable(look->group, member, span)
			       ? store_span(look, member, span, false, batch)
			       : PUT_STUCK;

	if (put != PUT_STUCK)
		return put;
	/* Clearing would take the rest of the page too, which the record does not name. */
	if (!member->link && span.len < look->group->page_bytes)
		return PUT_AGAIN;
	/* Where it cannot be cleared, storing whole lines may still do it. */
	(void)member_clear(member, offset, span.len);
	return store_span(look, member, span, true, batch);
}

/* Parity that stood for data that is now given up must change too. */
static uint64_t find_targets(const struct look *look)
{
	uint64_t targets = look->roster->live & ~look->usable;
	unsigned position;
	uint64_t unused;

	for_each_bit (position, is_enough(look->group, look->usable) ? 0 : look->usable)
		if (!group_offset_of(look->group, position, look->block.offset, &unused))
			targets |= bit(position);
	return targets;
}

bool block_rewrite(struct group *group, const struct roster *roster, struct span span,
		   uint64_t usable, struct member **stuck)
{
	struct member *rewritten[2 * MAX_SLOTS];
	unsigned count = 0;
	struct batch batch;
	struct look look;
	uint64_t targets;
	unsigned position;
	bool retired;

	look_init(&look, group, roster, span.offset);
	look.usable = usable;
	targets = find_targets(&look);
	*stuck = NULL;
	batch_init(&batch);
	if (!log_repair(group, &look, span, targets, &batch))
		return false;
	for_each_bit (position, targets | roster->joining) {
		struct member *both[] = { targets & bit(position) ? roster->holder[position] : NULL,
					  roster->joiner[position] };

		look.position = position;
		for (unsigned i = 0; i < COUNT_OF(both); i++) {
			if (!both[i])
				continue;
			switch (put_span(&look, both[i], span, &batch)) {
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
	if (!batch_fence(&batch, FENCE_REPAIR_DATA) || column_catch_up(group, roster, span.offset))
		return false;
	/* Only the check is zeroed: one word cannot tear, so no later record can revive this one.
	 */
	retired = put_in_cell(&look, NULL, sizeof(uint64_t), &batch);
	/* The record is gone before the row is written, or recovery would distrust the new bytes.
	 */
	if (!batch_fence(&batch, FENCE_REPAIR_RETIRE) || !retired)
		return false;
	while (count--)
		damage_remove(&rewritten[count]->damage, group->data_offset + span.offset,
			      span.len);
	return true;
}
