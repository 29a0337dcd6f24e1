/* SPDX-License-Identifier: BSD-3-Clause */
/* What the steps of a rescue share. doc/rescue.md has the rules that they follow. */
#ifndef RESCUE_PRIVATE_H
#define RESCUE_PRIVATE_H

#include "assemble/freshest.h"
#include "rescue/doubt.h"
#include "volume/volume.h"

/* How far a member's bytes can be believed, from the best down. */
enum standing {
	STANDING_CURRENT,  /* a holder that an open would use */
	STANDING_COMPLETE, /* it has missed nothing, but was wiped or is not yet the holder */
	STANDING_UNPROVEN, /* it was wiped, and its rescue copy may be out of date */
	STANDING_JOINING,  /* it has missed nothing below `filled` */
	STANDING_STALE,
	STANDING_NONE /* it cannot be used */
};

/* A candidate, and what the rescue makes of it. */
struct entry {
	struct candidate *candidate;
	struct member *member;
	unsigned slot; /* or PMRAID_NO_SLOT */
	enum standing standing;
	enum pmraid_rescue_use use;
	const char *why;  /* completes "the member ..." */
	uint64_t filled;  /* the member offset from which it may have missed writes */
	bool joins;	  /* the head has it as a joiner */
	bool resumed;	  /* an earlier rescue has recorded what it missed, and was cut short */
	bool tracked;	  /* there it has missed only what the dirty map names */
	bool hides_batch; /* no member can say what a lane of its group held */
	uint32_t heartbeat;
	struct baseline baseline; /* to be recorded with it */
	uint64_t blind_cells;	  /* a mask of those that were wiped, or cannot be read */
};

struct pmraid_rescue {
	struct pmraid_rescue_opts opts;
	struct pmraid *vol; /* has the head's geometry, and once the plan is made its holders */
	struct scan *scan;
	const struct candidate *head;
	struct entry entries[MAX_CANDIDATES]; /* one for each candidate */
	struct entry *slots[MAX_SLOTS];	      /* the member that each gets, or NULL */
	uint64_t taken_over;		      /* a mask of the groups whose logs are not replayed */
	uint64_t with_dirty_map;	      /* and of those that still have one */
	uint64_t unknown_slots;
	/* In groups with checksums to be made anew: those that were compared, and the surplus. */
	uint64_t vouching_slots, surplus_slots;
	bool all_suspect; /* even the members that look current may be stale */
	bool needed, applied;
	struct doubt doubt;
	struct ranges lost;
	uint64_t done_bytes, total_bytes; /* of member offsets, for the progress callback */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define for_each_entry(it, rescue)                                                                 \
	for (struct entry *it = (rescue)->entries; it < (rescue)->entries + (rescue)->scan->count; \
	     it++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const struct state *head_state(const struct pmraid_rescue *rescue)
{
	return state_of(rescue->head);
}

/* Whether the rescued volume will read from the member. Accepts NULL. */
static inline bool will_hold(const struct entry *entry)
{
	return entry && entry->use != PMRAID_RESCUE_UNUSED && entry->use != PMRAID_RESCUE_REBUILT;
}

static inline struct entry *entry_at(const struct pmraid_rescue *rescue, const struct group *group,
				     unsigned position)
{
	return rescue->slots[group->first_slot + position];
}

/* A mask of the positions that will hold, and whose standing is from `best` to `worst`. */
static inline uint64_t holders_of(const struct pmraid_rescue *rescue, const struct group *group,
				  enum standing best, enum standing worst)
{
	uint64_t positions = 0;

	for (unsigned position = 0; position < group->width; position++) {
		const struct entry *entry = entry_at(rescue, group, position);

		if (will_hold(entry) && entry->standing >= best && entry->standing <= worst)
			positions |= bit(position);
	}
	return positions;
}

static inline uint64_t all_holders(const struct pmraid_rescue *rescue, const struct group *group)
{
	return holders_of(rescue, group, STANDING_CURRENT, STANDING_STALE);
}

static inline uint64_t group_bit(const struct pmraid_rescue *rescue, const struct group *group)
{
	return bit((unsigned)(group - rescue->vol->geometry->groups));
}

/* Whether the member stays a holder throughout, so that the next recovery replays its lanes. */
static inline bool keeps_lanes(const struct pmraid_rescue *rescue, const struct entry *entry)
{
	return entry->use == PMRAID_RESCUE_CURRENT && !rescue->all_suspect;
}

static inline void show_progress(const struct pmraid_rescue *rescue, uint64_t offset)
{
	if (rescue->opts.progress)
		rescue->opts.progress(rescue->opts.progress_arg, rescue->done_bytes + offset,
				      rescue->total_bytes);
}

/* judge.c: gives each entry its slot and standing. */
void judge_members(struct pmraid_rescue *rescue);

/* choose.c */

/* Fills the slots, and says which groups are taken over, or refuses if one cannot be whole. */
int choose_members(struct pmraid_rescue *rescue);

/* The holders to stop reading, as a mask, so that the rest cannot disagree. */
uint64_t choose_surplus(const struct pmraid_rescue *rescue, const struct group *group);

/* missed.c */

/*
 * Puts in doubt what some positions have in a span, which may be none, and what would be computed
 * there for the positions that have no holder.
 */
void doubt_positions(struct pmraid_rescue *rescue, const struct group *group, uint64_t positions,
		     struct span span);

/* Finds what a group's members have missed, by the dirty map and the logs. */
void find_missed(struct pmraid_rescue *rescue, struct group *group);

/* Puts the batches in a member's lanes in doubt, on any group, as they will not be replayed. */
void doubt_lanes(struct pmraid_rescue *rescue, const struct group *group, struct member *member);

/* Sets `hides_batch`. A batch with no record left could be anywhere, so it can only be reported. */
void note_hidden_batches(struct pmraid_rescue *rescue, const struct group *group);

/* How many extents the batches in all lanes have, which the next recovery may replay. */
uint64_t count_logged_extents(struct pmraid_rescue *rescue);

/* compare.c: checks a group's members against one another and their checksums, if that can help. */
int compare_members(struct pmraid_rescue *rescue, const struct group *group);

/* Stores the destroyed checksums that the comparison vouched for. The caller fences. */
int restore_sums(struct pmraid_rescue *rescue, const struct group *group, struct pending *pending);

/* apply.c */

/* The state that the rescue leaves, but for its epoch and lost ranges. */
void describe_outcome(const struct pmraid_rescue *rescue, struct state *state);

int apply_plan(struct pmraid_rescue *rescue);

#endif
