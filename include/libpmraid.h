/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * libpmraid: software RAID for persistent memory.
 *
 * A volume is one range of bytes, kept on up to 64 members: devdax devices, files, or in a mirror,
 * NBD exports and RDMA targets. Each member has a slot, numbered from 0. A zone is a part of the
 * range with members of its own, and a group is those of a zone that protect one another. In a
 * mask, bit n stands for slot n, or NUMA node n.
 *
 * Calls return 0 or -errno, and pmraid_errormsg() says why. Any number of threads may share a
 * handle. A forked child's copy of a handle gives -EBADF and holds no lock, and the child inherits
 * no map.
 *
 * No call is a cancellation point: pthread_cancel() takes effect after it has returned, so a loop
 * of calls needs pthread_testcancel(). No call may be made with asynchronous cancellation enabled,
 * or from a signal handler, except pmraid_handle_sigbus(). The library relies on SIGBUS, and
 * unblocks it in threads that read or write: see pmraid_handle_sigbus().
 *
 * The library may be loaded with dlopen(), and then stays loaded. A shared object that contains the
 * static library must be linked with `-z nodelete`, which `pkg-config --static` gives.
 *
 * A struct that starts with `sz` may grow: set it to sizeof the struct, never 0. A shorter one is
 * read as if zero-filled, and a longer one is accepted if its tail is zero. Zero fields and NULL
 * options mean the default. Unknown flags give -EINVAL.
 *
 * A "crash" is a power cut or a killed process. A "word" is 8 aligned bytes of the volume; at the
 * ragged ends of a write, one byte.
 */
/* The man pages are made from these comments; doc/man/api.awk says how to write them. */
#ifndef LIBPMRAID_H
#define LIBPMRAID_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmraid;

/* This header's version; pmraid_version() gives the library's. That of 0.1 lacks these. */
#define PMRAID_VERSION "0.2.0"
#define PMRAID_VERSION_MAJOR 0
#define PMRAID_VERSION_MINOR 2
#define PMRAID_VERSION_PATCH 0

/* A number that rises with the version. */
#define PMRAID_VERSION_OF(x, y, z) (1000000 * (x) + 1000 * (y) + (z))
/* This header's, as in `#if PMRAID_VERSION_NUMBER >= PMRAID_VERSION_OF(0, 2, 0)`. */
#define PMRAID_VERSION_NUMBER 2000

#define PMRAID_MAX_MEMBERS 64
#define PMRAID_NO_SLOT (~0U)

/* Buffer sizes, with the terminating NUL. */
#define PMRAID_NAME_BYTES 64
#define PMRAID_UUID_BYTES 37
#define PMRAID_PATH_BYTES 4096
#define PMRAID_MESSAGE_BYTES 1024 /* of a message for people */

enum pmraid_level { /* 0 is invalid: nobody gets RAID 0 by forgetting */
	PMRAID_LEVEL_0 = 1,
	PMRAID_LEVEL_LINEAR,
	PMRAID_LEVEL_1,
	PMRAID_LEVEL_4,
	PMRAID_LEVEL_5,
	PMRAID_LEVEL_6,
	PMRAID_LEVEL_10
};

enum pmraid_placement {
	PMRAID_PLACE_AS_GIVEN,	  /* slots follow the order given */
	PMRAID_PLACE_PER_NODE,	  /* one zone for each NUMA node */
	PMRAID_PLACE_ACROSS_NODES /* neighbouring slots lie on different nodes */
};

/* Overwrite members that hold data, and take those that only pass for persistent memory. */
#define PMRAID_CREATE_FORCE (1U << 0)
/* Check everything and change nothing. The handle only describes what would be made. */
#define PMRAID_CREATE_DRY_RUN (1U << 1)
/* Keep a checksum of every block, and verify every read. Not on levels 0 and linear. */
#define PMRAID_CREATE_CHECKSUMS (1U << 2)
/* A member may be NULL, which leaves its slot empty for pmraid_replace() to fill. */
#define PMRAID_CREATE_DEGRADED (1U << 3)

#define PMRAID_OPEN_READONLY (1U << 4)
/* Go on without members that should be there. They are recorded as failed at the first write. */
#define PMRAID_OPEN_DEGRADED (1U << 5)
/* Fill the page tables now, so that no read or write pays for a page fault. */
#define PMRAID_OPEN_PREFAULT (1U << 6)
/*
 * Start no service thread: no tool can reach the handle, and repairs run only in pmraid_wait().
 * Nor is anything done each second. A member or spare that is deleted or overwritten may then go
 * unnoticed until a read of it, a repair call or the close. No heartbeat is written, so after a
 * crash, a copy of a member that was taken while this handle was writing passes for the member.
 * pmraid_create() zeroes the members one after another.
 */
#define PMRAID_OPEN_NO_THREAD (1U << 7)
/* Leave SIGBUS to the program, whose handler should call pmraid_handle_sigbus(). */
#define PMRAID_OPEN_NO_SIGBUS_HANDLER (1U << 8)
/*
 * Only describe the volume, whoever holds it and however many members are lost, though not if they
 * have diverged. The handle takes no lock and changes nothing; reads, writes and maps give -EBADF.
 * Where a writing handle can be reached, as for PMRAID_OPEN_CONTROL, the answers are that one's.
 */
#define PMRAID_OPEN_INSPECT (1U << 9)
/*
 * If another handle is writing to the volume, reach that one instead of failing with -EBUSY. The
 * handle then describes and repairs the volume and gets its events; reads, writes and maps give
 * -EBADF. The other's process must be of the same user, unless the caller is root.
 */
#define PMRAID_OPEN_CONTROL (1U << 10)
/*
 * Open despite -ENOTRECOVERABLE. Recent writes may be lost or inconsistent: scrub afterwards. An
 * old copy of a member, whose heartbeat lags, is used only if the volume cannot do without it.
 */
#define PMRAID_OPEN_ACCEPT_LOSS (1U << 11)
/* With READONLY: open however many members are absent or cut short. What they held gives -EIO. */
#define PMRAID_OPEN_SALVAGE (1U << 12)

/* After a crash the whole write, or batch, is old or new. It does not isolate readers. */
#define PMRAID_WRITE_ATOMIC (1U << 16)
/* The old contents are not needed: faster on parity, but a crash leaves the range unspecified. */
#define PMRAID_WRITE_FRESH (1U << 17)
/* After a crash each extent is all old or all new, whatever became of the others. Any count. */
#define PMRAID_WRITE_ATOMIC_EACH (1U << 18)

/* Allow stores: on levels 0, linear, 1 and 10, without checksums. */
#define PMRAID_MAP_WRITE (1U << 20)

/* Wipe a file or device even if it is not a member of a volume. */
#define PMRAID_WIPE_FORCE (1U << 22)

/*
 * Take a file or device for a slot or a spare even if it holds other data, or only passes for
 * persistent memory.
 */
#define PMRAID_JOIN_FORCE (1U << 23)

/* Rewrite what a scrub finds wrong. */
#define PMRAID_SCRUB_REPAIR (1U << 24)

/* Give the volume a new UUID, so that it can live beside the volume that it was copied from. */
#define PMRAID_RENAME_NEW_UUID (1U << 26)

/* Give a backup zeros for the bytes that cannot be read, where it would otherwise fail. */
#define PMRAID_BACKUP_SKIP_LOST (1U << 28)

/*
 * The operator has switched DDIO off for the adapter, so that its writes go to the memory
 * controller and not to the CPU's cache. That allows the appliance method without eADR. The library
 * cannot check it.
 */
#define PMRAID_TARGET_DDIO_OFF (1U << 30)

/* Called now and then during long work, on the caller's thread, with cancellation disabled. */
typedef void pmraid_progress_fn(void *arg, uint64_t done_bytes, uint64_t total_bytes);

struct pmraid_create_opts {
	size_t sz;
	uint64_t flags; /* PMRAID_CREATE_*, PMRAID_OPEN_PREFAULT, PMRAID_OPEN_NO_THREAD and
			   PMRAID_OPEN_NO_SIGBUS_HANDLER */
	enum pmraid_level level;
	enum pmraid_placement placement;
	uint64_t chunk_bytes;  /* a power of two, 4 KiB to 1 GiB; levels 1 and linear have none */
	uint64_t member_bytes; /* of files to be made; at least 32 MiB */
	const char *name;      /* UTF-8 without control characters, at most 63 bytes */
	pmraid_progress_fn *progress;
	void *progress_arg;
	uint64_t timeout_ms; /* as in struct pmraid_open_opts */
	uint64_t page_bytes; /* for page strips: a power of two, 512 bytes to 64 KiB */
	/* Use at most this much of each member, so that a slightly smaller replacement fits. */
	uint64_t limit_bytes;
};

/*
 * Is given the absolute path or the URI of a member that is to join, before that is made or opened.
 * Return NULL to allow it, or a constant phrase that says why not and what to do. It runs on the
 * thread of the call or on the service thread, and must not use the handle.
 */
typedef const char *pmraid_veto_fn(void *arg, const char *member);

