/* SPDX-License-Identifier: BSD-3-Clause */
/* The service thread: it does the repairs and answers the tools. */
#ifndef REPAIR_SERVICE_H
#define REPAIR_SERVICE_H

#include "repair/repair.h"

int service_start(struct repair *repair);

/* These two do nothing where there is no thread. */
void service_wake(struct service *service);
void service_stop(struct repair *repair);

#endif
