/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The records in log cells and atomic lanes, to and from their bytes. See doc/format.md.
 *
 * They are checked with XXH3, not a CRC. Pages that end in their own CRC all have the same CRC, and
 * so do sums of them: a new header over an old payload of such pages would pass for a whole record.
 */
#ifndef FORMAT_RECORD_H
#define FORMAT_RECORD_H

#include "cpu/kernel.h"
#include "format/bytes.h"
#include "format/state.h"

#define RECORD_HEADER_BYTES 64
#define RECORD_FIELD_BYTES 32
#define MAX_PAYLOAD_BYTES (64 * KIB)
#define MAX_RECORD_RANGE_BYTES MIB

enum record_kind {
	RECORD_INTENT = 1, /* write-intent: the range is being written */
	RECORD_PARITY,	   /* `mask` is being written; the payload is the others' partial parity */
	RECORD_REPAIR,	   /* the range of the members in `mask` is being made from the others */
	RECORD_ATOMIC,	   /* in a lane: a batch that is to be all old or all new */
	RECORD_REDO	   /* the payload is this member's new bytes; `mask` numbers the write */
};

struct record {
	enum record_kind kind;
	uint64_t payload_bytes; /* 0, or `len` */
	uint64_t offset, len;	/* on each member, from its data offset */
	uint64_t mask;		/* positions in the group */
};

/* What a volume's records are checked with. */
struct record_key {
	const struct kernel *kernel;
	uint64_t seed;
};

/* What the checksum of a record's fields is seeded with. */
static inline uint64_t payload_hash(const struct record_key *key, const char *payload, size_t bytes)
{
	return bytes ? key->kernel->hash(payload, bytes, key->seed) : key->seed;
}

/* The checksum of a record's fields and payload, which goes in its first 8 bytes. */
static inline uint64_t record_check(const struct record_key *key, const char *header,
				    uint64_t hashed_payload)
{
	return key->kernel->hash(header + 8, RECORD_FIELD_BYTES, hashed_payload);
}

/* record_encode() for a caller that has the payload_hash(). */
static inline void record_encode_hashed(const struct record_key *key,
					char header[RECORD_HEADER_BYTES],
					const struct record *record, uint64_t hashed_payload)
{
	put64(header + 8, record->kind | record->payload_bytes << 32);
	put64(header + 16, record->offset);
	put64(header + 24, record->len);
	put64(header + 32, record->mask);
	memset(header + 40, 0, RECORD_HEADER_BYTES - 40);
	put64(header, record_check(key, header, hashed_payload));
}

static inline void record_encode(const struct record_key *key, char header[RECORD_HEADER_BYTES],
				 const struct record *record, const char *payload)
{
	record_encode_hashed(key, header, record,
			     payload_hash(key, payload, record->payload_bytes));
}

/* Return: whether the fields are in range. Read the payload next, and ask record_is_whole(). */
bool record_decode(const char header[RECORD_HEADER_BYTES], struct record *record);

static inline bool record_is_whole(const struct record_key *key, const char *header,
				   const struct record *record, const char *payload)
{
	return get64(header) ==
	       record_check(key, header, payload_hash(key, payload, record->payload_bytes));
}

#define ATOMIC_MAX_EXTENTS 128
#define ATOMIC_MAX_BYTES (256 * KIB)
#define LANE_MAX_HEADER_BYTES (64 + 16 * ATOMIC_MAX_EXTENTS)

/* A lane's header takes whole lines; the extents' bytes follow in order, each from a new line. */
static inline size_t lane_header_bytes(size_t count)
{
	return round_up(16 + 16 * count, LINE_BYTES);
}

/* An extent with a NULL buffer is zeros, and has no bytes in the lane. */
static inline size_t lane_extent_bytes(const struct pmraid_iov *extent)
{
	return extent->buf ? round_up(extent->len, LINE_BYTES) : 0;
}

/* `data_check` is the hash of the extents' bytes, chained from the seed a block at a time. */
void lane_encode(const struct record_key *key, char header[LANE_MAX_HEADER_BYTES],
		 const struct pmraid_iov *extents, size_t count, uint64_t data_check);

/* Whether a lane's first line could start a record. */
bool lane_is_started(const char line[LINE_BYTES]);

/*
 * Decodes a whole lane for a volume of `size` bytes; the extents point into it.
 * Return: the number of extents, or 0 if there is no whole record.
 */
size_t lane_decode(const struct record_key *key, const char lane[LANE_BYTES], uint64_t size,
		   struct pmraid_iov extents[ATOMIC_MAX_EXTENTS]);

#endif