struct pmraid_open_opts {
	size_t sz;
	uint64_t flags; /* PMRAID_OPEN_* */
	/*
	 * If the members have diverged: one of those whose writes are to be kept. A writing open
	 * records the others as failed, for good; a read-only one just shows that side. If they
	 * have not diverged, or the choice has been made, it has no effect.
	 */
	const char *winner;
	/*
	 * A remote member is failed, or at open taken to be absent, once its server has left a
	 * request unanswered for this long. The default is 5,000, and the most is a day.
	 */
	uint64_t timeout_ms;
	/*
	 * For a program that offers the volume as storage, so that no member is put on the volume
	 * itself. A replace, re-add, attach, grow or new spare that it refuses gives -EINVAL, also
	 * through another handle: only the writer's counts. It is not asked about the members that
	 * the open is given.
	 */
	pmraid_veto_fn *veto;
	void *veto_arg;
};

/* One extent of a batch: `len` bytes from `buf` go to `offset` in the volume. */
struct pmraid_iov {
	uint64_t offset;
	const void *buf;
	size_t len;
};

/* One extent of a batch of reads: `len` bytes at `offset` in the volume go to `buf`. */
struct pmraid_read_iov {
	uint64_t offset;
	void *buf;
	size_t len;
};

/* A run of the volume's bytes, and where it lies. */
struct pmraid_extent {
	size_t sz;
	uint64_t offset, len;
	uint64_t node_mask; /* nodes that hold a copy */
	unsigned slot;
	int node; /* -1: unknown */
};

/** DOC: the version, and why a call failed */

/**
 * pmraid_version() - the library's version
 *
 * Return: a constant string, such as "0.2.0".
 */
const char *pmraid_version(void);

/**
 * pmraid_errormsg() - this thread's last failure: which member, why, and what to do
 *
 * Return: a string of the library's, never NULL. The thread's next failure overwrites it, and it
 * ends with the thread.
 */
const char *pmraid_errormsg(void);

/** DOC: make a volume */

/**
 * pmraid_create() - make a volume that reads as zeros, and open it for writing
 * @vol: gets the handle, for pmraid_close()
 * @members: devdax devices, namespaces or files. Files that do not exist are made, mode 0600.
 * @opts: must give the level
 *
 * On levels 1 and 10 a member may be remote: an nbd://, nbds://, nbd+unix:// or nbds+unix:// URI,
 * or rdma://ADDRESS:PORT?key-file=FILE for a target: see pmraid_target_open().
 *
 * On levels 4, 5 and 6, `page_bytes` chooses page strips in place of md's layout. Each aligned page
 * of that size is cut into one fragment for each data member, so writing it reads nothing, and is
 * atomic. A fragment is padded to a multiple of 64 bytes, and must fit a chunk. The padding costs
 * capacity, which PMRAID_CREATE_DRY_RUN shows. Such a volume cannot be mapped.
 *
 * With PMRAID_CREATE_CHECKSUMS, each member keeps a checksum of each of its 4 KiB blocks, or
 * fragments. A read that finds one wrong returns the bytes from the other members, and a writing
 * handle repairs it. With no good copy the read gives -EIO, until that range is written again.
 * Loads through a map are not verified.
 *
 * With PMRAID_CREATE_DEGRADED, a NULL in @members leaves that slot empty, if the level can do
 * without it. The slot counts as failed, so the volume opens without PMRAID_OPEN_DEGRADED, and
 * pmraid_replace() or a spare fills it. Per-node placement puts it on the node of the member before
 * it, or else of the first; across-nodes placement refuses it.
 *
 * With `limit_bytes`, at least 32 MiB, the metadata and the data end within that many bytes of each
 * member, so a replacement of that size fits. The rest of the member is zeroed too.
 *
 * Each member is allocated and zeroed by a thread of its own, on the member's NUMA node. With
 * PMRAID_OPEN_NO_THREAD, or if no thread can be had, the calling thread does that. Only the calling
 * thread calls `progress`.
 *
 * Crash: the members hold no volume, or an incomplete one that does not open whole.
 *
 * Return: 0; -EINVAL, -EEXIST (a member holds data), -EBUSY or -ENOSPC, with nothing changed;
 * -ENOTSUP if a member only passes for persistent memory, such as an unarmed NVDIMM;
 * for a remote member, -ENXIO if it cannot be reached, -EACCES if TLS or the key fails, -EROFS if
 * it is read-only, -ESTALE if it is reserved for another initiator, or -ENOTSUP if it cannot make a
 * write durable, or this host or library cannot reach its kind.
 */
int pmraid_create(struct pmraid **vol, const char *const members[], size_t count,
		  const struct pmraid_create_opts *opts);

/** DOC: open and close a volume */

/**
 * pmraid_open() - open a volume; a writing open recovers it after a crash
 * @vol: gets the handle
 * @members: in any order. One entry may instead be a directory, "name=NAME" or "uuid=UUID".
 * @opts: NULL to open a whole volume for writing
 *
 * A volume has one writing handle, or any number of reading ones. An NBD export has no lock to
 * ensure that: a second writer on it is detected, and not prevented. A writing handle keeps trying
 * the URIs of members that have failed, and brings each up to date when it answers.
 *
 * A writing open reserves space for members that have holes, or share blocks with a copy. Reading
 * them needs none.
 *
 * A member that is overwritten or cut short while the volume is open is failed, with an event. A
 * read checks one word of the member's metadata. All of its superblocks are checked after a fault,
 * before a scrub or a change of members, and each second by a writing handle's service thread. That
 * thread also drops spares that have gone, and writes a heartbeat on each member while the volume
 * is being written. After a crash, a copy whose heartbeat lags by over 2 seconds is an old copy.
 *
 * Return: 0; -ENOENT if no member is found; -ENXIO if one is absent or an old copy, without
 * PMRAID_OPEN_DEGRADED; otherwise -EIO if more are lost than the level tolerates; -EBUSY; -ENOSPC;
 * -EUCLEAN for a read-only open of a volume that needs recovery; -ENOTUNIQ for diverged or
 * duplicated members; -EINVAL for a member of another volume; -ENOTSUP for a newer format;
 * -ENOTRECOVERABLE if an unsafe shutdown, or poison in the logs, hit more members than the level
 * tolerates, or if the volume cannot do without a member whose heartbeat lags; for a remote member
 * that answers, the errors of pmraid_create().
 */
int pmraid_open(struct pmraid **vol, const char *const members[], size_t count,
		const struct pmraid_open_opts *opts);

/**
 * pmraid_match() - check whether names lead to the volume that a handle has open
 * @members: as for pmraid_open()
 *
 * It is for a program whose parts each ask for a volume by name, and must share its one writing
 * handle. The names match if they lead to at least one of the handle's working members, under any
 * path, and to no member of a clone or of another volume. They may also lead to nothing, to other
 * files, to spares, and to members that have failed or been replaced.
 *
 * A UUID or a path is not enough: a clone does not match, nor does a volume that has taken this
 * one's paths or was copied over its members. Such a member is failed, as a read of it would do.
 *
 * It takes no lock on a member. It costs a few stat() calls for each of the handle's own, and opens
 * only the other files. "name=" and "uuid=" search again only if that is not how the members were
 * found, or they have moved. A remote member is known by its URI as written, and no server is
 * asked.
 *
 * Return: 0 if they match; -ENOENT if they lead to none of the handle's working members. Names that
 * lead to some give -EINVAL if they also lead to another volume, and -ENOTUNIQ if to a member that
 * has diverged, or to a copy in the place of a working member. A bad name fails as in
 * pmraid_open().
 */
int pmraid_match(struct pmraid *vol, const char *const members[], size_t count);

/**
 * pmraid_close() - unmap the volume's maps and free the handle, even on failure
 * @vol: may be NULL. No other call may be using it.
 *
 * Return: 0; -EIO or -ENOSPC if the volume could not be marked clean, so that the next open
 * recovers it.
 */
int pmraid_close(struct pmraid *vol);

/**
 * pmraid_size() - the volume's capacity
 *
 * It rises when the volume grows, and never falls.
 *
 * Return: a number of bytes; 0 if @vol is NULL.
 */
uint64_t pmraid_size(const struct pmraid *vol);

/** DOC: read and write a volume */

/**
 * pmraid_read() - copy bytes out of the volume
 *
 * Any offset, length and alignment; no short transfers.
 * Threads: a read that races a write sees each word old or new.
 *
 * Return: 0; -ERANGE past the volume's end; -EIO if some of the bytes cannot be recovered;
 * -ENOSPC while an atomic write waits for space: see pmraid_write().
 */
int pmraid_read(struct pmraid *vol, void *buf, size_t len, uint64_t offset);

/**
 * pmraid_readv() - pmraid_read() for a batch
 * @count: any number; 0 reads nothing, and @iov may then be NULL
 *
 * The extents' cache misses overlap, and so do their round trips to a remote member, so a batch is
 * faster than its extents one by one. Time grows in line with @count, and memory does not grow.
 *
 * Every extent is checked before any is read, so a batch that is refused changes no buffer, and
 * pmraid_errormsg() gives the index of the first bad extent. An empty extent reads nothing and may
 * have a NULL buffer, but its offset must be in the volume.
 *
 * Extents may overlap in the volume. Their buffers must not overlap each other or @iov. That is not
 * checked, and what buffers share is left with unspecified bytes.
 *
 * The call stops at the first extent in @iov that cannot be recovered, and pmraid_errormsg() gives
 * the offset that failed. The extents before it have been read in full. Its buffer, and those after
 * it, hold unspecified bytes. No buffer changes after the call has returned.
 *
 * Threads: as for pmraid_read(). A batch is not a snapshot: its extents are read in any order.
 *
 * Return: as for pmraid_read(); -EINVAL for a NULL buffer.
 */
