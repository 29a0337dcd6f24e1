/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A parcel: what one step of a backup has read from the volume, on its way to the file. A tool
 * shares parcels with the application that holds the volume, so their layout never changes.
 */
#ifndef BACKUP_PARCEL_H
#define BACKUP_PARCEL_H

#include "base/ranges.h"

/* The most that a last pass can take. */
#define PARCEL_BYTES (8 * MIB)
#define PARCEL_UNIT (4 * KIB)
#define PARCEL_EXTENTS (PARCEL_BYTES / PARCEL_UNIT)

struct parcel {
	uint64_t count;	     /* of `extents` */
	uint64_t left_bytes; /* that are known to need copying after these */
	uint64_t is_last;

	/* Only the last parcel has these. */
	uint64_t time_ns, pause_ns, slowed_ns; /* as in struct pmraid_backup_report */
	uint64_t lost_count;
	struct range lost[MAX_RANGES];

	struct range extents[PARCEL_EXTENTS];
	_Alignas(PARCEL_UNIT) char data[PARCEL_BYTES]; /* of the extents, end to end */
};

#endif
