/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls of one build of libpmraid. Two builds are called alike, so that neither pays more. */
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include <libpmraid.h>
#include <stdbool.h>

/* What every build has. */
#define LIBRARY_CALLS(X)                                                                           \
	X(close)                                                                                   \
	X(create)                                                                                  \
	X(errormsg)                                                                                \
	X(fail)                                                                                    \
	X(get_progress)                                                                            \
	X(locate) X(member_get_info) X(read) X(replace) X(scrub) X(wait) X(write) X(writev)

/* A build that cannot map a mirror for stores lacks some of these. */
#define LIBRARY_MAP_CALLS(X) X(copy) X(drain) X(flush) X(map) X(persist) X(unmap)

#define DECLARE_CALL(name) __typeof__(pmraid_##name) *(name);

struct library {
	const char *path; /* NULL for the build that the program is linked with */
	LIBRARY_CALLS(DECLARE_CALL)
	DECLARE_CALL(readv) /* NULL in a build from before that call */
	LIBRARY_MAP_CALLS(DECLARE_CALL)
	bool lacks_maps;
};

extern const struct library library_linked;

/* Loads another build for the rest of the process. Return: 0, or -1 after printing why. */
int library_load(struct library *library, const char *path);

/* Return: 0 if a call's @result is 0, or else -1 after printing the build's message. */
int library_checked(const struct library *library, int result);

static inline int linked_checked(int result)
{
	return result ? library_checked(&library_linked, result) : 0;
}

#endif
