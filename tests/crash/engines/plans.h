/* SPDX-License-Identifier: BSD-3-Clause */
/* The volumes that engines are crashed on, and what a test expects of a trial. */
#ifndef CRASH_ENGINES_PLANS_H
#define CRASH_ENGINES_PLANS_H

#include "boots.h"

enum {
	ON_MIRROR,
	ON_LEVEL_5,
	ON_LEVEL_6,
	ON_STRIPS,
	ON_SUMMED_MIRROR,
	ON_SUMMED_STRIPS,
	ON_LEVEL_0,
	ON_LARGE_STRIPS,
	ON_SUMMED_LEVEL_6,
	VOLUME_KINDS
};

/* How many kinds of volume each story gets: one, or in a long run `most`. */
unsigned plan_rounds(unsigned most);

/*
 * A trial with no story yet. Consecutive numbers have different kinds of volume. Some are degraded
 * from the start, and some are not on DAX.
 */
struct trial plan_trial(uint64_t number, struct counts *counts);

/* Puts a trial on a whole volume of this kind, on DAX. */
void plan_on_kind(struct trial *trial, unsigned kind);

/* Fails the test unless every promise holds. */
void expect_promises_kept(struct trial *trial);

/*
 * Fails the test unless a crash breaks a promise, in one of several tries with other choices; and
 * unless that same try keeps them all without the trial's planted bug, if it has one.
 */
void expect_a_broken_promise(const struct trial *trial, const char *cause);

void print_counts(const struct counts *counts);
/* Prints the counts, and fails the test if a kind of state is missing. */
void expect_variety(const struct counts *counts);

/* Fixes the seed of a usual run, and lets an argument choose tests by name. */
void plan_run(int argc, char **argv);

#endif
