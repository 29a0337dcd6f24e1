/* SPDX-License-Identifier: BSD-3-Clause */
/* Making a mapped member fault at a chosen store or fence of a write. */
#ifndef CRASH_FAULTS_H
#define CRASH_FAULTS_H

#include "explore.h"

#define MOST_MOMENTS 1024

/* A fence, or a run of stores to consecutive bytes. Each store and each fence is one tick. */
struct moment {
	uint64_t tick, ticks;
	char *media; /* of the first store, or of an msync; NULL for SFENCE */
	bool is_fence;
};

/* What a write does when nothing faults. */
struct script {
	unsigned count;
	struct moment moments[MOST_MOMENTS];
};

enum mishap_kind {
	MISHAP_DEATH,	    /* every store to the device faults, and its msync fails */
	MISHAP_POISON,	    /* loads and stores in the block fault, until it is cleared */
	MISHAP_FULL_PAGE,   /* stores to the block have no space */
	MISHAP_FULL_MEMBER, /* no store to the device has space */
	MISHAP_FULL_LOG,    /* the same after a record, for which the member may be failed */
};

struct mishap {
	enum mishap_kind kind;
	uint64_t tick; /* it happens just before this one */
	char *block;   /* on the device that it happens to */
};

/* Whether the volume still has all its data without this device. */
bool can_spare_device(const struct life *life, unsigned device);

/* life_send() that also writes down the stores and fences on mapped members. */
int send_and_note(struct life *life, struct script *script);

/*
 * life_send() with a mishap, from which moment on the life is crashed if `crashes` is set. A
 * shortage ends with the call.
 */
int send_with_mishap(struct life *life, struct mishap mishap, bool crashes);

#endif