int pmraid_readv(struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count);

/**
 * pmraid_write() - store bytes and make them durable
 * @buf: any alignment; not kept after the call
 * @flags: PMRAID_WRITE_*
 *
 * If a member's file system is full, the range may be partly written; try again once there is
 * space. An atomic write that had begun is then finished by the next read or write, and until it
 * can be, those give -ENOSPC. A member whose msync fails is failed, even if that was for want of
 * space.
 *
 * With page strips, an atomic write of one aligned page costs no more than a plain one.
 *
 * Crash: each word is old or new, and nothing outside the range changes. With page strips, each
 * aligned page that lies wholly in the range is all old or all new, unless the write is FRESH.
 * Threads: safe; the caller orders overlapping writes. A call uses up to 64 KiB of stack. A
 * thread's first write to level 4, 5 or 6, or with checksums, allocates 204 KiB of scratch, which
 * is freed when the thread ends. A buffer in a writable map of a mirror, or in a map of parity, is
 * first copied to another 256 KiB of the kind.
 *
 * Return: 0; -ERANGE past the volume's end, -EROFS on a read-only handle, -E2BIG for an atomic
 * write above the limits that pmraid_get_info() gives, or -ENOMEM for the scratch, each with
 * nothing written; -EIO if too many members are lost; -ENOSPC.
 */
int pmraid_write(struct pmraid *vol, const void *buf, size_t len, uint64_t offset, unsigned flags);

/**
 * pmraid_writev() - pmraid_write() for a batch
 * @count: any number; 0 writes nothing, and @iov may then be NULL
 *
 * The extents share their fences, which makes a batch faster than its extents one by one. An extent
 * that starts where the one before it in @iov ends is joined to that one, wherever its buffer is.
 * On levels 4, 5 and 6, extents in one row that are not joined still take two fences each.
 *
 * Every extent is checked before any is written, so a batch that is refused writes nothing, and
 * pmraid_errormsg() says which is bad. Extents at most 128 apart in @iov that overlap are refused.
 * If two that are further apart overlap, the later one's bytes are left. An empty extent writes
 * nothing, but its offset must be in the volume. A buffer in a map of this volume must not show
 * bytes that the batch writes: they may be read before or after they change.
 *
 * PMRAID_WRITE_ATOMIC_EACH takes any number of extents, each as long as an atomic write may be.
 * PMRAID_WRITE_ATOMIC promises more, so with both flags its limits apply.
 *
 * Crash: the extents land in any order. So they do if the call fails with -EIO or -ENOSPC.
 *
 * Return: as for pmraid_write(); -EINVAL for an overlap or a NULL buffer.
 */
int pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count, unsigned flags);

/**
 * pmraid_zero() - pmraid_write() of zeros
 *
 * Return: as for pmraid_write().
 */
int pmraid_zero(struct pmraid *vol, size_t len, uint64_t offset, unsigned flags);

/** DOC: map a volume into memory */

/**
 * pmraid_map() - one contiguous range for plain loads and stores
 * @addr: gets the address of the byte at @offset
 * @flags: PMRAID_MAP_*
 *
 * Any offset and length. Levels 0, linear, 1 and 10 can be mapped for stores, unless they have
 * checksums. Levels 4, 5 and 6 can be mapped read-only, unless they have page strips. Every map
 * follows pmraid_write(). Loads are not checked as reads are: an overwritten member's bytes show
 * until that member is failed.
 *
 * A read-only map outlives each loss that the level tolerates. A mirror's moves to another copy. On
 * parity a load computes the bytes into DRAM, of which a handle uses at most 64 MiB; a system call
 * that is given such an address may fail with EFAULT. Bytes that have no local copy and cannot be
 * computed are the caller's SIGBUS, with an address in the map. So is a page for which no copy has
 * space on its file system, unless the handle is read-only.
 *
 * A writable map of a mirror shows one copy, its primary: the one nearest the caller's NUMA node,
 * unless the range has one from another map. Losing any other copy goes unnoticed. If the primary
 * is lost, or has poison under the map, the map is revoked: stores that were not persisted may be
 * gone, all of the map gives SIGBUS, and the calls that persist give -EIO. Unmap it; a new map has
 * all that was persisted. On any level, a writable map is also revoked when an atomic write that
 * had to wait for space is finished under it.
 *
 * pmraid_replace() gives -EBUSY for a member that a writable map shows; on levels 0 and linear, for
 * any member. A forked child does not inherit a map, and gets SIGSEGV there.
 *
 * Threads: this call unblocks SIGBUS in its thread. Any other that uses the map must not block it.
 * Mending a map takes up to 32 KiB of the faulting thread's stack, or of its sigaltstack() if set.
 * A signal handler that may have interrupted this library must not load from a map of parity, and
 * one that may have interrupted malloc() from any map: clearing poison can allocate.
 *
 * Return: 0; -ENOTSUP if the volume cannot be mapped so, if only remote copies are left, or if the
 * chunk is below a member's alignment; -ENOMEM if the process has too few mappings left; -EBUSY for
 * a writable map of a member that is being replaced, or during a backup; on parity, -EMFILE or
 * -EFBIG if a limit of the process leaves no room for that DRAM; -ERANGE; -EROFS; -ENOSPC; -EIO.
 */
int pmraid_map(struct pmraid *vol, void **addr, size_t len, uint64_t offset, unsigned flags);

/**
 * pmraid_unmap() - end the map that pmraid_map() returned as @addr
 *
 * It first drains the calling thread's flushes on a mirror. A writable map of a mirror leaves its
 * range to a resync, which gives the other copies the stores that were never persisted. That runs
 * in the background, as a rebuild does: see pmraid_wait().
 *
 * Return: 0; -EINVAL for any other address; or the drain's error, with the map gone all the same.
 */
int pmraid_unmap(struct pmraid *vol, void *addr);

/** DOC: make stores to a map durable */

/**
 * pmraid_persist() - make stores to a range of a map durable, on every copy
 *
 * It is pmraid_flush() and then pmraid_drain(), so it also finishes the thread's earlier flushes.
 * Like them it works in whole cache lines. A read-only map has nothing to persist.
 *
 * Crash: a word that was stored and not persisted is old or new. On a mirror it may change
 * between the two, if the primary is lost or comes back before the resync has ended.
 * Threads: safe, also for one cache line.
 *
 * Return: 0; -EINVAL if the range is not within one map; -EIO if the map is revoked, or a member
 * that it needs has failed; -ENOSPC.
 */
int pmraid_persist(struct pmraid *vol, const void *addr, size_t len);

/**
 * pmraid_flush() - start making stores to a range of a map durable
 *
 * They are durable once the same thread has called pmraid_drain(). On a mirror, up to 64 flushes
 * share their fences, and a thread's first flush allocates 4 KiB to list them.
 *
 * Return: as for pmraid_persist().
 */
int pmraid_flush(struct pmraid *vol, const void *addr, size_t len);

/**
 * pmraid_drain() - wait until this thread's flushes to the volume's maps are durable
 *
 * After an error the flushes are forgotten, and must be made again.
 *
 * Return: as for pmraid_persist(); -EINVAL if another thread has unmapped one of the ranges of a
 * mirror. The resync then makes that range durable, unless the primary is lost first.
 */
int pmraid_drain(struct pmraid *vol);

/**
 * pmraid_copy() - memcpy() into a map and pmraid_persist(), in one pass
 * @addr: in a writable map
 * @src: any alignment; must not overlap the destination
 *
 * It is faster than those two, since it never loads the old bytes. A source in a writable map of a
 * mirror, or in a map of parity, is first copied aside, as for pmraid_write().
 *
 * Crash: each word is old or new, as for stores that were not persisted.
 *
 * Return: as for pmraid_persist(); -EACCES for a read-only map; -EINVAL for an overlap or a NULL
 * source; -ENOMEM.
 */
int pmraid_copy(struct pmraid *vol, void *addr, const void *src, size_t len);

/** DOC: find the NUMA node that holds a byte */

/**
 * pmraid_locate() - the longest run from @offset on one member
 *
 * The member is the one that a read from this thread would use. For bytes that a degraded parity
 * group computes, it is the slot that should hold them, with node -1 and an empty node mask. With
 * page strips, a run is at most one fragment of a page.
 *
 * Return: 0; -ERANGE past the volume's end.
 */
int pmraid_locate(struct pmraid *vol, uint64_t offset, struct pmraid_extent *extent);

/**
 * pmraid_next_local() - the first run at or after @offset with a copy on @node
 * @node: as in struct pmraid_member_info; -1 finds the members whose node is unknown
 *
 * The extent's slot is that of the copy on @node.
 *
 * Return: 0; -ENOENT when there is no more.
 */
int pmraid_next_local(struct pmraid *vol, int node, uint64_t offset, struct pmraid_extent *extent);

/**
 * pmraid_bind_thread() - run the calling thread on the CPUs nearest to a byte
 *
 * Those are the CPUs of the nearest node that has any that the process may use: its cpuset, and its
 * affinity when it started. If the byte's node is unknown, the thread stays as it is.
 *
 * Return: 0; -ERANGE past the volume's end.
 */
int pmraid_bind_thread(struct pmraid *vol, uint64_t offset);

