/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/costs.h"

#include "base/sized.h"

_Thread_local struct pmraid_costs thread_costs STATIC_TLS;

int pmraid_get_thread_costs(struct pmraid_costs *costs)
{
	return sized_write(costs, &thread_costs, sizeof(thread_costs), "pmraid_costs");
}
