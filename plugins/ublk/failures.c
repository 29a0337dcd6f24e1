/* SPDX-License-Identifier: BSD-3-Clause */
#include "failures.h"

#include <libpmraid.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "blockdev/log.h"

struct failures {
	uint64_t count;
	char first[PMRAID_MESSAGE_BYTES + 80];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct failures pending;

void failures_add(const char *request, uint64_t len, uint64_t offset, const char *reason)
{
	pthread_mutex_lock(&lock);
	if (!pending.count++)
		snprintf(pending.first, sizeof(pending.first),
			 "%s of %" PRIu64 " bytes at %" PRIu64 ": %s", request, len, offset,
			 reason);
	pthread_mutex_unlock(&lock);
}

void failures_log(void)
{
	struct failures taken;

	pthread_mutex_lock(&lock);
	taken = pending;
	pending.count = 0;
	pthread_mutex_unlock(&lock);
	if (taken.count == 1)
		log_trouble("%s", taken.first);
	else if (taken.count)
		log_trouble("%" PRIu64 " requests failed; the first was a %s", taken.count,
			    taken.first);
}