/**
 * DOC: share SIGBUS with the library
 *
 * Poison, or a member that has gone, raises SIGBUS. Unless given PMRAID_OPEN_NO_SIGBUS_HANDLER,
 * each open or create puts the library's handler in front of the program's, as do pmraid_examine(),
 * pmraid_wipe() and pmraid_survey_take(). The program's gets the signals that are not the
 * library's, with its own flags and mask, and may chain to the handler that it replaced. The
 * library goes in front of at most 16 different handlers in the life of a process.
 *
 * A handler that is set later displaces the library's until the next open, and each open handle
 * gets PMRAID_EVENT_HANDLER_DISPLACED. Unless that handler first calls pmraid_handle_sigbus(), or
 * chains with its three arguments, a lost member is then the program's crash.
 *
 * Linux kills a process if a thread faults while it blocks SIGBUS. So a thread's first read, write
 * or pmraid_persist() unblocks SIGBUS, with one system call, and leaves it so. So does every
 * pmraid_map(). Other calls that touch members unblock it only until they return.
 *
 * Later reads and writes make no system call, and cannot tell if the thread has blocked SIGBUS
 * again, whether by pthread_sigmask() or by switching context. Such a thread must leave SIGBUS out
 * of its mask, or call pmraid_get_info() once it has blocked it: its next read or write then counts
 * as its first. A thread that only uses a map must leave SIGBUS unblocked itself.
 *
 * An early warning of poison on a member (BUS_MCEERR_AO) is the library's too. A writing handle
 * repairs the block in its service thread, or in pmraid_wait().
 */

/**
 * pmraid_handle_sigbus() - offer a SIGBUS to the library, from the program's own handler
 * @siginfo: the handler's siginfo_t
 * @context: the handler's third argument
 *
 * Does not return if the fault hit a member inside a library call: that call carries on. For poison
 * under a map with no other copy, it changes si_addr to the map's address if that was a member's.
 *
 * Return: 1 if the fault is mended and the handler should return; 0 if it is the program's.
 */
int pmraid_handle_sigbus(void *siginfo, void *context);

enum pmraid_state {
	PMRAID_STATE_HEALTHY = 1,
	PMRAID_STATE_DEGRADED, /* a member is out or deleted, or pmraid_next_lost() has a range */
	PMRAID_STATE_REBUILDING,
	PMRAID_STATE_FAILED /* too many members are lost for the level, or one was taken over */
};

enum pmraid_member_state {
	PMRAID_MEMBER_ACTIVE = 1,
	PMRAID_MEMBER_MISSING,	  /* should be active, but was not found */
	PMRAID_MEMBER_STALE,	  /* should be active, but what was found is an old copy */
	PMRAID_MEMBER_FAILED,	  /* recorded as failed */
	PMRAID_MEMBER_REBUILDING, /* being filled; not yet read from */
	PMRAID_MEMBER_SPARE
};

enum pmraid_persistence {
	PMRAID_PERSISTENCE_UNKNOWN,  /* the member is not there to ask */
	PMRAID_PERSISTENCE_DAX,	     /* devdax, or a file on a DAX mount */
	PMRAID_PERSISTENCE_VOLATILE, /* tmpfs, or memory that its `caveat` explains */
	PMRAID_PERSISTENCE_PAGE,     /* any other file: msync */
	PMRAID_PERSISTENCE_REMOTE
};

struct pmraid_info {
	size_t sz;
	enum pmraid_level level;
	enum pmraid_placement placement;
	enum pmraid_state state;
	unsigned member_count, zone_count;
	unsigned tolerates;	 /* how many members, whichever they are, a whole volume may lose */
	unsigned tolerates_now;	 /* how many more this one may lose */
	unsigned in_use;	 /* non-zero if another handle holds the volume */
	unsigned needs_recovery; /* non-zero if its last writer crashed (inspection only) */
	unsigned atomic_max_extents; /* in one atomic write */
	uint64_t atomic_max_bytes;   /* in one atomic write */
	uint64_t size_bytes;
	uint64_t chunk_bytes; /* 0 on levels 1 and linear */
	uint64_t epoch;	      /* the membership counter */
	uint64_t created;     /* seconds since 1970 */
	char kernel[16];      /* the instruction set in use, such as "avx2" */
	char uuid[PMRAID_UUID_BYTES];
	char name[PMRAID_NAME_BYTES];
	/* What the open of this handle had to do. */
	unsigned recovered;	    /* non-zero if the last writer had crashed */
	unsigned recovered_records; /* log records whose rows were made consistent */
	unsigned recovered_batches; /* atomic writes that were finished */
	uint64_t recovery_ns;	    /* not counting the mapping of the members */
	uint64_t dropped_slots;	    /* mask of the members that it recorded as failed */

	uint64_t lost_bytes; /* with no copy left: see pmraid_next_lost() */
	unsigned spare_count;
	unsigned live; /* non-zero if this comes from the other handle, not from the superblocks */
	/*
	 * Of the bytes that members move for a thread that works all over one zone from the best
	 * node for it, the percentage that is local. -1 if a member's node is unknown.
	 */
	int local_read_percent, local_write_percent;
	uint64_t page_bytes;	 /* of its page strips; 0 if it has none */
	uint64_t checksum_bytes; /* of its largest checksum table; 0 if it has none */

	/* Of a mirror: what is mapped for stores, or was and is not yet resynced. */
	uint64_t mapped_bytes;
	uint64_t resync_bytes; /* of those, what the resync has yet to do */

	/* The last scrub of a writing handle that ran to its end with every member in. */
	uint64_t scrubbed;		 /* seconds since 1970; 0 for never */
	uint64_t scrub_mismatched_bytes; /* that it found */
	uint64_t unrepaired_bytes;	 /* that it left wrong; or a later one, if that is more */

	/*
	 * The `epoch` that the open found; 0 after a create. If a read-only handle had the same,
	 * nothing has been written in between.
	 */
	uint64_t opened_epoch;

	uint64_t superseded; /* non-zero if the handle has stopped: see pmraid_takeover() */
};

struct pmraid_zone_info {
	size_t sz;
	uint64_t offset, size_bytes;
	uint64_t row_bytes; /* data in one parity row, the best size for a fresh write; else 0 */
	uint64_t node_mask; /* nodes of its members */
	unsigned first_slot, member_count, group_count;
	int node; /* the node of all its members; -1 if they differ or it is unknown */
	uint64_t fragment_bytes; /* what a page takes on each member, with padding; else 0 */
};

/*
 * What reads and writes have moved on a slot since the handle was opened: data and parity, but not
 * logs, the old bytes that parity needs, repairs or maps. An access is local if the thread ran on
 * the member's node, or on the nearest one with CPUs. With several nodes, an unknown one is remote.
 */
struct pmraid_traffic {
	uint64_t local_bytes, remote_bytes;
	uint64_t local_count, remote_count;
};

struct pmraid_member_info {
	size_t sz;
	unsigned slot, zone;
	enum pmraid_member_state state;
	enum pmraid_persistence persistence;
	int node;		/* -1: unknown, or not persistent memory */
	unsigned emulated;	/* non-zero for a memmap= region: DRAM, lost with the power */
	uint64_t shares_module; /* mask of the other slots of its group on one of its modules */
	uint64_t size_bytes;	/* of the file or device; 0 if it was not found */
	uint64_t data_offset;	/* where its data and parity start */
	uint64_t data_bytes;	/* the length of that */
	char uuid[PMRAID_UUID_BYTES];
	char path[PMRAID_PATH_BYTES]; /* absolute, or a URI; empty if it was not found */

	int64_t bad_bytes; /* that are known and not yet repaired; -1 if the device cannot tell */
	int64_t shutdown_count; /* unsafe shutdowns of its modules; -1 if the device cannot tell */
	uint64_t rebuilt_bytes; /* of data_bytes, while a member is being filled for the slot */
	char rebuilding_path[PMRAID_PATH_BYTES]; /* of that member; else empty */

	struct pmraid_traffic reads, writes;

	/* For people: where it falls short of its kind, and the remedy; or empty. */
	char caveat[PMRAID_MESSAGE_BYTES];

	/* The blocks or fragments that have failed their checksums since the member joined. */
	uint64_t checksum_errors;
	uint64_t unreliable; /* non-zero after 100 of those, or in 10 places: replace the member */

	/* Of the volume's `mapped_bytes`, those that it is the primary for. */
	uint64_t primary_bytes;

	/* Since the member joined, as for `checksum_errors`. */
	uint64_t poison_repaired_bytes; /* that were rewritten from the others */
	uint64_t wrong_bytes; /* in which a scrub or a rebuild found the others to outvote it */
};

struct pmraid_costs {
	size_t sz;
	uint64_t stored_bytes; /* on members: data, parity, logs and superblocks */
	uint64_t fences;
};

/** DOC: count the stores and fences of a thread's calls */

/** pmraid_get_thread_costs() - what the calling thread's calls have cost so far, on all volumes */
int pmraid_get_thread_costs(struct pmraid_costs *costs);

/** DOC: describe a volume, its zones and its members */

/** pmraid_get_info() - describe the volume */
int pmraid_get_info(struct pmraid *vol, struct pmraid_info *info);

/** pmraid_zone_get_info() - describe a zone; -ERANGE past the last */
int pmraid_zone_get_info(struct pmraid *vol, unsigned zone, struct pmraid_zone_info *info);

