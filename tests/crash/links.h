/* SPDX-License-Identifier: BSD-3-Clause */
/* The simulator's backend for remote members: links to servers on the recorder's devices. */
#ifndef CRASH_LINKS_H
#define CRASH_LINKS_H

#include "member/backend.h"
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
	uint64_t steps; /* its link dies at this write or fence, counted from 1; 0 for never */
	enum link_end end;
	struct rng *rng;
	uint64_t *gone; /* gets the device's bit at the death */
};

/* Each link_NAME() is the operation NAME of struct member_ops. */
int link_open(struct member *member, const struct connect_opts *how);
void link_close(struct member *member);
bool link_read(const struct member *member, uint64_t offset, void *buf, size_t len);
uint64_t link_write(struct member *member, uint64_t offset, const void *src, size_t len);
bool link_fence(struct member *member, uint64_t ticket, bool leftovers, enum fence_site site);
void link_await_late_writes(struct member *member, const atomic_bool *cancel);
enum drain_result link_drain(struct member *member, uint64_t wait_ms);

/* Sets the doom, for the current run only. Return: whether the last one had come to pass. */
bool links_doom(struct doom doom);

/* Counts a step of a device's link. Return: the doom, if it is to die at this one; else NULL. */
const struct doom *links_step(unsigned device);

/* Whether the current doom has come to pass. */
bool links_have_died(void);

#endif
