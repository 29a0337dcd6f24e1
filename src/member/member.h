/* SPDX-License-Identifier: BSD-3-Clause */
/* A member: one file, device or remote export of a volume, whichever backend has it. */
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
#include "format/reservation.h"
#include "format/state.h"
#include "member/damage.h"
#include "member/fingerprint.h"
#include "platform/namespace.h"

enum member_access {
	MEMBER_INSPECT, /* read-only, no lock */
	MEMBER_READ,	/* read-only, shared lock */
	MEMBER_WRITE	/* writable, exclusive lock */
};

/* What the layers above ask about a member, so that they need not know which backend has it. */
enum member_caps {
	/* The bytes are mapped at `base`. Otherwise only load.h and store.h reach them. */
	MEMBER_MAPPED = 1 << 0,
	/* Opening the member takes a lock, which keeps out other writers under any name. */
	MEMBER_LOCKED = 1 << 1,
	/* Each access is a round trip, so a few long ones beat many short ones. */
	MEMBER_SLOW = 1 << 2,
	/* A dead member may come back under the same name, with the bytes that it had. */
	MEMBER_RECONNECTS = 1 << 3,
	/* A failed read may work later, so it is no ground for giving the data up. */
	MEMBER_TRANSIENT_ERRORS = 1 << 4,
	/* member_flush() misses what an earlier writer left in the member's cache. */
	MEMBER_PARTIAL_FLUSH = 1 << 5,
	/* Its server keeps a reservation, and takes `takeover` and `tenure` in connect_opts. */
	MEMBER_RESERVED = 1 << 6
};

struct kernel;
struct member_ops;

struct member_health {
	uint64_t device_id; /* a hash of the modules' ids that outlasts a reboot; 0 if unknown */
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
	void *backend_data; /* private to the backend */
	unsigned caps;	    /* enum member_caps */
	char *base;	    /* NULL without MEMBER_MAPPED, and for a planned file */
	uint64_t bytes;	    /* the usable size: a multiple of `align` */
	uint64_t align;	    /* of a mapping: a page, or the device's */
	bool flush;	    /* cached stores need writing back: not on eADR or `page` */
	bool sync;	    /* stores need msync: `page` */
	bool emulated;	    /* a memmap= region */
	bool made;	    /* a new file, so all zeros */
	bool is_volatile;   /* passes for persistent memory but is not; `caveat` says why */
	const char *caveat; /* for people: a limit that its kind does not suggest; or NULL */
	enum member_access access;
	enum pmraid_persistence persistence;
	int node;
	unsigned module_count;
	uint64_t modules[MAX_MODULES]; /* a number for each memory module under the member */
	char *path;		       /* absolute, or a URI */
	dev_t device;		       /* with `inode`, as in struct member_identity; if mapped */
	ino_t inode;
	struct tenure tenure; /* with MEMBER_RESERVED: the one that it was opened in */

	/* Set by the volume that the member joins. */
	const struct kernel *kernel;
	uint64_t data_offset;
	uint64_t data_end;     /* 0 until it has a slot. What lies beyond counts as metadata. */
	bool rows_share_pages; /* chunks are smaller than a page, so no one lock covers a page */
	unsigned slot;
	int home; /* the NUMA node whose threads are local to the member, or -1 */
	uint8_t uuid[16];
	uint64_t sequence; /* of its newest superblock */
	struct fingerprints fingerprints;
	struct member_health health;
	bool spare;		   /* its superblock says that it is a spare */
	bool searched;		   /* a name= or uuid= led to it */
	bool released;		   /* member_release() has been called */
	atomic_bool deletion_told; /* an event has said that the file was deleted */
	struct member *next_departed;
	/* For a remote member only. */
	atomic_bool needs_full_copy; /* it may differ where no log or dirty map says so */
	struct acked_write acked_writes[LOG_CELLS]; /* entry N needs row lock N */

	struct damage damage;
};

/* Where the bytes end in which poison is listed for repair, and not just cleared. */
static inline uint64_t member_data_end(const struct member *member)
{
	return member->data_end ? member->data_end : member->bytes;
}

/* Whether the member is a file that is yet to be made. */
static inline bool member_is_planned(const struct member *member)
{
	return member->caps & MEMBER_MAPPED && !member->base;
}

/* Refuses a new member that only passes for persistent. `flag` names the way to insist. */
static inline int member_check_durable(const struct member *member, const char *flag)
{
	if (!member->is_volatile)
		return 0;
	return refuse(-ENOTSUP, "%.512s is volatile: %s. To use it as it is, give %s", member->path,
		      member->caveat, flag);
}

/* Equal for two names of one member. A file yet to be made is known by its directory and name. */
struct member_identity {
	dev_t device;
	ino_t inode;
	char leaf[256]; /* empty for a file that exists */
};

/*
 * The path of the member that a user's name stands for, which need not exist; the caller frees it.
 * A file's path is absolute, without trailing slashes. "namespace1.0", "dax1.0" and "/dev/pmem1"
 * are resolved, and a namespace on a DAX mount stands for a file with a fixed name at the top of
 * that mount. A URI stays as it is, or is refused if no backend has its scheme.
 */
int member_resolve(const char *name, char **path);

/* Follows symbolic links, and takes two nodes of one device for the same. Compare with memcmp(). */
int member_identify(const char *path, struct member_identity *identity);

/* Whether this is the open member's identity, whatever its path has come to lead to. */
bool member_is_at(const struct member *member, const struct member_identity *identity);

