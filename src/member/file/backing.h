/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of the file backend share. */
#ifndef BACKING_H
#define BACKING_H

#include <sys/stat.h>

#include "base/fork.h"
#include "base/path.h"
#include "member/backend.h"
#include "platform/sysfs.h"

/* The file or device behind a member: its descriptors, and what sysfs says of it. */
struct backing {
	atomic_int fd; /* the one that is mapped; -1 if planned, released or inherited */
	int lock_fd;   /* never mapped, as a mapping would keep its lock alive */
	bool is_device;
	bool in_memory;	      /* on tmpfs or the like */
	bool map_sync;	      /* Linux accepts MAP_SYNC */
	bool spans_namespace; /* the device or file system is all of a devdax or fsdax namespace */
	bool list_is_fed;     /* Linux adds the bad blocks that it learns of to its list */
	bool caches_persist;  /* eADR */
	int region;	      /* the N of regionN; -1 if the member lies in none */
	char device[DEVICE_NAME_BYTES]; /* the dax device, or the pmem disk under the file */
	uint64_t device_bytes;		/* of a dax device */
	dev_t file_system;
	/* A sysfs entry that exists for as long as the device does; empty if there is none. */
	char presence_path[SYSFS_PATH_BYTES];
	struct fork_hook fork_hook;
};

static inline struct backing *backing_of(const struct member *member)
{
	return member->backend_data;
}

/* From the bottom up. Each file_NAME() is the operation NAME of struct member_ops. */

/* backing.c */

/* Gives the member a backing with no descriptor yet. A forked child drops those that it gets. */
int backing_new(struct member *member);
void backing_free(struct backing *backing);

/* Whether the member was opened before this process was forked. */
bool backing_is_inherited(const struct backing *backing);

/* open_above_stdio() while forks are paused, so that no child inherits the plugs. */
int open_private(const char *path, int flags);

/* Opens `fd` for the member's access, with any further `flags`. Sets no message. */
int backing_open(struct member *member, int flags);

/* Opens `lock_fd` on the file that `fd` has open. */
int backing_open_for_lock(struct member *member);

/* Drops the lock and the descriptors. Safe to repeat. */
void backing_release(struct backing *backing);

bool file_has_vanished(const struct member *member);
bool file_is_cut_in_last_page(const struct member *member);
bool file_is_deleted(const struct member *member);

/* file_lock.c */

/* Takes the lock that the member's access calls for. */
int backing_lock(struct member *member);

bool file_is_held(const struct member *member, bool for_writing);
int file_advertise(struct member *member, uint64_t token);
uint64_t file_find_token(const struct member *member);

/* resolve.c */

int file_resolve(const char *name, char **path);
int file_identify(const char *path, struct member_identity *identity);

/* probe.c */

/* Refuses what cannot be a member, without opening it. */
int probe_kind(struct member *member, const struct stat *status);

/*
 * Sets `align`, `persistence`, `flush`, `sync` and where the member lies. `fd` is the member, or a
 * file beside it.
 */
int probe_file(struct member *member, int fd);

/* device_health.c */

void file_read_health(struct member *member, struct member_health *health);

/* mmap.c */

/* Maps what the open descriptor holds, and sets `base` and `bytes`. */
int mapping_create(struct member *member);
void mapping_destroy(struct member *member);

/* Puts zero pages in the mapping's place, where a thread that is still reading does no harm. */
void mapping_replace_with_zeros(struct member *member);

/* Maps the pages that cover a range afresh. Return: 0 or -errno. Sets no message. */
int mapping_refresh(struct member *member, uint64_t offset, uint64_t len);

int file_map_at(const struct member *member, void *addr, uint64_t offset, size_t len, bool write);
int file_map_whole(const struct member *member, uint64_t bytes, bool prefault, char **base);
void file_prefault(struct member *member);

/* deep_flush.c */

void file_deep_flush(struct member *member, uint64_t offset, uint64_t len);

/* page_space.c */

/* Whether the file system has so little space that a store to a map may fail for want of it. */
bool space_is_nearly_gone(const struct member *member);

enum page_space file_reserve_page(struct member *member, uint64_t offset, bool to_store);
int file_cover_page(struct member *member, uint64_t offset, const void *bytes);
int file_uncover_page(struct member *member, uint64_t offset);

/* allocate.c */

/* Gives storage to a range of a file. `mode` is as for fallocate(). */
int space_reserve(const struct member *member, uint64_t offset, uint64_t len, int mode);

/* Refuses a size that Linux would answer with SIGXFSZ. */
int space_check_limit(const char *path, uint64_t bytes);

/* Refuses if the member's file system has less than `wanted` bytes free. */
int space_check_free(const struct member *member, uint64_t wanted);

int file_check_space(struct member *const members[], size_t count);
int file_allocate(struct member *member);
int file_allocate_metadata(struct member *member);
bool file_is_sparse(const struct member *member);
uint64_t file_next_hole(const struct member *member, uint64_t offset);
uint64_t file_next_data(const struct member *member, uint64_t offset);

/* enlarge.c */

uint64_t file_measure(const struct member *member);
bool file_can_enlarge(const struct member *member);
int file_check_enlarge(struct member *const members[], size_t count, uint64_t bytes);
int file_enlarge(struct member *member, uint64_t bytes);

/* clear.c */

uint64_t file_page_bytes(void);
int file_clear(struct member *member, uint64_t offset, uint64_t len);

/* make.c */

int file_plan(struct member *member, uint64_t bytes);
int file_make(struct member *member, uint64_t bytes, const struct member *like);
void file_unmake(struct member *member);

#endif
