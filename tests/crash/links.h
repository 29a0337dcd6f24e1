/* SPDX-License-Identifier: BSD-3-Clause */
/* The library's connection to an NBD server, on the recorder's devices. */
#ifndef CRASH_LINKS_H
#define CRASH_LINKS_H

#include "member/member.h"
#include "rng.h"

/* What becomes of the writes that a dying link had not fenced. */
enum link_end {
	END_CACHED,	/* some reached the server, which lives on and has not flushed them */
	END_SERVER_CUT, /* the server lost power */
	END_LATE,	/* some land only when the library waits for them, or else too late */
	END_COUNT
};

struct doom {
	unsigned device;
	unsigned steps; /* its link dies at this write or fence, counted from 1; 0 for never */
	enum link_end end;
	struct rng *rng;
	uint64_t *gone; /* gets the device's bit at the death */
};

/* The caller frees it. Return: NULL if there is no memory. */
struct link *link_new(struct member *member, unsigned device);

/* For the current run only. Return: whether the doom that it replaces had come to pass. */
bool links_doom(struct doom doom);

/* Whether the current doom has come to pass. */
bool links_have_died(void);

#endif
