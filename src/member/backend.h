/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The interface that each kind of member implements: files and devices, NBD exports, RDMA targets,
 * and the tests' fakes. A new transport is a folder that defines a struct member_ops, and a row in
 * backends.c.
 */
#ifndef BACKEND_H
#define BACKEND_H

#include "cpu/persist.h"
#include "member/member.h"
#include "member/space.h"

/*
 * An operation called NAME does what member_NAME() promises in member.h or space.h, unless it is
 * described here. One that is NULL has the effect given after "Default".
 *
 * A backend with MEMBER_MAPPED sets `base`, and the library loads, stores and fences there without
 * calling it. Any other backend must have `read`, `write` and `fence`.
 */
struct member_ops {
	unsigned caps;	    /* enum member_caps; `open` may add to a member's own */
	const char *remedy; /* Default: "check it". */

	/* Names. Default: a name is its own path, and only its spelling identifies it. */
	int (*resolve)(const char *name, char **path);
	int (*identify)(const char *path, struct member_identity *identity); /* starts zeroed */
	enum glance (*glance)(const char *path);			     /* Default: unsure. */

	/*
	 * `open` and `plan` get a member that has only `ops`, `caps`, `path` and `access`, and fill
	 * in the rest of its first part. `close` follows either of them, even if that failed.
	 * Every backend has `open`.
	 */
	int (*open)(struct member *member, const struct connect_opts *how);
	void (*release)(struct member *member); /* Default: nothing. */
	void (*close)(struct member *member);	/* Default: nothing. */

	/*
	 * New members. `make` gets a planned one, and a `like` that is of this backend or NULL.
	 * Default: they are refused.
	 */
	int (*plan)(struct member *member, uint64_t bytes);
	int (*make)(struct member *member, uint64_t bytes, const struct member *like);
	void (*unmake)(struct member *member); /* Default: nothing. */

	/*
	 * The persistence seam of a member that is not mapped. Offsets and lengths are arbitrary,
	 * and calls that overlap take effect in their order. A write that fails, a timeout and a
	 * lost connection all kill the member, and then every call fails at once. None sets a
	 * message.
	 */
	/* Return: false if the member is dead, or if that range could not be read. */
	bool (*read)(const struct member *member, uint64_t offset, void *buf, size_t len);
	/*
	 * `read` in two halves, so that many can share a round trip. `read_start` asks for the
	 * bytes without waiting for them, and returns what `read_finish` is then given, once, with
	 * the same range. It may decline with NULL, as it must to bound its memory, and `read` is
	 * then used. Default: it always declines.
	 */
	void *(*read_start)(const struct member *member, uint64_t offset, size_t len);
	bool (*read_finish)(const struct member *member, void *sent, uint64_t offset, void *buf,
			    size_t len);
	/*
	 * Sends a copy of the bytes, or zeros for NULL, without waiting for the answer.
	 * Return: a ticket for `fence`, not below any earlier one; 0 if the member is dead.
	 */
	uint64_t (*write)(struct member *member, uint64_t offset, const void *src, size_t len);
	/*
	 * Waits until the writes up to `ticket` are durable. With `leftovers`, so is whatever an
	 * earlier writer left in a cache, unless the member has MEMBER_PARTIAL_FLUSH.
	 * Return: false if the member is dead.
	 */
	bool (*fence)(struct member *member, uint64_t ticket, bool leftovers, enum fence_site site);

	/* Writes that outlive their connection. Default: there are none. */
	void (*await_late_writes)(struct member *member, const atomic_bool *cancel);
	enum drain_result (*drain)(struct member *member, uint64_t wait_ms);

	/* Mappings. A mapped backend has `map_at`. Default for the others: nothing. */
	int (*map_at)(const struct member *member, void *addr, uint64_t offset, size_t len,
		      bool write);
	void (*prefault)(struct member *member);
	void (*deep_flush)(struct member *member, uint64_t offset, uint64_t len);

	/*
	 * For resize.h. A backend has all of these, or none. `check_enlarge` is as `check_space`.
	 * Default: a member keeps the size that it had when it was opened.
	 */
	uint64_t (*measure)(const struct member *member);
	bool (*can_enlarge)(const struct member *member);
	int (*check_enlarge)(struct member *const members[], size_t count, uint64_t bytes);
	int (*enlarge)(struct member *member, uint64_t bytes);
	int (*map_whole)(const struct member *member, uint64_t bytes, bool prefault, char **base);

	/* The unit in which a member faults and is cleared. Default: a block. */
	uint64_t (*page_bytes)(void);
	/* Default: nothing, for media that clear a block when it is written. */
	int (*clear)(struct member *member, uint64_t offset, uint64_t len);
	/* `health` starts zeroed. Default: it stays so, which means unknown. */
	void (*read_health)(struct member *member, struct member_health *health);

	/* What other programs have done to an open member. Default: false. */
	bool (*has_vanished)(const struct member *member);
	bool (*is_cut_in_last_page)(const struct member *member);
	bool (*is_deleted)(const struct member *member);
	bool (*was_lost)(const struct member *member);
	bool (*is_held)(const struct member *member, bool for_writing);

	/* Default: no other process learns the token, and none is found. */
	int (*advertise)(struct member *member, uint64_t token);
	uint64_t (*find_token)(const struct member *member);

	/*
	 * Space. Default: every byte has its space, and the member is all data.
	 * `check_space` is for the first member, together with those others that share its storage.
	 */
	int (*check_space)(struct member *const members[], size_t count);
	int (*allocate)(struct member *member);
	int (*allocate_metadata)(struct member *member);
	bool (*is_sparse)(const struct member *member);
	uint64_t (*next_hole)(const struct member *member, uint64_t offset);
	uint64_t (*next_data)(const struct member *member, uint64_t offset);
	/* A backend that has `reserve_page` has the other two as well. */
	enum page_space (*reserve_page)(struct member *member, uint64_t offset, bool to_store);
	int (*cover_page)(struct member *member, uint64_t offset, const void *bytes);
	int (*uncover_page)(struct member *member, uint64_t offset);
};

#define MOST_SCHEMES 4

struct backend {
	const struct member_ops *ops;
	const char *protocol;		   /* for messages, such as "NBD" */
	const char *schemes[MOST_SCHEMES]; /* of its URIs, without the "://" */
};

/*
 * The last row has no protocol, and takes every name that is not a URI. backends.c holds nothing
 * but this table, so a test that defines its own links no other.
 */
extern const struct backend member_backends[];

/* A member for a backend to open or plan. Return: NULL if there is no memory. */
struct member *member_new(const struct member_ops *ops, const char *path,
			  enum member_access access);

#endif
