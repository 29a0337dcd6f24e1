/* SPDX-License-Identifier: BSD-3-Clause */
/* The same span of all of a group's members, handled with care. All of it needs the row's lock. */
#ifndef GROUP_COLUMN_H
#define GROUP_COLUMN_H

#include "group/group.h"

/* Unguarded. */
static inline void column_store(const struct group *group, struct member *member, struct span span,
				const char *src, struct batch *batch)
{
	group->key.kernel->store(data_at(group, member, span.offset), src, span.len, member->flush);
	batch_add(batch, member, group->data_offset + span.offset, span.len);
}

static inline bool is_usable(const struct group *group, struct member *member, struct span span)
{
	return !damage_touches(&member->damage, group->data_offset + span.offset, span.len);
}

/* The live positions whose holder is not dead and has no bad block in the span. */
uint64_t column_usable(const struct group *group, const struct roster *roster, struct span span);

/*
 * A position's bytes: from its holder, or else from the others. Positions in `excluded` are not
 * read. Return: how many bytes came out before the first that has no copy left.
 */
size_t column_fetch(const struct group *group, const struct roster *roster, unsigned position,
		    uint64_t excluded, struct span span, char *out);

/* Guarded. Return: false after a fault, which is noted. */
bool column_put(const struct group *group, struct member *member, struct span span, const char *src,
		struct batch *batch);

/*
 * Gives the joiners in these positions the bytes that belong there.
 * Return: false if some block had no copy left, or is bad on the joiner; the others are done.
 */
bool column_refill_joiners(const struct group *group, const struct roster *roster,
			   uint64_t positions, struct span span, struct batch *batch);

#endif
