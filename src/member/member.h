/* SPDX-License-Identifier: BSD-3-Clause */
/* One file or device, open, locked and mapped; or one NBD export, connected. */
#ifndef MEMBER_MEMBER_H
#define MEMBER_MEMBER_H

#include <errno.h>
#include <libpmraid.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include "base/error.h"
#include "format/state.h"
#include "member/damage.h"
#include "member/fingerprint.h"
#include "platform/inventory.h"
#include "platform/namespace.h"

enum member_access {
	MEMBER_INSPECT, /* mapped read-only, no lock */
	MEMBER_READ,	/* mapped read-only, shared lock */
	MEMBER_WRITE	/* mapped writable, exclusive lock */
};

/* What the layers above ask about a member, so that they need not know which backend has it. */
enum member_caps {
	/* Its bytes are mapped at `base`. Otherwise only member_load() and the stores reach them.
	 */
	MEMBER_MAPPED = 1 << 0,
	/* Opening it takes a lock, which keeps out other writers and other names for it. */
	MEMBER_LOCKED = 1 << 1,
	/* Each access is a round trip, so a few long ones beat many short ones. */
	MEMBER_SLOW = 1 << 2,
	/* After it dies it may come back under the same name, with the bytes that it had. */
	MEMBER_RECONNECTS = 1 << 3,
	/* A failed read may work later, so it is no ground for giving the data up. */
	MEMBER_TRANSIENT_ERRORS = 1 << 4,
	/* member_flush() misses what an earlier writer left in its cache. */
	MEMBER_PARTIAL_FLUSH = 1 << 5
};

struct kernel;
struct member_ops;

struct member_health {
	uint64_t device_id; /* a hash of its modules' ids that outlasts a reboot; 0 if unknown */
	uint64_t shutdown_count;
	bool lists_bad_blocks;
};

/* Bytes of data that a remote member has acknowledged, and that nothing has written since. */
struct acked_write {
	uint64_t offset, len; /* from the data offset; `len` is 0 for none */
	uint64_t hash;
};

struct member {
	/* Set by member_open(), member_plan() and member_make(). */
	const struct member_ops *ops;
	void *backend_data;  /* private to the backend */
	unsigned caps;	     /* enum member_caps */
	char *base;	     /* NULL unless it has MEMBER_MAPPED, and for a planned file */
	struct member *link; /* the member itself if it is not mapped; else NULL */
	uint64_t bytes;	     /* what is mapped: the size, rounded down to `align` */
	uint64_t align;	     /* of a mapping: a page, or the device's */
	bool flush;	     /* cached stores need writing back: not on eADR or `page` */
	bool sync;	     /* stores need msync: `page` */
	bool emulated;	     /* a memmap= region */
	bool made;	     /* a new file, so all zeros */
	bool is_volatile;    /* it passes for persistent memory but is not; `caveat` says why */
	const char *caveat;  /* for people: what it cannot do that its kind suggests; or NULL */
	enum member_access access;
	enum pmraid_persistence persistence;
	int node;
	unsigned module_count;
	uint64_t modules[MAX_MODULES]; /* a number for each module it lies on */
	char *path;		       /* absolute, or a URI */

	/* Set by the volume that it joins. */
	const struct kernel *kernel;
	uint64_t data_offset;
	bool rows_share_pages; /* its chunks are smaller than a page, so no one lock covers that */
	unsigned slot;
	int home; /* the node whose threads are local to it, or -1 */
	uint8_t uuid[16];
	uint64_t sequence; /* of its newest superblock */
	struct fingerprints fingerprints;
	struct member_health health;
	bool spare;		   /* its superblock says so */
	bool released;		   /* member_release() has been called */
	atomic_bool deletion_told; /* in an event */
	struct member *next_departed;
	/* Of a remote member. */
	atomic_bool needs_full_copy; /* it may differ from the others where no log or map says so */
	struct acked_write acked_writes[LOG_CELLS]; /* each belongs to the row lock of its number */

	struct damage damage;
};

/* Whether the member is a file that is yet to be made. */
static inline bool member_is_planned(const struct member *member)
{
	return member->caps & MEMBER_MAPPED && !member->base;
}

/* Refuses a new member that would lose what it seems to keep. `flag` names the way to insist. */
static inline int member_check_durable(const struct member *member, const char *flag)
{
	if (!member->is_volatile)
		return 0;
	return refuse(-ENOTSUP, "%.512s is volatile: %s. To use it as it is, give %s", member->path,
		      member->caveat, flag);
}

static inline bool is_uri(const char *name)
{
	size_t len =
		strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");

	return len && !strncmp(name + len, "://", 3);
}

/* What makes two names the same member. A file yet to be made is its directory and a name. */
struct member_identity {
	dev_t device;
	ino_t inode;
	char leaf[256]; /* empty if it exists */
};

/*
 * The absolute path of the file or device that a user's name stands for, which need not exist; the
 * caller frees it. Drops trailing slashes, and resolves "namespace1.0", "dax1.0" and "/dev/pmem1".
 * A namespace on a DAX mount stands for a file with a fixed name at the top of that mount.
 * An NBD URI stays as it is.
 */
int member_resolve(const char *name, char **path);

/* Follows symbolic links. Two nodes of one device are the same; compare with memcmp(). */
int member_identify(const char *path, struct member_identity *identity);

#define DEFAULT_TIMEOUT_MS 5000