/** pmraid_member_get_info() - describe the member in a slot; -ERANGE past the last */
int pmraid_member_get_info(struct pmraid *vol, unsigned slot, struct pmraid_member_info *info);

/** pmraid_spare_get_info() - describe a spare, from 0; -ERANGE past the last */
int pmraid_spare_get_info(struct pmraid *vol, unsigned index, struct pmraid_member_info *info);

/**
 * pmraid_next_lost() - the first run at or after @offset of which no copy is left
 *
 * Reads there give -EIO until it is written again, and the volume is degraded until no such run is
 * left. A volume lists up to 1,024 of them.
 *
 * Return: 0, with the extent's offset and len set; -ENOENT when there is no more.
 */
int pmraid_next_lost(struct pmraid *vol, uint64_t offset, struct pmraid_extent *extent);

/**
 * DOC: fail, replace and bring back members
 *
 * It all works while other threads read and write. A rebuild goes on in the service thread after
 * the call that starts it has returned: see pmraid_wait(). It outlives the handle: the next writing
 * open that is given the new member resumes it.
 */

/**
 * pmraid_fail() - stop using the member in a slot, and record that
 *
 * If it has failed already and the slot is being rebuilt, this calls the rebuild off. This handle
 * then no longer reconnects to a remote member that was there.
 *
 * Return: 0, also if it had failed already; -EBUSY if the volume cannot do without it.
 */
int pmraid_fail(struct pmraid *vol, unsigned slot);

/**
 * pmraid_replace() - start filling another member for a slot
 * @member: a spare, or as for pmraid_create(). A new file takes the others' size, owner and mode.
 * @flags: PMRAID_JOIN_*
 *
 * A member that still works stays in use until its successor is whole, on every level. Where the
 * other members can prove it wrong, the successor gets their bytes. Bytes that no member can read
 * are lost: see pmraid_next_lost().
 *
 * Return: 0; -EEXIST if it holds other data; -EBUSY if the slot is being rebuilt, or a writable
 * map shows its member; -EINVAL; -ENOSPC; -ENOTSUP if it only passes for persistent memory.
 */
int pmraid_replace(struct pmraid *vol, unsigned slot, const char *member, unsigned flags);

/**
 * pmraid_readd() - start bringing a failed member back into its slot
 * @flags: PMRAID_JOIN_*; one that was written on its own meanwhile needs PMRAID_JOIN_FORCE
 *
 * One that was absent, remote, or failed by pmraid_fail() gets only what it missed. Any other gets
 * it all, as does an old copy, and one that shows signs of having been cut short or written over.
 *
 * Return: 0, also for a remote one that has come back by itself; -EALREADY if it is in use there;
 * -EINVAL if it is not a failed member of this volume; -EEXIST, without PMRAID_JOIN_FORCE, if it
 * has writes that the volume lacks; -ENOSPC.
 */
int pmraid_readd(struct pmraid *vol, const char *member, unsigned flags);

/**
 * pmraid_spare_add() - keep a member ready to take a failed one's slot by itself
 *
 * Arguments are as for pmraid_replace(). Later opens must be given it with the other members.
 * A volume has at most 8 spares, and they cannot be remote. One that is deleted or overwritten is
 * dropped, with an event.
 */
int pmraid_spare_add(struct pmraid *vol, const char *member, unsigned flags);

/** pmraid_spare_remove() - let go of a spare and leave it blank; -ENOENT if it is not one */
int pmraid_spare_remove(struct pmraid *vol, const char *member);

/**
 * DOC: grow a volume, change its number of copies, or rename it
 *
 * It all works while other threads read and write, and beside maps. Those threads' calls wait while
 * the change is committed, which takes one epoch. If the process may not call membarrier(), all but
 * a rename give -ENOTSUP.
 *
 * A crash leaves the volume as it was, or as it was to be. Later opens must be given any new
 * members with the others.
 */

struct pmraid_grow_opts {
	size_t sz;
	uint64_t flags; /* PMRAID_JOIN_* */
	/* How much of each member to use, or 0 for all. Files are enlarged to that, or made. */
	uint64_t member_bytes;
	/* New members, as for pmraid_create(). Their paths have at most 4,000 bytes together. */
	const char *const *members;
	size_t member_count;
};

/**
 * pmraid_grow() - start making the volume larger
 * @opts: NULL to use the room that the members have
 *
 * Without new members it lengthens the last zone, as far as all of that zone's members have room.
 * New members make a further zone of the volume's level and chunk size, or several, as its
 * placement calls for. Files that do not exist are made, by default like the last zone's.
 *
 * No byte moves. The new space is zeroed in the service thread: see pmraid_wait(). Then
 * pmraid_size() rises, and the event is PMRAID_EVENT_GROWN. A close or a crash before that calls
 * the grow off, and so does the loss of a member that was to get new space, or while the last zone
 * lengthens, a replace or re-add. A file that was enlarged stays so.
 *
 * A checksum table that has become too small moves behind the data. Calls then also wait while it
 * is compared with its copy: it is a 500th of a member, or more with page strips.
 *
 * Return: 0; -EALREADY if there is no room to use; -ENXIO if the last zone is to lengthen, and
 * lacks a member; -EBUSY if it is being rebuilt or would outgrow a spare, or a grow is running; for
 * new members, the errors of pmraid_replace(); -EINVAL; -ENOSPC.
 */
int pmraid_grow(struct pmraid *vol, const struct pmraid_grow_opts *opts);

/**
 * pmraid_attach() - start giving a volume of level 1 a further copy
 * @member: as for pmraid_replace(), so it may be remote
 * @flags: PMRAID_JOIN_*
 *
 * It adds a slot and rebuilds it: see pmraid_wait(). Of several zones, the first with the fewest
 * copies gets it, and the later zones' slots move up by one. If the member is lost before it is
 * whole, the slot stays, as one that has failed.
 *
 * Return: as for pmraid_replace(); -ENOTSUP on another level; -EINVAL if the zone has a failed
 * slot; -EBUSY during a scrub or a grow, or if @member is replacing one that still works;
 * -EUCLEAN while a scrub has left a mismatch, unless the volume has checksums.
 */
int pmraid_attach(struct pmraid *vol, const char *member, unsigned flags);

/**
 * pmraid_detach() - take a slot, and its copy, out of a volume of level 1
 *
 * The later slots move down by one. The member keeps its bytes, but is never taken for part of the
 * volume again, unless it is attached afresh. A slot that has failed can be detached too.
 *
 * Return: 0; -ENOTSUP on another level; -EINVAL if its zone has only two slots; -EBUSY if fewer
 * than two working copies would be left, if it is the primary of a writable map or is being
 * replaced, or during a scrub or a grow; -EUCLEAN as for pmraid_attach(); -ERANGE.
 */
int pmraid_detach(struct pmraid *vol, unsigned slot);

/**
 * pmraid_rename() - change the volume's name, its UUID or both
 * @name: as for pmraid_create(), and empty for none; NULL to keep it
 * @flags: PMRAID_RENAME_*
 *
 * With a new UUID, any member that is away belongs to another volume from then on.
 *
 * Return: 0; -EINVAL; -EBUSY for a new UUID while the volume has spares.
 */
int pmraid_rename(struct pmraid *vol, const char *name, unsigned flags);

/**
 * DOC: scrub a volume, and follow a scrub or a rebuild
 *
 * A scrub goes on in the service thread, while other threads read and write.
 */

/**
 * pmraid_scrub() - start reading every member, and checking copies, parity and checksums
 * @flags: PMRAID_SCRUB_*
 *
 * Poison is repaired either way, unless the handle is read-only. Both superblocks of each member
 * are checked too. A rebuild goes first. Where nothing proves which member is wrong, a repair
 * guesses: it keeps a mirror's first copy, or the data rather than the parity. With checksums, a
 * writing handle lists a range that has no good copy as lost, even without PMRAID_SCRUB_REPAIR.
 *
 * Return: 0; -EBUSY if a scrub is running.
 */
int pmraid_scrub(struct pmraid *vol, unsigned flags);

struct pmraid_scrub_opts {
	size_t sz;
	uint64_t flags;		/* PMRAID_SCRUB_* */
	uint64_t trusted_slots; /* mask of members that you know to be right */
};

/**
 * pmraid_scrub_start() - pmraid_scrub(), with a choice of the members that are right
 *
 * With trusted slots, which need PMRAID_SCRUB_REPAIR, the scrub never guesses, and rewrites no
 * trusted member for a mismatch. Where nothing is proved, the rest of their group are rewritten
 * from them. So in a group they must be enough to hold the data, and not be all: one copy of a
 * mirror, or all but the one or two members that parity can compute. A mismatch that they do not
 * settle, or where the others prove one of them wrong, is listed and left as it is. If a trusted
 * member fails, or is given a successor, the scrub ends with -ESTALE.
 *
 * Return: as for pmraid_scrub(); -EINVAL if those slots cannot be trusted; -EBUSY if one is being
 * replaced; -ENOTSUP if the writing handle that this one reaches is too old to be told of them.
 */
int pmraid_scrub_start(struct pmraid *vol, const struct pmraid_scrub_opts *opts);

