/* SPDX-License-Identifier: BSD-3-Clause */
/* The service thread: it does the repairs and answers the tools. */
#ifndef CONTROL_SERVICE_H
#define CONTROL_SERVICE_H

#include "repair/repair.h"

int service_start(struct repair *repair);

/* Moves the caller near a node if it is the service thread; a program's own threads stay put. */
void service_go_near(struct repair *repair, int node);

/* These two do nothing where there is no thread. */
void service_wake(struct service *service);
/* Ends the thread; then service_stop() frees the rest, once nothing can call service_wake(). */
void service_halt(struct repair *repair);
void service_stop(struct repair *repair);

#endif
