/* SPDX-License-Identifier: BSD-3-Clause */
/* What can happen to a volume, and what an operator does about it. */
#ifndef CHAOS_ACCIDENTS_H
#define CHAOS_ACCIDENTS_H

#include "injury.h"
#include "shared.h"

enum victim {
	ANY_SLOT,
	LOCAL_SLOT,
	REMOTE_SLOT,
	EARLY_SLOT,   /* A local one that no grow has added, as pick_target() aims at those. */
	PRIMARY_SLOT, /* This and the next are of a writable map. */
	OTHER_COPY
};

enum accident_flag {
	/* The accident happens between two writers. */
	CLOSED = 1 << 0,
	/* It starts from a whole volume, and nothing else happens until that is whole again. */
	ALONE = 1 << 1,
	/* The kill may come in the middle of inject(), and not only before or after it. */
	KILLABLE = 1 << 2,
	/* A load from a map would rightly give wrong bytes, or SIGBUS. */
	UNMAP_FIRST = 1 << 3,
	/* An open may find the same member twice, and refuse until the copy is taken away. */
	DUPLICATES = 1 << 4,
	/* Every shape gets it in every run, and four times as often as the others. */
	COMMON = 1 << 5,
	/* It waits for a second or so, and happens an eighth as often as the others. */
	SLOW = 1 << 6,
	/* It starts with a map of that kind. */
	READ_ONLY_MAP = 1 << 7,
	WRITABLE_MAP = 1 << 8,
	/* It starts with no range of a mirror mapped for stores, or waiting for its resync. */
	RESYNC_FIRST = 1 << 9,
	/* The process rightly holds more afterwards, so it is left out of the search for leaks. */
	ENLARGES = 1 << 10,
	/* The usual run has it on one shape only. */
	COSTLY = 1 << 11,
	/* It happens once, before the volume is made, and its victim is left out of that. */
	AT_CREATE = 1 << 12
};

/* One step of an accident or of its repair. The argument names the victim. */
typedef void accident_fn(const struct outage *outage);

struct accident {
	const char *name;
	unsigned needs; /* A mask of enum trait. */
	enum victim victim;
	unsigned flags;
	accident_fn *inject;
	/*
	 * With a repair, the library must stop using the victim, and the repair starts to bring the
	 * slot back. Without one, inject() checks the outcome itself, and every member must stay in
	 * use.
	 */
	accident_fn *repair;
	accident_fn *prepare; /* If there is one, it runs first, while the victim is still sound. */
};

extern const struct accident accidents[];
extern const unsigned accident_count;

/* Finds an accident by its name, which must exist. */
const struct accident *accident_named(const char *name);

/* Where to aim an accident, so that the workers come upon it. */
struct target {
	struct range block; /* A page of the volume, in a hot spot. */
	struct range row;   /* The bytes of the volume that share its redundancy, and some more. */
	struct place place;
};

struct target pick_target(void);
/* A target's offset in its member, or a lower one, which the members of every zone have. */
uint64_t pick_offset(void);

/* accidents_files.c */
accident_fn delete_file, cut_at_a_page, cut_within_a_page, overwrite, overwrite_with_another_member;
accident_fn take_old_copy, take_copy_of_this_epoch, put_old_copy_back, rename_old_copy_back;
accident_fn move_away, swap_names, open_without_too_many, lose_a_spare;
accident_fn move_back_and_readd, lose_the_first_replacement;

/* accidents_media.c */
accident_fn poison_one_copy, poison_every_copy, corrupt_and_scrub, corrupt_and_replace;
accident_fn corrupt_and_trust_the_rest, corrupt_and_read, corrupt_under_traffic;
accident_fn poison_under_the_map, warn_of_poison, poison_the_primary, destroy_a_superblock;

/* accidents_maps.c */
accident_fn lose_under_the_map, map_during_the_resync;

/* accidents_shape.c */
accident_fn attach_and_detach, grow_the_members, add_a_zone, leave_empty;
/* These end what a kill has cut short. The first needs the workers stopped, and the kill held. */
void follow_a_grow(void);
void detach_extra_copy(void);

/* accidents_names.c */
accident_fn rename_volume, give_new_uuid;
/* Checks the name and the UUID, and takes in a rename that a kill has cut short. Hold the kill. */
void check_identity(void);

/* accidents_backup.c */
accident_fn back_up;
/* Starts a backup of a whole volume through a second handle, and calls it off. */
void call_off_a_backup(void);
/* Judges and removes what a backup has left, if one has run. The workers must be stopped. */
void check_image(void);

/* accidents_rescue.c */
accident_fn fail_the_redundancy, lose_one_too_many, wipe_too_many;
/* If one of those has left a rescue to do, these come before an open and after it. */
void rescue_if_due(void);
void restore_after_a_rescue(void);

/* accidents_takeover.c */
accident_fn take_over_by_own_name, take_over_and_back;
/* Before an open, if a kill may have left the far copies with another initiator. */
void take_back_if_due(void);

/* accidents_space.c */
accident_fn fill_the_file_system;
void make_room(void);

/* accidents_calls.c */
accident_fn fail_slot, replace_working_member, scrub_meanwhile, cancel_a_scrub;
accident_fn add_spare, add_and_remove_spare, cancel_threads, displace_the_handler;
accident_fn readd, replace_with_new_file, replace_in_place, leave_to_the_spare;

/* accidents_servers.c */
accident_fn kill_server, stall_server, outlast_the_timeout, restart_server, restart_server_twice;
accident_fn freeze_and_kill_server, cut_far_file, delete_far_file, overwrite_far_file,
	renew_far_file;

#endif
