/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Loading and storing a span on a group's members, whether they are mapped or not, and whether they
 * are healthy or not. Every call needs the lock of the span's row.
 */
#ifndef GROUP_SPAN_H
#define GROUP_SPAN_H

#include "group/group.h"
#include "member/tripwire.h"

/* Needs a guard. A failed read of a member that is not mapped escapes to it, as a fault would. */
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

/*
 * Loading from a hole in a full tmpfs faults, and a page that rows share cannot be given a bounce
 * page. This span_load() reads such a hole as zeros without one.
 */
void span_load_past_holes(const struct group *group, struct member *member, struct span span,
			  char *out);

/* To be called after loads that did not go through span_load(), for the positions loaded from. */
static inline void check_tripwires(const struct member_set *set, uint64_t positions)
{
	unsigned position;

	for_each_bit (position, positions & set->local)
		tripwire_check(set->holder[position]);
}

/* span_store() for a member that is known to be mapped. Needs a guard. */
static inline void span_store_mapped(const struct group *group, struct member *member,
				     struct span span, const char *src, struct pending *pending)
{
	group->key.kernel->store(data_at(group, member, span.offset), src, span.len, member->flush);
	pending_add(pending, member, group->data_offset + span.offset, span.len);
}

/* Needs a guard if the member is mapped. Return: false if one that is not mapped has died. */
static inline bool span_store(const struct group *group, struct member *member, struct span span,
			      const char *src, struct pending *pending)
{
	if (unlikely(!member->base))
		return member_store(member, group->data_offset + span.offset, src, span.len,
				    pending);
	span_store_mapped(group, member, span, src, pending);
	return true;
}

/* span_store() under a guard of its own. Return: false after a fault, which is noted. */
bool span_put(const struct group *group, struct member *member, struct span span, const char *src,
	      struct pending *pending);

/* Has the next fence make a member's bytes durable as they are. Needs a guard. */
void span_flush(const struct group *group, struct member *member, struct span span,
		struct pending *pending);

/* Whether a member is alive and has no bad block in the span. */
static inline bool is_usable(const struct group *group, struct member *member, struct span span)
{
	return !damage_touches(&member->damage, group->data_offset + span.offset, span.len);
}

/* The live positions whose holder is_usable(). */
uint64_t span_usable(const struct group *group, const struct member_set *set, struct span span);

/*
 * Reads a position's bytes from its holder, or else computes them from the others. Positions in
 * `excluded` are not read. Return: how many bytes came before the first that has no copy left.
 */
size_t span_fetch(const struct group *group, const struct member_set *set, unsigned position,
		  uint64_t excluded, struct span span, char *out);

/*
 * Whether every holder of a mirror can be read in the span, and has the same bytes there. A slow
 * member gets one request, where going block by block would take many. Notes no fault.
 */
bool span_agrees(const struct group *group, const struct member_set *set, struct span span);

/*
 * Writes back the bounce pages of all rows that share a lock with the row at this member offset.
 * Return: NULL, or a member that still has no space; then that lock's cell must not be reused.
 * A primary counts as such, as its page would land over the stores of a map.
 */
struct member *row_write_back_bounced(const struct group *group, const struct member_set *set,
				      uint64_t offset);

/* The same for a primary's pages too, once the maps that show them have been revoked. */
struct member *row_write_back_all_bounced(const struct group *group, const struct member_set *set,
					  uint64_t offset);

#endif