/* How a scrub came to name the members that are wrong. Later versions add values. */
enum pmraid_verdict {
	PMRAID_VERDICT_PROVED = 1, /* the others outvote them */
	PMRAID_VERDICT_GUESSED,	   /* any member of the group may be the one that is wrong */
	PMRAID_VERDICT_CHOSEN,	   /* they differ from the slots that the caller trusts */
	PMRAID_VERDICT_CHECKSUM	   /* their bytes do not fit their checksums */
};

/* What a scrub did about a mismatch. Later versions add values. */
enum pmraid_outcome {
	PMRAID_OUTCOME_UNREPAIRED = 1, /* no repair was asked for, or it failed */
	PMRAID_OUTCOME_REPAIRED,
	PMRAID_OUTCOME_UNSETTLED,   /* left, with all suspect: the trusted slots do not decide it */
	PMRAID_OUTCOME_CONTESTED,   /* left, as it is a trusted slot that is proved wrong */
	PMRAID_OUTCOME_NO_GOOD_COPY /* too many fail their checksums, so reads there give -EIO */
};

/* A run of 4 KiB blocks, or of fragments, in which members disagree or fail their checksums. */
struct pmraid_mismatch {
	size_t sz;
	enum pmraid_verdict verdict;
	enum pmraid_outcome outcome;
	uint64_t slots;			    /* mask of the members that are wrong, or taken to be */
	uint64_t other_slots;		    /* mask of those that they were compared with */
	uint64_t member_offset, member_len; /* from each member's data offset */
	/*
	 * A range of the volume with every byte that may have been read wrong, and after a guess
	 * may still be. If the wrong member of a parity row is unknown, it reaches over all the
	 * row's data chunks. With page strips it is whole pages. Both are 0 if no data is in doubt,
	 * as when parity is proved wrong.
	 */
	uint64_t offset, len;
};

/* How many mismatches a scrub lists. It counts and repairs the rest all the same. */
#define PMRAID_MAX_MISMATCHES 1024

/**
 * pmraid_scrub_get_mismatch() - describe a mismatch that this scrub, or the last, found
 * @index: from 0, in the order of the groups and then of member offsets
 *
 * Neighbours are joined if they have the same verdict, outcome and slots, and leave no gap in the
 * volume, so the last one may grow while the scrub runs. The list has up to PMRAID_MAX_MISMATCHES,
 * and struct pmraid_progress says if it was cut short. It lasts until the next scrub or the close.
 *
 * Return: 0; -ERANGE past the last; -ENOTSUP if the writing handle that this one reaches is too old
 * to keep a list.
 */
int pmraid_scrub_get_mismatch(struct pmraid *vol, unsigned index, struct pmraid_mismatch *mismatch);

/** pmraid_scrub_cancel() - end the scrub, if one is running */
int pmraid_scrub_cancel(struct pmraid *vol);

/**
 * pmraid_limit_rate() - slow rebuilds, grows, resyncs and scrubs
 * @bytes_per_second: of one member; 0 for no limit
 */
int pmraid_limit_rate(struct pmraid *vol, uint64_t bytes_per_second);

/**
 * pmraid_wait() - wait until no rebuild, grow, resync or scrub is left
 * @timeout_ms: negative for no limit
 *
 * A handle with no service thread, such as a read-only one, does the work here: at least a little.
 * Waiting for a resync counts as a write, so a member that is absent is then recorded as failed.
 * A thread cannot be cancelled while it waits, so one that may be should give a timeout.
 *
 * Return: 0; -ETIMEDOUT if there is more to do; or the error that ended the last of them, until
 * another is started.
 */
int pmraid_wait(struct pmraid *vol, int timeout_ms);

/* Later versions add values. */
enum pmraid_activity {
	PMRAID_ACTIVITY_IDLE,
	PMRAID_ACTIVITY_REBUILD,
	PMRAID_ACTIVITY_SCRUB,
	PMRAID_ACTIVITY_RESYNC, /* of what was mapped for stores: see pmraid_unmap() */
	PMRAID_ACTIVITY_GROW
};

struct pmraid_progress {
	size_t sz;
	enum pmraid_activity activity;
	unsigned slot; /* being rebuilt, or the last that was; else PMRAID_NO_SLOT */
	uint64_t done_bytes, total_bytes;
	uint64_t bytes_per_second, seconds_left; /* 0 until they can be told */
	uint64_t rate_limit;
	uint64_t copied_bytes; /* by this rebuild, or the last */

	/* What this scrub, or the last, found. Sizes count whole blocks of rows, or fragments. */
	uint64_t mismatched_bytes, repaired_bytes;
	uint64_t wrong_slots;	/* mask of members that the others proved wrong */
	uint64_t suspect_slots; /* where nothing could be proved: those taken to be wrong */
	uint64_t trusted_slots; /* and those taken to be right: a mirror's first copy, or data */

	int error; /* 0, or -errno if the last of them ended early */
	char message[PMRAID_MESSAGE_BYTES];

	/* Masks of the members on which the scrub found one superblock bad, and wrote it anew. */
	uint64_t damaged_superblock_slots, repaired_superblock_slots;

	uint64_t scrub_count;	/* how many scrubs the handle has started: a new one changes it */
	uint64_t guessed_bytes; /* of `repaired_bytes`, those that were rewritten on a guess */
	uint64_t chosen_bytes;	/* and those that were rewritten from the slots that you trust */
	uint64_t listed_mismatches; /* for pmraid_scrub_get_mismatch() */
	uint64_t unlisted_bytes;    /* of `mismatched_bytes`, those that the list had no room for */
	/* A range of the volume with all that those put in doubt. */
	uint64_t unlisted_offset, unlisted_len;

	/* What the scrub read but did not compare, being mapped for stores. */
	uint64_t skipped_bytes;
};

/** pmraid_get_progress() - how far the rebuild, grow, resync or scrub is */
int pmraid_get_progress(struct pmraid *vol, struct pmraid_progress *progress);

/** DOC: back up a volume that is in use */

/*
 * As pmraid_progress_fn, about ten times a second or more, unless the disk holds the backup up. The
 * total grows with what is written meanwhile. Return non-zero to call the backup off.
 */
typedef int pmraid_backup_progress_fn(void *arg, uint64_t done_bytes, uint64_t total_bytes);

/* Is given a range of the volume. */
typedef void pmraid_range_fn(void *arg, uint64_t offset, uint64_t len);

struct pmraid_backup_opts {
	size_t sz;
	uint64_t flags;		   /* PMRAID_BACKUP_* */
	uint64_t bytes_per_second; /* that are written to the file; 0 for no limit */
	pmraid_backup_progress_fn *progress;
	void *progress_arg;
	pmraid_range_fn *lost; /* gets each range that was skipped, once the file has its name */
	void *lost_arg;
};

struct pmraid_backup_report {
	size_t sz;
	uint64_t size_bytes;   /* of the image */
	uint64_t copied_bytes; /* with those that were copied again, as they had changed */
	uint64_t lost_bytes;   /* that were skipped, and are zeros in the image */
	uint64_t time_ns;      /* the image's instant, since 1970 */
	uint64_t pause_ns;     /* the longest that reads and writes were held off */
	uint64_t slowed_ns; /* for how long writes were slowed, so that the copy could catch up */
};

/**
 * pmraid_backup() - write a plain image of the volume at one instant, while others write on
 * @vol: a writing or read-only handle, or one opened with PMRAID_OPEN_CONTROL
 * @path: of a file that does not exist. The caller's process makes it, with mode 0600.
 * @opts: may be NULL
 * @report: may be NULL
 *
 * The instant is near the end of the call. The image has each write that had returned by then, and
 * none that had yet to start. One that was running is all there or not at all, unless it was not
 * atomic and its buffer was first copied aside: see pmraid_write().
 *
 * The volume is copied, and then what was written meanwhile. If that does not catch up, writers are
 * slowed. For the last 8 MiB at most, reads and writes are held off, usually for a few
 * milliseconds. A backup needs at most 19 MiB of memory, whatever the volume's size.
 *
 * The file gets its name only when it is whole and durable, and a failure leaves none. On a file
 * system without O_TMPFILE it is called partial-backup-NUMBER until then, which a crash leaves.
 *
 * Return: 0; -EEXIST if @path exists or is a member; -ENOSPC; -EIO for lost bytes, without
 * PMRAID_BACKUP_SKIP_LOST, or if too many members are lost; -EBUSY if there is a writable map or
 * another backup, or if the copy cannot catch up; -ECANCELED; -ESTALE if the volume grows
 * meanwhile; -EPERM if the writing handle's process may not call membarrier(); -ENOTCONN if the
 * handle that this one reaches is closed meanwhile, or -ENOTSUP if its library is too old.
 */
int pmraid_backup(struct pmraid *vol, const char *path, const struct pmraid_backup_opts *opts,
		  struct pmraid_backup_report *report);

/** DOC: be told of failures and repairs */

