/* SPDX-License-Identifier: BSD-3-Clause */
/* The health of volumes in Prometheus's text format. */
#ifndef CLI_PROMETHEUS_H
#define CLI_PROMETHEUS_H

#include "health.h"

/* The volumes' UUIDs differ. @status is the command's own. */
void prometheus_print(const struct health volumes[], size_t count, int status);

#endif
