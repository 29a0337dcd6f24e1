/* SPDX-License-Identifier: BSD-3-Clause */
/* One change of a volume's shape: shapes.c makes it, and shape_checks.c judges each crash of it. */
#ifndef CRASH_SHAPE_STORY_H
#define CRASH_SHAPE_STORY_H

#include "explore.h"

/* The volume is zeros but for its head, its old tail, and a spot in the new space. */
#define SPOTS 3
#define SPOT_BYTES (12 * KIB)
#define DATA_BYTES HUGE_PAGE_BYTES /* of a member at first, and what each grow adds */

enum change_kind {
	CHANGE_LENGTHEN,
	CHANGE_MOVE_TABLE, /* a longer zone, whose table goes behind the data */
	CHANGE_MOVE_AGAIN, /* and its new space is where the table was */
	CHANGE_APPEND,
	CHANGE_ATTACH,
	CHANGE_DETACH,
	CHANGE_DETACH_FAILED,
	CHANGE_DETACH_DEGRADED, /* another member is away */
	CHANGE_DETACH_MAPPED,	/* a map record stands */
	CHANGE_NAME,
	CHANGE_UUID,
};

struct shape_variant {
	enum change_kind kind;
	bool checksums;
	struct layout_case layout; /* before the change; `remote` covers the new devices too */
};

struct shape_counts {
	uint64_t changes, old_states, new_states, kills, without_the_new, redone, scrubs;
	uint64_t deaths, called_off;
};

struct spots {
	char at[SPOTS][SPOT_BYTES];
};

struct shape_story {
	const struct shape_variant *variant;
	struct rng rng;
	/* Masks of devices. The `gone` have failed or died, and the `away` are never named. */
	uint64_t members, added, leaving, gone, away;
	uint64_t primary; /* which alone has `loose_word`, as the first of the volume */
	uint64_t loose_word;
	bool force; /* the added devices hold rubbish */
	bool done;  /* the change has been reported as made */
	struct pmraid_info before;
	uint64_t old_data_bytes; /* of each member */
	uint64_t new_size;	 /* 0 until some state has shown it */
	struct spots old, new;	 /* they differ in the write in flight */
	struct shape_counts *counts;
	char broken[1536];
};

#define OLD_NAME "old"
#define NEW_NAME "the new name"

/* These note a failure in the story. Those with a result say whether there is still none. */
bool story_expect(struct shape_story *story, int rc, const char *what);
/* Leaves an open volume that is ready for the change. */
bool story_prepare(struct shape_story *story, struct pmraid **vol);
/* Writes a few random bytes to a spot, and to `spots`. */
bool story_write(struct shape_story *story, struct pmraid *vol, struct spots *spots);
/* Crashes the current run, and checks what the next processes find. */
void story_crash(struct shape_story *story, uint64_t image);
/* Checks every byte, and that the members agree. */
void story_check_all(struct shape_story *story, struct pmraid *vol, const struct spots *spots);

bool story_tolerates(const struct shape_story *story, uint64_t lost);
bool story_has_changed(struct shape_story *story, struct pmraid *vol);
size_t story_name_devices(const struct shape_story *story, uint64_t devices, const char *names[]);
int story_open(const struct shape_story *story, uint64_t absent, struct pmraid **vol);
int story_start_change(const struct shape_story *story, struct pmraid *vol);

#endif
