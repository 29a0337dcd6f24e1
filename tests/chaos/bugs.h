/* SPDX-License-Identifier: BSD-3-Clause */
/* Bugs that a test can plant in the library. */
#ifndef CHAOS_BUGS_H
#define CHAOS_BUGS_H

enum bug {
	BAD_BIT,
	UNMARKED_WRITE,
	UNREAD_LOG,
	UNFINISHED_BATCH,
	FALSE_EIO,
	UNWATCHED_MEMBER,
	UNCARRIED_PERSIST,
	IDLE_RESYNC,
	STALE_STAND_IN,
	LEAKED_DESCRIPTOR,
	LEAKED_THREAD,
	LEAKED_MAPPING,
	LEAKED_MEMORY
};

extern enum bug planted;

#endif
