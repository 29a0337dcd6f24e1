/* SPDX-License-Identifier: BSD-3-Clause */
/* What is known to be wrong with an open member. It lives in DRAM only. */
#ifndef MEMBER_DAMAGE_H
#define MEMBER_DAMAGE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct damage {
	atomic_bool dead; /* it can no longer be relied on, and is to be failed */
	pthread_mutex_t sync_mutex;
};

/* Whoever allocates a member calls these. */
void damage_init(struct damage *damage);
void damage_destroy(struct damage *damage);

#endif
