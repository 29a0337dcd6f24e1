/* SPDX-License-Identifier: BSD-3-Clause */
/* Linked into pmraid in front of the C library, so that it runs $DAYS days from now. */
#include <stdlib.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
time_t __real_time(time_t *now);
time_t __wrap_time(time_t *now);

time_t __wrap_time(time_t *now)
{
	const char *days = getenv("DAYS");
	time_t later = __real_time(NULL) + (days ? strtol(days, NULL, 10) : 0) * 86400;

	if (now)
		*now = later;
	return later;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
