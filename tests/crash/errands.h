/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An errand is upkeep that no write runs beside. Each kind has its own work and its own check of
 * what a crash leaves, and errands.c crashes the one and calls the other.
 */
#ifndef CRASH_ERRANDS_H
#define CRASH_ERRANDS_H

#include "explore.h"

/* The volume begins with so many random bytes. */
#define HEAD_BYTES (48 * KIB)

struct errand_variant {
	struct layout_case layout;
	bool checksums;
	uint64_t devices; /* a mask, whose meaning is the kind's */
};

struct errand {
	const struct errand_kind *kind;
	const struct errand_variant *variant;
	uint64_t number;
	enum medium medium;
	struct omission omission;
	struct rng rng;
	struct run run;
	struct pmraid *vol; /* the handle that does the work */
	uint64_t named;	    /* the devices that an open is given */
	bool killed;	    /* the state that is being checked came from a kill, not a power cut */
	uint64_t states;
	char head[HEAD_BYTES];
	char broken[1536];
};

struct errand_kind {
	const struct errand_variant *variants;
	size_t variant_count;
	void (*run)(struct errand *errand);
	void (*check)(struct errand *errand);
	enum fence_site needed; /* without it, some check must fail */
	unsigned images;	/* at each fence */
};

/* Fills in the names of the devices that an open is given. Return: how many. */
size_t errand_name_devices(const struct errand *errand, const char *names[]);

/* These note a failure in the errand, and return whether there is still none. */
bool errand_expect(struct errand *errand, int rc, const char *what);
bool errand_create(struct errand *errand);
bool errand_open(struct errand *errand, struct pmraid **vol);
bool errand_check_head(struct errand *errand, struct pmraid *vol);

/* From now on, work on a new thread, and crash at each fence and between them; or stop. */
void errand_crashes(struct errand *errand, bool crashes);
/* The same for the process that is being checked. */
void errand_crashes_again(struct errand *errand, bool crashes);
/* Crashes here, as between two calls. */
void errand_point(struct errand *errand);
/* Cuts the power of the process that is being checked, and has `next` look at what is left. */
void errand_cut(struct errand *errand, void (*next)(struct errand *errand, const void *arg),
		const void *arg);

/* Runs each variant on each medium, and then shows that the kind needs its fence. */
void errands_test(const struct errand_kind *kind);
/* Fails unless some check of that kind fails when the work lacks this fence. */
void errands_show_need(const struct errand_kind *kind, enum fence_site site, const char *name);

extern const struct errand_kind trusted_repairs, torn_commits;

void a_repair_keeps_to_the_trusted_slots(void **state);
void findings_are_old_or_new(void **state);
void a_spare_survives_a_rename(void **state);
void a_torn_commit_stays_torn(void **state);
void a_torn_rescue_stays_torn(void **state);

#endif
