/* SPDX-License-Identifier: BSD-3-Clause */
/* A queue of reported poison, which a signal handler fills and the service thread empties. */
#ifndef MAP_WARNINGS_H
#define MAP_WARNINGS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define MOST_WARNINGS 64

/* A range in which Linux has reported poison. It lies on one of several members of a group. */
struct suspect {
	uint64_t slots;	      /* a mask; empty for a member that has no slot */
	uint64_t offset, len; /* from the start of the member */
};

struct warnings {
	atomic_int wake_fd; /* an eventfd that each warning wakes, or -1 */
	struct warning {
		atomic_int state;
		struct suspect suspect;
	} at[MOST_WARNINGS];
};

/* Safe in a signal handler. If the queue is full, the poison is left for an access to find. */
void warnings_add(struct warnings *warnings, const struct suspect *suspect);

/* Takes one warning. Return: false if there is none. */
bool warnings_take(struct warnings *warnings, struct suspect *suspect);

bool warnings_are_waiting(const struct warnings *warnings);

#endif