enum glance {
	GLANCE_UNSURE,
	GLANCE_MEMBER, /* a superblock starts there, though it may be damaged */
	GLANCE_OTHER   /* neither superblock does */
};

/* Says what is at a path, if that takes far less than member_open(). Sets no message. */
enum glance member_glance(const char *path);

#define DEFAULT_TIMEOUT_MS 5000

/* Turns 0 into the default. Return: 0, or -EINVAL for more than a day. */
int check_timeout(uint64_t *timeout_ms);

struct connect_opts {
	uint64_t timeout_ms;	   /* for the connection, and then for each request */
	const atomic_bool *cancel; /* connecting gives up once this is set; may be NULL */
	/* With MEMBER_RESERVED. */
	bool takeover;	      /* take the reservation, and end the other readers and writers */
	struct tenure tenure; /* of this handle's last connection, so that a takeover since shows */
	bool *superseded;     /* is set if that is why the open gives -ESTALE; may be NULL */
};

/*
 * Opens what member_resolve() gave, with the backend that the name calls for. Only a remote member
 * needs `how`. Never blocks on a FIFO. A forked child inherits no lock or mapping, and no
 * connection unless it was forked during the handshake.
 *
 * Return: 0; -ENOENT, -ENXIO or -ENODEV if the member is not there or its server cannot be reached;
 * -ENODATA if it is too short; -EIO if it is unreadable; -EBUSY if it is locked; -EINVAL for a kind
 * of file that cannot be a member; -EACCES if access is refused or TLS fails; and for writing,
 * -EROFS or -ENOTSUP if it could not keep a write, and -ESTALE if it is reserved for another.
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
 * Gives the writes of an earlier connection time to land, as they could otherwise land on top of
 * this one's. Returns at once if none can be on its way. `cancel` may be NULL.
 */
void member_await_late_writes(struct member *member, const atomic_bool *cancel);

enum drain_result {
	DRAIN_BUSY,  /* requests are still unanswered, and could yet change the member */
	DRAIN_DONE,  /* all were answered, and the connection is closed */
	DRAIN_UNSURE /* the connection ended first, or left writes in the server's cache */
};

/* Waits up to `wait_ms` for the answers to a released member's last requests. */
enum drain_result member_drain(struct member *member, uint64_t wait_ms);

/* Describes the file that member_make() would make, without making it. */
int member_plan(const char *path, uint64_t bytes, struct member **member);

/* Refuses if the file systems lack space for the planned files and the holes of the others. */
int member_check_space(struct member *const members[], size_t count);

/*
 * Makes a file that did not exist: fully allocated, durable with its directory entry, and open for
 * writing. The file takes the owner and mode of `like` if that is a file too, and else mode 0600.
 * Leaves nothing behind on failure.
 */
int member_make(const char *path, uint64_t bytes, const struct member *like,
		struct member **member);

/*
 * Fills a file's holes and, on XFS, copies the blocks that it shares with other files, so that no
 * later store runs out of space. Keeps the contents.
 */
int member_allocate(struct member *member);

/* Whether the file has holes. None has any after its volume is opened for writing. */
bool member_is_sparse(const struct member *member);

/* The next hole or data as lseek() finds it, or the member's size. Only files have holes. */
uint64_t member_next_hole(const struct member *member, uint64_t offset);
uint64_t member_next_data(const struct member *member, uint64_t offset);

/* Removes a file that member_make() made. The member still needs closing. */
void member_unmake(struct member *member);

/* Accepts NULL. In a forked child it frees memory, and leaves the parent's lock alone. */
void member_close(struct member *member);

/*
 * Lets go of the file and its lock, or of an idle connection, so that others can open the member. A
 * thread that is still reading the mapping finds harmless zero pages.
 */
void member_release(struct member *member);

/* Whether another handle has the member locked: in any way, or for writing. Takes no lock. */
bool member_is_held(const struct member *member, bool for_writing);

/* Whether the file shrank below its mapping or the device went away. */
bool member_has_vanished(const struct member *member);

/* Whether the file has shrunk, but by less than a page, so that no load from it faults. */
bool member_is_cut_in_last_page(const struct member *member);

/* Whether the file has no name left, so that it works now but is gone once it is closed. */
bool member_is_deleted(const struct member *member);

/* Whether its server has found it cut short or overwritten since its last epoch. */
bool member_was_lost(const struct member *member);

/* Clears poison from whole units of member_clear_unit(). Their contents are then undefined. */
int member_clear(struct member *member, uint64_t offset, uint64_t len);

/* Reads the device's health, and adds the bad blocks that it lists to `damage`. Sets no message. */
void member_read_health(struct member *member, struct member_health *health);

/* Lets other processes learn a token, from 1 to 2^60, for as long as the member is open. */
int member_advertise(struct member *member, uint64_t token);

/* The token that the member's user advertises, or 0. A remote member may keep a dead process's. */
uint64_t member_find_token(const struct member *member);

/* Pushes fenced metadata past the memory controller's queues, where the platform can. */
void member_deep_flush(struct member *member, uint64_t offset, uint64_t len);

/* Fills the page tables, without dirtying a `page` member. */
void member_prefault(struct member *member);

/*
 * Maps a range of the member over `addr`, with MAP_SYNC where the member has it. `addr`, `offset`
 * and `len` are multiples of `align`. Sets no message, and is safe in a signal handler.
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
