/* SPDX-License-Identifier: BSD-3-Clause */
/* The same span of all of a group's members, handled with care. All of it needs the row's lock. */
#ifndef GROUP_SPAN_H
#define GROUP_SPAN_H

#include "group/group.h"
#include "member/tripwire.h"

/* Needs a guard, which a remote member that cannot be read escapes to as a fault would. */
static inline void span_load(const struct group *group, struct member *member, struct span span,
			     char *out)
{
	uint64_t offset = group->data_offset + span.offset;

	if (likely(member->base)) {
		group->key.kernel->load(out, member->base + offset, span.len);
		tripwire_check(member);
	} else if (!member_load(member, offset, out, span.len)) {
		guard_escape(&(struct fault){ member, offset, bit(group->row_shift) });
	}
}

/* After loads that did not go through span_load(), from the holders in these positions. */
static inline void check_tripwires(const struct member_set *set, uint64_t positions)
{
	unsigned position;

	for_each_bit (position, positions & set->local)
		tripwire_check(set->holder[position]);
}

/* Unguarded, and not for a remote member. */
static inline void span_store(const struct group *group, struct member *member, struct span span,
			      const char *src, struct pending *pending)
{
	group->key.kernel->store(data_at(group, member, span.offset), src, span.len, member->flush);
	pending_add(pending, member, group->data_offset + span.offset, span.len);
}

static inline bool is_usable(const struct group *group, struct member *member, struct span span)
{
	return !damage_touches(&member->damage, group->data_offset + span.offset, span.len);
}

/* The live positions whose holder is not dead and has no bad block in the span. */
uint64_t span_usable(const struct group *group, const struct member_set *set, struct span span);

/*
 * A position's bytes: from its holder, or else from the others. Positions in `excluded` are not
 * read. Return: how many bytes came out before the first that has no copy left.
 */
size_t span_fetch(const struct group *group, const struct member_set *set, unsigned position,
		  uint64_t excluded, struct span span, char *out);

/*
 * Whether every holder of a mirror can be read there, and has the same bytes. It takes a remote one
 * a single round trip, where going block by block takes many. Notes no fault.
 */
bool span_agrees(const struct group *group, const struct member_set *set, struct span span);

/* Guarded. Return: false after a fault, which is noted. */
bool span_put(const struct group *group, struct member *member, struct span span, const char *src,
	      struct pending *pending);

/*
 * Writes back the bounce pages of all rows that share a lock with the row at this member offset.
 * Return: NULL, or a member that still has no space; then that lock's cell must not be reused.
 */
struct member *row_write_back_bounced(const struct group *group, const struct member_set *set,
				      uint64_t offset);

/*
 * Gives the joiners in these positions the bytes that belong there.
 * Return: false if some block had no copy left, or is bad on the joiner, or has no space
 * there; the others are done.
 */
bool span_refill_joiners(const struct group *group, const struct member_set *set,
			 uint64_t positions, struct span span, struct pending *pending);

#endif
