/* SPDX-License-Identifier: BSD-3-Clause */
/* Which members a group has: an immutable set, which is replaced whole, as in RCU. */
#ifndef GROUP_MEMBER_SET_H
#define GROUP_MEMBER_SET_H

#include "group/types.h"
#include "platform/topology.h"

/* The part of a map record that lies in one mirror, and the position of the copy that counts. */
struct primary {
	uint64_t start, end; /* member offsets */
	unsigned position;
};

/* Once a set is published, only `older` changes. The masks have a bit for each position. */
struct member_set {
	uint64_t live;	  /* the positions whose holder is in sync */
	uint64_t joining; /* the positions that have a joiner */
	bool tracking;	  /* a member is away, so writes are marked in the dirty map */
	bool blocked;	  /* a member's failure could not be recorded, so nothing may be written */
	bool flush;	  /* some member's cached stores need writing back */
	bool sync;	  /* some member needs msync */
	bool remote;	  /* some member is not MEMBER_MAPPED */
	bool slow;	  /* some member is MEMBER_SLOW, so make fewer, longer requests */
	uint64_t local;	  /* the live positions whose holder is MEMBER_MAPPED */
	unsigned count;	  /* of `all` */
	unsigned primary_count;
	struct member *all[2 * MAX_SLOTS]; /* the holders, then the joiners, with no gaps */
	struct member *holder[MAX_SLOTS];  /* by position; NULL where there is none */
	struct member *joiner[MAX_SLOTS];
	uint8_t nearest[MAX_NODES]; /* by NUMA node: the live position to read a mirror from */
	struct member_set *older;   /* the set that this one replaced, until that is freed */
	struct primary primaries[MAX_MAP_RECORDS]; /* in order */
};

static inline const struct member_set *group_members(const struct group *group)
{
	return atomic_load_explicit(&group->set, memory_order_acquire);
}

/* The first of a set's primaries that ends after a member offset, or NULL. */
static inline const struct primary *next_primary(const struct member_set *set, uint64_t offset)
{
	const struct primary *primary = set->primaries;

	if (likely(!set->primary_count) || primary[set->primary_count - 1].end <= offset)
		return NULL;
	for (unsigned left = set->primary_count; left > 1; left -= left / 2)
		primary += primary[left / 2 - 1].end <= offset ? left / 2 : 0;
	return primary;
}

/* The primary at a member offset; NULL where no map record stands. */
static inline const struct primary *primary_at(const struct member_set *set, uint64_t offset)
{
	const struct primary *primary = next_primary(set, offset);

	return primary && primary->start <= offset ? primary : NULL;
}

/*
 * Makes `draft` the group's member set, if it differs. Only its `holder`, `joiner`, `tracking`,
 * `blocked`, `nearest` and primaries are to be set. The new set takes the memory of `*reserve`,
 * which becomes NULL: the caller allocates it beforehand, so that publishing cannot fail.
 */
void group_publish(struct group *group, const struct member_set *draft,
		   struct member_set **reserve);

/* Frees the sets from before `kept`, which no thread may still be using. Takes the row locks. */
void group_free_older(struct group *group, struct member_set *kept);

/* Frees a set, which may be NULL, and all older ones. */
void member_set_free(struct member_set *set);

static inline bool member_set_has_dead(const struct member_set *set)
{
	for (unsigned i = 0; i < set->count; i++)
		if (damage_is_fatal(&set->all[i]->damage))
			return true;
	return false;
}

/* Whether the members in these positions have all the data between them. */
static inline bool is_enough(const struct group *group, uint64_t positions)
{
	return count_bits(positions) >= group->data_members;
}

/* Whether the other holders have all the data: enough of them are alive and have no bad blocks. */
bool group_can_spare(const struct group *group, const struct member *member);

#endif
