// SPDX-License-Identifier: BSD-3-Clause
#include "pinned.h"

#include <sched.h>

unsigned pinned_cpu_count(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) ? 0 : (unsigned)CPU_COUNT(&allowed);
}

int pinned_start(pthread_t *thread, unsigned index, void *(*run)(void *), void *arg)
{
	cpu_set_t allowed, one;
	pthread_attr_t attr;
	int err = pthread_attr_init(&attr);

	if (err)
		return err;
	if (!sched_getaffinity(0, sizeof(allowed), &allowed)) {
		unsigned skip = index % (unsigned)CPU_COUNT(&allowed);
		size_t cpu = 0;

		while (!CPU_ISSET(cpu, &allowed) || skip--)
			cpu++;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		err = pthread_attr_setaffinity_np(&attr, sizeof(one), &one);
	}
	if (!err)
		err = pthread_create(thread, &attr, run, arg);
	pthread_attr_destroy(&attr);
	return err;
}