/* Later versions add types: pass over those that you do not know. */
enum pmraid_event_type {
	PMRAID_EVENT_MISSED = 1, /* `len` events were dropped, as nobody took them in time */
	PMRAID_EVENT_MEMBER_FAILED,
	PMRAID_EVENT_VOLUME_FAILED, /* more members are lost than the level tolerates */
	PMRAID_EVENT_BLOCK_REPAIRED,
	PMRAID_EVENT_DATA_LOST,
	PMRAID_EVENT_REBUILD_STARTED,
	PMRAID_EVENT_REBUILD_FINISHED,
	PMRAID_EVENT_REBUILD_FAILED,
	PMRAID_EVENT_SCRUB_STARTED,
	PMRAID_EVENT_SCRUB_FINISHED, /* `len` bytes mismatched */
	PMRAID_EVENT_MISMATCH,
	PMRAID_EVENT_SPARE_DROPPED,  /* it was deleted, cut short or overwritten */
	PMRAID_EVENT_RANGE_IN_DOUBT, /* a member that failed may have given wrong bytes there */
	PMRAID_EVENT_NO_SPACE,	     /* a member's file system is full; at most one in 10 seconds */
	PMRAID_EVENT_HANDLER_DISPLACED, /* the program has replaced the SIGBUS handler */
	PMRAID_EVENT_MEMBER_DELETED,	/* needed, so still in use; replace it before the close */
	PMRAID_EVENT_CHECKSUM_ERROR,	/* one event stands for a run of neighbouring blocks */
	PMRAID_EVENT_MEMBER_UNRELIABLE, /* it keeps failing checksums, but is in use; replace it */
	PMRAID_EVENT_MAP_REVOKED,	/* a writable map of that range: see pmraid_map() */
	PMRAID_EVENT_RESYNC_FAILED,	/* it is tried again each second */
	PMRAID_EVENT_GROWN,		/* that range of the volume is new */
	PMRAID_EVENT_GROW_FAILED,
	PMRAID_EVENT_SLOT_ATTACHED, /* the later slots have new numbers */
	PMRAID_EVENT_SLOT_DETACHED, /* likewise */
	PMRAID_EVENT_SUPERSEDED	    /* the handle has stopped: see pmraid_takeover() */
};

struct pmraid_event {
	size_t sz;
	enum pmraid_event_type type;
	unsigned slot;	  /* or PMRAID_NO_SLOT */
	uint64_t time_ns; /* since 1970 */
	/* In the volume for DATA_LOST, MAP_REVOKED and GROWN; else in the member's data. */
	uint64_t offset, len;
	char message[PMRAID_MESSAGE_BYTES]; /* a sentence for people */
	char path[PMRAID_PATH_BYTES];	    /* of the member, or empty */
};

/**
 * pmraid_event_fd() - a descriptor that polls readable while there are events to take
 *
 * It belongs to the handle: do not read or close it. A handle keeps its last 128 events. One that
 * reaches another (PMRAID_OPEN_INSPECT or PMRAID_OPEN_CONTROL) gets that one's events from this
 * call on.
 *
 * Return: the descriptor; -ENOTCONN if it only inspects, and no writing handle can be reached;
 * -EUSERS if 16 others are taking that one's events.
 */
int pmraid_event_fd(struct pmraid *vol);

/**
 * pmraid_event_next() - take the oldest event, without waiting
 *
 * It first looks whether the library's SIGBUS handler has been displaced, as a service thread does
 * each second.
 *
 * Return: 0; -EAGAIN if there is none; -ENOTCONN once the handle that it reached has closed.
 */
int pmraid_event_next(struct pmraid *vol, struct pmraid_event *event);

/**
 * DOC: rescue a volume that has too few current members
 *
 * A rescue makes a volume whole with members that are stale or failed, or whose first MiB was
 * zeroed. A plan says which members it takes and which ranges are in doubt, and changes nothing.
 * Applying it records those ranges as lost; all others then read right. A plan holds the members'
 * locks until it is freed, and is for one thread at a time.
 */

struct pmraid_rescue;

struct pmraid_rescue_opts {
	size_t sz;
	uint64_t flags;		      /* 0 */
	const char *winner;	      /* as in struct pmraid_open_opts */
	uint64_t timeout_ms;	      /* likewise */
	pmraid_progress_fn *progress; /* for the plan, and again when it is applied */
	void *progress_arg;
};

struct pmraid_rescue_info {
	size_t sz;
	unsigned needed;  /* 0 if enough members are current, and none of them was wiped */
	unsigned crashed; /* non-zero if the last writer did not close the volume */
	unsigned joined;  /* non-zero if neighbouring ranges were joined, to fit the list */
	unsigned member_count, range_count;
	enum pmraid_level level;
	uint64_t unknown_slots; /* mask of those whose members missed an unknown extent */
	uint64_t empty_slots;	/* mask of those that are left without a member */
	uint64_t size_bytes;
	uint64_t lost_bytes; /* in all ranges, with those that were lost before */
	char uuid[PMRAID_UUID_BYTES];
	char name[PMRAID_NAME_BYTES];
};

/* Later versions add values. */
enum pmraid_rescue_use {
	PMRAID_RESCUE_UNUSED = 1, /* it is not changed */
	PMRAID_RESCUE_CURRENT,	  /* it has missed nothing */
	PMRAID_RESCUE_WIPED,	  /* it is known by its rescue copy, and gets superblocks again */
	PMRAID_RESCUE_STALE,	  /* it is taken though it may have missed writes */
	PMRAID_RESCUE_REBUILT	  /* the next writing open fills it from the others */
};

/* A file, device or export that a plan has looked at. */
struct pmraid_rescue_member {
	size_t sz;
	enum pmraid_rescue_use use;
	unsigned slot;	/* or PMRAID_NO_SLOT */
	uint64_t epoch; /* the last that it knows; 0 if it has no superblock */
	char path[PMRAID_PATH_BYTES];
	char message[PMRAID_MESSAGE_BYTES]; /* for people: what state it is in */
};

/**
 * pmraid_rescue_plan() - work out how a volume can be rescued, changing nothing
 * @plan: gets the result, for pmraid_rescue_free()
 * @members: as for pmraid_open()
 *
 * It takes the least stale members that make each group whole. Where members were wiped, or there
 * are checksums, it may read all of their data.
 *
 * Return: 0, also if no rescue is needed; -ENXIO if a group has too few members even so; -ENOENT if
 * no volume is found; -ENOTUNIQ for a split brain with no winner; -EBUSY if a handle holds it.
 */
int pmraid_rescue_plan(struct pmraid_rescue **plan, const char *const members[], size_t count,
		       const struct pmraid_rescue_opts *opts);

/** pmraid_rescue_get_info() - describe a plan */
int pmraid_rescue_get_info(const struct pmraid_rescue *plan, struct pmraid_rescue_info *info);

/** pmraid_rescue_get_member() - describe a member, from 0; -ERANGE past the last */
int pmraid_rescue_get_member(const struct pmraid_rescue *plan, unsigned index,
			     struct pmraid_rescue_member *info);

/** pmraid_rescue_next_lost() - what pmraid_next_lost() will give once the plan is applied */
int pmraid_rescue_next_lost(const struct pmraid_rescue *plan, uint64_t offset,
			    struct pmraid_extent *extent);

/**
 * pmraid_rescue_read() - read the volume as a plan's members have it, even where it is in doubt
 *
 * In the plan's ranges the bytes may be old, or rubbish. Once it is applied they cannot be read.
 *
 * Return: as pmraid_read(); -EINVAL if the plan is not needed, or was applied.
 */
int pmraid_rescue_read(struct pmraid_rescue *plan, void *buf, size_t len, uint64_t offset);

/**
 * pmraid_rescue_apply() - carry out a plan, if it is needed
 *
 * The members that it leaves out are recorded as failed, for good. Free the plan next, and open the
 * volume for writing, which finishes any recovery and rebuild.
 *
 * Crash: the volume is rescued, or can be rescued again.
 *
 * Return: 0; -EIO if a member failed or was changed since the plan; -ENOSPC; -EINVAL the second
 * time.
 */
int pmraid_rescue_apply(struct pmraid_rescue *plan);

/** pmraid_rescue_free() - free a plan, which may be NULL, and unlock its members */
void pmraid_rescue_free(struct pmraid_rescue *plan);

/**
 * DOC: serve a member over RDMA, and take it over
 *
 * A target serves one device or file to the initiators that have its key, as the member
 * rdma://ADDRESS:PORT?key-file=FILE. It admits one writer, or any readers.
 *
 * The first writer reserves the member, for good and under its name: its host's, or the one that
 * its URI gives as `initiator`. A writing open under another name gives -ESTALE until a takeover.
 * Wiping the member ends the reservation.
 */

struct pmraid_target;

/* Is given a sentence for people. It runs on the serving thread, so it should not wait long. */
typedef void pmraid_log_fn(void *arg, const char *message);

struct pmraid_target_opts {
	size_t sz;
	uint64_t flags;	      /* PMRAID_TARGET_* and PMRAID_OPEN_NO_SIGBUS_HANDLER */
	const char *listen;   /* ADDRESS:PORT, with an IPv6 address in brackets */
	const char *key_file; /* of 32 to 1,024 bytes, and open only to its owner */
	pmraid_log_fn *log;   /* is told of writers, takeovers and refusals; may be NULL */
	void *log_arg;
};

/**
 * pmraid_target_open() - lock a member, and listen for its initiators
 * @target: gets the target, for pmraid_target_close(). It is for one thread at a time.
 * @member: a devdax device, or a file that exists. It is served at the size that it has now.
 *
 * Return: 0; -EACCES for a bad key file; -EBUSY; -ENOENT; -EINVAL; -EADDRINUSE; -EADDRNOTAVAIL if
 * no RDMA device has the address; -ENOTSUP if this host, or the library, has no RDMA.
 */
int pmraid_target_open(struct pmraid_target **target, const char *member,
		       const struct pmraid_target_opts *opts);

