/* SPDX-License-Identifier: BSD-3-Clause */
/* A writing handle's service thread: it does the repairs and answers the tools. */
#ifndef CONTROL_SERVICE_H
#define CONTROL_SERVICE_H

#include "volume/volume.h"

int service_start(struct pmraid *vol);

/* Ends the thread. This and service_free() accept a handle that has none. */
void service_halt(struct pmraid *vol);

/*
 * Frees what the thread used. Call repair_close() first, so that nothing uses the eventfd any more.
 */
void service_free(struct pmraid *vol);

#endif
