/* SPDX-License-Identifier: BSD-3-Clause */
/* What the calling thread's I/O has cost so far. */
#ifndef COSTS_H
#define COSTS_H

#include <libpmraid.h>

#include "base/bits.h"

extern _Thread_local struct pmraid_costs thread_costs STATIC_TLS;

#endif
