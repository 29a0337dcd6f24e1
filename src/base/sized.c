/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/sized.h"

#include <errno.h>
#include <libpmraid.h>
#include <string.h>

#include "base/bits.h"
#include "base/error.h"

/* No struct will grow this large, so a larger size is one that the caller never set. */
#define MOST_BYTES (64 * KIB)

static int size_of(const void *theirs, const char *type, size_t *sz)
{
	memcpy(sz, theirs, sizeof(*sz));
	if (*sz < sizeof(*sz) || *sz > MOST_BYTES)
		return refuse(-EINVAL, "sz is %zu; set it to sizeof(struct %s)", *sz, type);
	return 0;
}

int sized_read(void *ours, size_t size, const void *theirs, const char *type)
{
	size_t sz;

	memset(ours, 0, size);
	if (!theirs)
		return 0;
	if (size_of(theirs, type, &sz))
		return -EINVAL;
	for (size_t at = size; at < sz; at++)
		if (((const char *)theirs)[at])
			return refuse(-EINVAL,
				      "struct %s sets a field that libpmraid " PMRAID_VERSION
				      " does not know; zero it, or upgrade the library",
				      type);
	memcpy(ours, theirs, min64(sz, size));
	return 0;
}

int sized_write(void *theirs, const void *ours, size_t size, const char *type)
{
	size_t sz;

	if (!theirs)
		return refuse(-EINVAL, "pass a struct %s to fill, not NULL", type);
	if (size_of(theirs, type, &sz))
		return -EINVAL;
	memcpy(theirs, ours, min64(sz, size));
	if (sz > size)
		memset((char *)theirs + size, 0, sz - size);
	memcpy(theirs, &sz, sizeof(sz));
	return 0;
}
