/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Stand-ins: DRAM that a map of a parity volume shows where a data chunk's member is lost or bad.
 *
 * A stand-in has one unit of the volume: 64 KiB, or a chunk if that is less. It belongs to its
 * row's lock, under which it is filled and each write keeps it in step. map/ decides which there
 * are.
 */
#ifndef IO_STAND_IN_H
#define IO_STAND_IN_H

#include "volume/volume.h"

#define MOST_STAND_INS 1024
#define STAND_IN_BYTES (64 * KIB)
#define ALL_STAND_IN_BYTES (MOST_STAND_INS * STAND_IN_BYTES)

struct stand_in {
	_Atomic(struct row_lock *) owner; /* NULL while it is free; its lock guards the rest */
	struct stand_in *next;		  /* in the owner's list */
	struct range range;
	char *bytes;
};

struct stand_ins {
	int fd; /* a memfd with all their bytes, in order; past its end, a mapping gives SIGBUS */
	atomic_uint hand; /* counts round them, so that the oldest is the next to be taken */
	atomic_uint used;
	struct stand_in at[MOST_STAND_INS];
};

static inline uint64_t stand_in_unit(const struct group *group)
{
	return min64(bit(group->row_shift), STAND_IN_BYTES);
}

/*
 * Brings a part of a stand-in up to date. Loads see each word old or new meanwhile.
 * Return: a mask of the stand-in's blocks that could not be read or computed.
 */
uint64_t stand_in_fill(const struct pmraid *vol, const struct stand_in *stand_in,
		       struct range part);

/* Brings the stand-ins for a piece up to date, or else takes them out of the maps. */
void stand_ins_follow(struct pmraid *vol, const struct piece *piece);

#endif
