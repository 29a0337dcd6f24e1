/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/nbd/libnbd.h"

#include <errno.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/library.h"

struct nbd_calls nbd;

#define NBD_ENTRY(name) { "nbd_" #name, (void *)&nbd.name, false },
static const struct library_call calls[] = {
	{ "nbd_set_tls_hostname", (void *)&nbd.set_tls_hostname, true }, NBD_CALLS(NBD_ENTRY)
};

int libnbd_load(const char *uri)
{
	static struct library library = { "libnbd.so.0", calls, COUNT_OF(calls),
					  PTHREAD_MUTEX_INITIALIZER, false };
	const char *why = library_load(&library);

	if (!why)
		return 0;
	return refuse(-ENOTSUP, "%.512s is remote, and libnbd cannot be loaded (%s); install it",
		      uri, why);
}
