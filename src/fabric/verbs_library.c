/* SPDX-License-Identifier: BSD-3-Clause */
#include "fabric/verbs_library.h"

#include <errno.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/library.h"

struct verbs_calls verbs;

#define VERBS_ENTRY(name) { #name, (void *)&verbs.name, false },
static const struct library_call calls[] = { VERBS_CALLS(VERBS_ENTRY) };

int verbs_load(void)
{
	static struct library library = { "librdmacm.so.1", calls, COUNT_OF(calls),
					  PTHREAD_MUTEX_INITIALIZER, false };
	const char *why = library_load(&library);

	if (!why)
		return 0;
	return refuse(-ENOTSUP, "librdmacm cannot be loaded (%s); install rdma-core's libraries",
		      why);
}
