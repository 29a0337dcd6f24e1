/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/warnings.h"

#include <stddef.h>
#include <sys/eventfd.h>

enum {
	WARNING_FREE,
	WARNING_BUSY,
	WARNING_READY
};

/* Makes a warning that is in this state busy. Return: NULL if there is none. */
static struct warning *claim(struct warnings *warnings, int state)
{
	for (struct warning *at = warnings->at; at < warnings->at + MOST_WARNINGS; at++) {
		int expected = state;

		if (atomic_load(&at->state) == state &&
		    atomic_compare_exchange_strong(&at->state, &expected, WARNING_BUSY))
			return at;
	}
	return NULL;
}

void warnings_add(struct warnings *warnings, const struct suspect *suspect)
{
	struct warning *warning = suspect->slots ? claim(warnings, WARNING_FREE) : NULL;
	int wake_fd = atomic_load(&warnings->wake_fd);

	if (!warning)
		return;
	warning->suspect = *suspect;
	atomic_store(&warning->state, WARNING_READY);
	if (wake_fd >= 0)
		eventfd_write(wake_fd, 1);
}

bool warnings_take(struct warnings *warnings, struct suspect *suspect)
{
	struct warning *warning = claim(warnings, WARNING_READY);

	if (!warning)
		return false;
	*suspect = warning->suspect;
	atomic_store(&warning->state, WARNING_FREE);
	return true;
}

bool warnings_are_waiting(const struct warnings *warnings)
{
	for (unsigned i = 0; i < MOST_WARNINGS; i++)
		if (atomic_load(&warnings->at[i].state) == WARNING_READY)
			return true;
	return false;
}