/**
 * pmraid_target_serve() - serve initiators on the calling thread
 * @stop_fd: the call returns once this polls readable; -1 for never
 *
 * It polls without sleeping until it has had no request for 2 ms. It takes up to 16 connections,
 * and locks 1.1 MiB of memory for each; for the appliance method, the whole member too. Poison or a
 * lost member is an error to the initiator, and the call goes on.
 *
 * Return: 0; -ENODEV if the RDMA device has gone; -EBADF.
 */
int pmraid_target_serve(struct pmraid_target *target, int stop_fd);

/** pmraid_target_close() - end all connections, and free a target, which may be NULL */
void pmraid_target_close(struct pmraid_target *target);

struct pmraid_takeover_opts {
	size_t sz;
	uint64_t flags;	     /* 0 */
	uint64_t timeout_ms; /* as in struct pmraid_open_opts */
};

/**
 * pmraid_takeover() - reserve a target's member for this initiator, and shut out its old writer
 * @member: its URI; or on its own host, while its target is not running, the device or file
 * @opts: may be NULL
 *
 * Once the call has returned 0, no write of the old primary reaches the member, even if the target
 * is restarted. That holds for any handle under another name, and for one under the same name that
 * had the member open. Open the volume next, with PMRAID_OPEN_DEGRADED.
 *
 * An old handle that is connected learns of it at its next write, or within a second if it has a
 * service thread. One that is cut off learns when it next reaches the target. It then gets
 * PMRAID_EVENT_SUPERSEDED, and its reads, writes and close give -ESTALE. Until then it goes on with
 * its other copies, so choosing the primary still takes a cluster manager.
 *
 * Crash: the member is reserved for the old initiator or the new one. The call can be repeated.
 *
 * Return: 0; -ENODATA if it is no volume's member; -ENOTSUP for an NBD export; otherwise as for
 * pmraid_create().
 */
int pmraid_takeover(const char *member, const struct pmraid_takeover_opts *opts);

/** DOC: examine or wipe members without opening their volume */

/* What one member's superblock says, which the other members may know to be out of date. */
struct pmraid_examination {
	size_t sz;
	unsigned format_version;
	unsigned valid_copies; /* of its two superblocks */
	unsigned in_use;       /* non-zero if a writer has the volume open, or crashed */
	enum pmraid_level level;
	enum pmraid_placement placement;
	enum pmraid_member_state state;
	enum pmraid_persistence persistence;
	int node;
	unsigned slot, member_count; /* PMRAID_NO_SLOT for a spare, or a member that was replaced */
	uint64_t failed_slots;	     /* mask */
	uint64_t size_bytes;	     /* of the volume */
	uint64_t chunk_bytes, data_offset, data_bytes;
	uint64_t epoch, epoch_id;
	uint64_t created;
	char volume_uuid[PMRAID_UUID_BYTES];
	char member_uuid[PMRAID_UUID_BYTES];
	char name[PMRAID_NAME_BYTES];
	char path[PMRAID_PATH_BYTES];
	uint64_t page_bytes, checksum_bytes; /* as in struct pmraid_info */

	/* The one initiator that a target lets write to it; empty if there is none yet. */
	char reserved_for[PMRAID_NAME_BYTES];
};

/**
 * pmraid_examine() - read one member's superblock, without a lock and changing nothing
 *
 * Return: 0; -ENODATA if it has none; -EBADMSG if both copies are damaged; -ENOTSUP if newer.
 */
int pmraid_examine(const char *member, struct pmraid_examination *found);

/**
 * pmraid_wipe() - make members blank, so that they no longer hold a volume or count as holding data
 * @members: as for pmraid_open(), but they may be of different volumes
 * @flags: PMRAID_WIPE_*
 *
 * Zeroes the metadata and the last MiB. It is not a secure erase. All are checked before any is
 * changed, and a member that is blank already is accepted.
 *
 * Return: 0; -EBUSY; -EEXIST if one holds other data, without PMRAID_WIPE_FORCE.
 */
int pmraid_wipe(const char *const members[], size_t count, unsigned flags);

/**
 * DOC: find persistent memory and volumes
 *
 * A survey is a snapshot of what was found: it takes no lock, changes nothing and keeps nothing
 * open. Later versions add values to these enumerations.
 */

struct pmraid_survey;

/* The buffer size of a device's name. */
#define PMRAID_DEVICE_BYTES 32

enum pmraid_mode {
	PMRAID_MODE_DISABLED = 1,
	PMRAID_MODE_RAW,
	PMRAID_MODE_SECTOR,
	PMRAID_MODE_FSDAX,
	PMRAID_MODE_DEVDAX,
	PMRAID_MODE_SYSTEM_RAM
};

/* How far a store must get to outlast a power cut, as the firmware declares it. */
enum pmraid_domain {
	PMRAID_DOMAIN_UNKNOWN,
	PMRAID_DOMAIN_NONE,
	PMRAID_DOMAIN_MEMORY_CONTROLLER, /* ADR */
	PMRAID_DOMAIN_CPU_CACHE		 /* eADR */
};

enum pmraid_health {
	PMRAID_HEALTH_UNKNOWN, /* nothing is known to be wrong, but a module did not answer */
	PMRAID_HEALTH_OK,
	PMRAID_HEALTH_WARNING, /* it has bad blocks, or a module needs attention */
	PMRAID_HEALTH_CRITICAL /* a module has lost data, or may */
};

/* A namespace, or a dax device that has none. */
struct pmraid_survey_namespace {
	size_t sz;
	enum pmraid_mode mode;
	enum pmraid_domain domain;
	enum pmraid_health health;
	int node;	       /* -1: unknown */
	unsigned emulated;     /* non-zero for a memmap= region */
	unsigned usable;       /* non-zero if it is devdax, or fsdax on a DAX mount */
	uint64_t size_bytes;   /* that its mode leaves for data */
	uint64_t align_bytes;  /* 0 if it declares none */
	int64_t bad_bytes;     /* -1 if the device cannot tell, or not to this user */
	int error;	       /* 0, or -errno if it is usable but could not all be read */
	unsigned volume_count; /* with a member on it; the next two name the first of them */
	char volume_uuid[PMRAID_UUID_BYTES];
	char volume_name[PMRAID_NAME_BYTES];
	char name[PMRAID_DEVICE_BYTES];	     /* such as "namespace1.0", or empty */
	char device[PMRAID_DEVICE_BYTES];    /* such as "dax1.0" or "pmem1", or empty */
	char mount_point[PMRAID_PATH_BYTES]; /* or empty; a DAX mount if it has one */
	/*
	 * For people: why it is not usable and the commands that would fix that; or the error; or
	 * else the caveat that a member on it would have, if any.
	 */
	char message[PMRAID_MESSAGE_BYTES];
};

struct pmraid_survey_volume {
	size_t sz;
	enum pmraid_level level;
	enum pmraid_state state; /* 0 if the members that were found give an error */
	int error;		 /* 0, or that of pmraid_open() with PMRAID_OPEN_INSPECT */
	unsigned member_count;	 /* slots */
	unsigned found_count;	 /* files and devices, with spares and failed members */
	unsigned in_use;	 /* non-zero if a handle holds it */
	uint64_t size_bytes;
	char uuid[PMRAID_UUID_BYTES];
	char name[PMRAID_NAME_BYTES];
	char message[PMRAID_MESSAGE_BYTES]; /* of the error */
};

/* A member, or a file or device that may be one but could not be read. */
struct pmraid_survey_member {
	size_t sz;
	int error;			     /* 0, or that of pmraid_examine() */
	char volume_uuid[PMRAID_UUID_BYTES]; /* empty after an error */
	char device[PMRAID_DEVICE_BYTES];    /* of the namespace that it lies on, or empty */
	char path[PMRAID_PATH_BYTES];
	char message[PMRAID_MESSAGE_BYTES]; /* of the error */
};

/**
 * pmraid_survey_take() - find namespaces, volumes and their members
 * @survey: gets the result, for pmraid_survey_free()
 * @directories: whose files, and links to files or devices, are looked at; no namespace is listed
 * @flags: 0
 *
 * With a @count of 0 it looks at every namespace and dax device, and at the files of DAX mounts
 * down to three directories below the top, passing over those that the caller may not list.
 *
 * Return: 0, also if nothing is found or a member cannot be read; -ENOENT, -ENOTDIR or -EACCES for
 * one of @directories.
 */
int pmraid_survey_take(struct pmraid_survey **survey, const char *const directories[], size_t count,
		       unsigned flags);

/** pmraid_survey_get_namespace() - describe a namespace, from 0; -ERANGE past the last */
int pmraid_survey_get_namespace(const struct pmraid_survey *survey, unsigned index,
				struct pmraid_survey_namespace *info);

/** pmraid_survey_get_volume() - describe a volume, from 0; -ERANGE past the last */
int pmraid_survey_get_volume(const struct pmraid_survey *survey, unsigned index,
			     struct pmraid_survey_volume *info);

/** pmraid_survey_get_member() - describe a member of any volume, from 0; -ERANGE past the last */
int pmraid_survey_get_member(const struct pmraid_survey *survey, unsigned index,
			     struct pmraid_survey_member *info);

/** pmraid_survey_free() - free a survey, which may be NULL */
void pmraid_survey_free(struct pmraid_survey *survey);

#ifdef __cplusplus
}
#endif

#endif
