/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The vector loops that copy, store and compute parity. A "kernel" is a table of them for one
 * instruction set, and has nothing to do with Linux.
 *
 * `media` points into a member's mapping. Every pointer and length may have any alignment, and a
 * length may be 0, unless a call says otherwise. Each aligned word of media that lies wholly in the
 * range is loaded or stored by one instruction, and no byte outside the range is stored to. Each
 * byte of `src` has one value for all of a call's outputs, even if it changes meanwhile.
 *
 * Whole cache lines are streamed, 256 bytes to one member at a time. Ragged ends, and writes below
 * 256 bytes, go through the cache and are written back if `flush` is set. Nothing here fences.
 */
#ifndef CPU_KERNEL_H
#define CPU_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LINE_BYTES 64

/* One term added to a running parity: out = in + coefficient * source, in GF(256) modulo 0x11d. */
struct fold {
	const char *in; /* NULL for zeros; may equal `out` */
	char *out;
};

/* base + coefficient * src, and two ranges to prefetch while those two are read. */
struct addends {
	const char *base, *src;
	uint8_t coefficient;
	const char *ahead[2];
};

/* XXH3's key for long inputs, which follows from the seed. */
#define HASH_SECRET_BYTES 192

/*
 * Pages to spread over a row. Data member `i` gets the `fragment_bytes` at `i * fragment_bytes` of
 * each page in turn, with zeros for those past the page's end, and P and Q follow. Both sizes are
 * whole lines, and `media` is aligned to a line.
 */
struct spread {
	const char *const *pages;
	size_t page_count, page_bytes, fragment_bytes;
	unsigned data_members, parities; /* 64 or fewer in all */
	char *const *media;		 /* for each member; NULL to leave one out */
	bool flush;
	/* Only for spread_hash(). */
	char *copy; /* DRAM, which gets all of the first member's bytes, then the second's... */
	const char *secret;
};

struct kernel {
	const char *name;
	bool (*supported)(void);

	void (*load)(char *dst, const char *media, size_t len);
	/* load() that also prefetches the start of `next`, which may be empty and cannot fault. */
	void (*load_ahead)(char *dst, const char *media, size_t len, const char *next,
			   size_t next_len);
	/*
	 * In one pass over whole lines: load(), unless `dst` is NULL, and hash() of the bytes that
	 * were loaded. `secret` is that of `seed`.
	 */
	uint64_t (*load_hash)(char *dst, const char *media, size_t len, const char *secret,
			      uint64_t seed);
	void (*store)(char *media, const char *src, size_t len, bool flush);
	/* store() for log records: the range is whole lines, and is streamed however short. */
	void (*stream)(char *media, const char *src, size_t len, bool flush);
	/* store() to `count` members, whose pointers are congruent modulo 4096. */
	void (*mirror)(char *const media[], unsigned count, const char *src, size_t len,
		       bool flush);
	/*
	 * In one pass: store(), unless `media` is NULL; fold the source into `p` with coefficient
	 * 1; and fold it into `q` with `coefficient`, unless `q` is NULL.
	 */
	void (*store_fold)(char *media, const char *src, size_t len, bool flush,
			   const struct fold *p, const struct fold *q, uint8_t coefficient);
	/* In one pass over whole lines: put a sum in `dst`, which is DRAM, and stream() it. */
	void (*stream_sum)(char *media, char *dst, const struct addends *addends, size_t len,
			   bool flush);
	/* In one pass: split the pages, compute their parity, and stream() each member's bytes. */
	void (*spread)(const struct spread *spread);
	/* spread() that also copies and hashes each member's bytes. `secret` is that of `seed`. */
	void (*spread_hash)(const struct spread *spread, uint64_t seed, uint64_t hashes[]);

	/* The next two write to DRAM. `dst` may equal a source, and is otherwise never read. */
	void (*xor_all)(char *dst, const char *const src[], unsigned count /* 1 to 65 */,
			size_t len);
	/* dst = base + coefficient * src */
	void (*multiply_add)(char *dst, const char *base, const char *src, uint8_t coefficient,
			     size_t len);
	/* XXH3, 64 bits. */
	uint64_t (*hash)(const void *buf, size_t len, uint64_t seed);
	void (*hash_secret)(char secret[HASH_SECRET_BYTES], uint64_t seed);
};

/* Every kernel in this build, best first, ending with NULL. The last kernel is "portable". */
extern const struct kernel *const kernel_list[];

/*
 * The kernel that PMRAID_KERNEL names, or else the best that this CPU has; -EINVAL, with a message,
 * for a name that is unknown or that the CPU lacks. Also calls persist_init(). Thread-safe.
 */
int kernel_select(const struct kernel **kernel);

#endif
