/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting and stopping the upper layers of an assembled volume's handle. */
#ifndef API_HANDLE_H
#define API_HANDLE_H

#include <errno.h>

#include "base/error.h"
#include "volume/volume.h"

/* Checks the arguments that pmraid_create() and pmraid_open() share. */
static inline int handle_check_call(struct pmraid **vol, uint64_t flags, uint64_t known_flags)
{
	if (!vol)
		return refuse(-EINVAL, "vol is NULL; pass where to put the handle");
	if (flags & ~known_flags)
		return refuse(-EINVAL, "flags %#llx are unknown, or not for this call",
			      (unsigned long long)(flags & ~known_flags));
	return 0;
}

#define HANDLE_FLAGS (PMRAID_OPEN_PREFAULT | PMRAID_OPEN_NO_THREAD | PMRAID_OPEN_NO_SIGBUS_HANDLER)

/* Starts repair and, where the handle is to have one, the service thread. */
int handle_start_service(struct pmraid *vol, const char *const names[], size_t count);

/* Undoes handle_start_service(). Accepts a handle that it was never called on. */
void handle_stop_service(struct pmraid *vol);

/* Frees a handle at any stage of its opening, storing nothing. Accepts NULL. */
void handle_discard(struct pmraid *vol);

#endif
