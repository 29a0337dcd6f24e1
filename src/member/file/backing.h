/* SPDX-License-Identifier: BSD-3-Clause */
/* The operating system's side of a member. Private to the files that implement member.h. */
#ifndef MEMBER_FILE_BACKING_H
#define MEMBER_FILE_BACKING_H

#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/fork.h"
#include "base/path.h"
#include "member/member.h"
#include "platform/sysfs.h"

struct member_backing {
	atomic_int fd; /* the one that is mapped; -1 if planned, retired or inherited */
	int lock_fd;   /* never mapped, as a mapping would keep its lock alive */
	bool is_device;
	bool in_memory;	      /* on tmpfs or the like */
	bool map_sync;	      /* the kernel accepts MAP_SYNC */
	bool spans_namespace; /* it, or its file system, is all of a devdax or fsdax namespace */
	bool list_is_fed;     /* the kernel adds the bad blocks that it learns of to its list */
	bool caches_persist;  /* eADR */
	int region;	      /* the N of regionN; -1 if it lies in none */
	char device[DEVICE_NAME_BYTES]; /* the dax device that it is, or the pmem disk under it */
	uint64_t device_bytes;		/* of a dax device */
	dev_t file_system;
	char presence_path[SYSFS_PATH_BYTES]; /* exists while the device does; empty if nothing does
					       */
	struct fork_hook fork_hook;
};

/* open.c */

/* A member with no descriptor and no mapping yet. */
int member_new(const char *path, enum member_access access, struct member **member);

/* lock.c */

/* From now until backing_untrack(), a forked child drops its descriptors. */
int backing_track(struct member *member);
bool backing_is_inherited(const struct member_backing *backing);

/* open() that gives a close-on-exec descriptor above 2, or a negative errno. Sets no message. */
int open_private(const char *path, int flags);

/* Opens `fd` for the member's access, with any further `flags`. Sets no message. */
int backing_open(struct member *member, int flags);

/* Takes the lock that the member's access calls for. */
int backing_lock(struct member *member);

/* Drops the lock and the descriptors. Safe to repeat. */
void backing_release(struct member_backing *backing);

/* probe.c */

/* Refuses what cannot be a member, without opening it. */
int probe_kind(struct member *member, const struct stat *status);

/* Sets `align`, `persistence`, `flush`, `sync` and where it lies. `fd` is the member or a file
 * beside it. */
int probe_file(struct member *member, int fd);

/* mapping.c */

/* Maps what the open descriptor holds, and sets `base` and `bytes`. */
int mapping_create(struct member *member);
void mapping_destroy(struct member *member);

/* Replaces the pages that cover a range with a new mapping of the same bytes. */
int mapping_refresh(struct member *member, uint64_t offset, uint64_t len);

/* remote.c: what the calls of member.h do for a remote member. */

int remote_resolve(const char *name, char **path);
void remote_identify(const char *uri, struct member_identity *identity);
int remote_advertise(const struct member *member, uint64_t token);
uint64_t remote_find_token(const struct member *member);

/* dial.c */

/* Sets `link`, even on failure, and then `bytes` and `align`. */
int link_open(struct member *member, const struct connect_opts *how);
void link_close(struct member *member);

/* In a forked child: closes its descriptors. The rest may be in any state, and is left alone. */
void link_disown(struct link *link);

/* room.c */

/* Whether the file system has so little space that a store to a map may fail for want of it. */
bool space_is_nearly_gone(const struct member *member);

/* space.c */

/* Gives storage to a range of a file. `mode` is as for fallocate(). */
int space_reserve(const struct member *member, uint64_t offset, uint64_t len, int mode);

/* Refuses a size that the kernel would answer with SIGXFSZ. */
int space_check_limit(const char *path, uint64_t bytes);

#endif