struct connect_opts {
	uint64_t timeout_ms;	   /* for the connection, and then for each request */
	const atomic_bool *cancel; /* connecting gives up once this is set; may be NULL */
};

/*
 * Opens what member_resolve() gave, with the backend that the name calls for. Only a remote member
 * needs `how`. Never blocks on a FIFO. A forked child inherits no lock, mapping or connection.
 *
 * Return: 0; -ENOENT, -ENXIO or -ENODEV if the member is not there or its server cannot be reached;
 * -ENODATA if it is too short; -EIO if it is unreadable; -EBUSY if it is locked; -EINVAL for a kind
 * of file that cannot be a member; -EACCES if access is refused or TLS fails; and for writing,
 * -EROFS or -ENOTSUP if it could not keep a write.
 */
int member_open(const char *path, enum member_access access, const struct connect_opts *how,
		struct member **member);

/* The capabilities of any member with such a name. A URI that no backend has gives none. */
unsigned member_caps_of(const char *name);

/* For messages: what to do about a member that does not answer, such as "check its NBD server". */
const char *member_remedy(const struct member *member);

/* The unit in which member_clear() works. */
uint64_t member_clear_unit(const struct member *member);

/*
 * Gives the writes of an earlier connection time to land, as they would otherwise land on top of
 * ours. Where none can be on its way it returns at once. `cancel` may be NULL.
 */
void member_await_late_writes(struct member *member, const atomic_bool *cancel);

enum drain_result {
	DRAIN_BUSY,  /* requests are still unanswered, and could yet change the member */
	DRAIN_DONE,  /* all were answered, and the connection is closed */
	DRAIN_UNSURE /* the connection ended first, or with writes in a cache of its own */
};

/* For a member that has been released. Waits up to `wait_ms` for it not to be busy. */
enum drain_result member_drain(struct member *member, uint64_t wait_ms);

/* Describes the file that member_make() would make, without making it. */
int member_plan(const char *path, uint64_t bytes, struct member **member);

/* Whether the file systems have room for all of the planned files, and for the holes of the rest.
 */
int member_check_space(struct member *const members[], size_t count);

/*
 * Makes a file that did not exist: fully allocated, durable with its directory entry, and open for
 * writing. It takes the owner and mode of `like`, or mode 0600 if that is NULL or a device. Leaves
 * nothing behind on failure.
 */
int member_make(const char *path, uint64_t bytes, const struct member *like,
		struct member **member);

/*
 * Fills a file's holes and, on XFS, copies the blocks that it shares with other files, so that no
 * later store runs out of space. Keeps the contents.
 */
int member_allocate(struct member *member);

/* Whether the file lacks space for some of its bytes, which none does after a writing open. */
bool member_is_sparse(const struct member *member);

/* As lseek() finds them, or the member's size. What is not a file is all data. */
uint64_t member_next_hole(const struct member *member, uint64_t offset);
uint64_t member_next_data(const struct member *member, uint64_t offset);

/* Removes a file that member_make() made. The member still needs closing. */
void member_unmake(struct member *member);

/* Takes NULL. In a forked child it frees memory and leaves the parent's lock alone. */
void member_close(struct member *member);

/* Lets go of the file and its lock, but leaves harmless zero pages where a reader may still be. */
void member_release(struct member *member);

/* Whether some other open member holds a lock on it: any lock, or an exclusive one. Takes none. */
bool member_is_held(const struct member *member, bool for_writing);

/* Whether the file shrank below its mapping or the device went away. */
bool member_has_vanished(const struct member *member);

/* Whether the file has shrunk, but by less than a page, so that no load from it faults. */
bool member_is_cut_in_last_page(const struct member *member);

/* Whether the file has no name left: it works, but is gone once it is closed. */
bool member_is_deleted(const struct member *member);

/* Clears poison from whole pages and maps them afresh. Their contents are then undefined. */
int member_clear(struct member *member, uint64_t offset, uint64_t len);

/* Asks the device, and adds the bad blocks that it knows of to `damage`. Sets no message. */
void member_read_health(struct member *member, struct member_health *health);

/* Lets other processes learn a token, from 1 to 2^60, for as long as the member is held. */
int member_advertise(struct member *member, uint64_t token);

/* The token that the member's holder advertises, or 0. A remote one's holder may be long gone. */
uint64_t member_find_token(const struct member *member);

/* Pushes fenced metadata past the memory controller's queues, where the platform can. */
void member_deep_flush(struct member *member, uint64_t offset, uint64_t len);

/* Fills the page tables, without dirtying a `page` member. */
void member_prefault(struct member *member);

/*
 * Maps a range over `addr` for a map, with MAP_SYNC where the member has it. All is aligned to
 * `align`. Sets no message, and is safe in a signal handler.
 */
int member_map_at(const struct member *member, void *addr, uint64_t offset, size_t len, bool write);

/* Paths that may be members: absolute, sorted, and no file twice. */
struct path_list {
	char **paths;
	size_t count;
};

/* The regular files and dax devices in a directory, or linked from it, of at least `min_bytes`. */
int member_list_directory(const char *directory, uint64_t min_bytes, struct path_list *list);

/* Every dax device, and the files of at least `min_bytes` on DAX mounts, a few directories deep. */
int member_list_system(uint64_t min_bytes, struct path_list *list);

void path_list_free(struct path_list *list);

#endif
