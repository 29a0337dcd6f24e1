/* SPDX-License-Identifier: BSD-3-Clause */
/* A subject as it is while it is mapped: the same state, with other calls. */
#ifndef BENCH_VIEW_H
#define BENCH_VIEW_H

#include "subject.h"

/* It points into itself, so it cannot be moved. */
struct view {
	struct subject subject;
	struct subject_ops ops;
};

/* Both return 0, or -1 after printing why. */
int view_open(struct view *view, const struct subject *subject, enum access access, uint64_t bytes);
int view_close(const struct view *view);

#endif
