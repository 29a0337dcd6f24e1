/* SPDX-License-Identifier: BSD-3-Clause */
/* Times writes to a mirror with a remote copy, beside bare writes to the same server. */
#ifndef BENCH_REMOTE_H
#define BENCH_REMOTE_H

#include "runner.h"

#define REMOTE_THREADS 4

/* Both need the setup's server. They read only to check, and then from the server's files. */
extern const struct subject_ops subject_mirror;
extern const struct subject_ops subject_nbd;

int subject_mirror_describe(void *state, struct volume_facts *facts);

/* As stage_run(), with an nbdkit that lasts as long as the call. */
int remote_run(struct run *run, const struct trials *trials);

#endif
