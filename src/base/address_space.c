/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/address_space.h"

#include <stddef.h>
#include <sys/mman.h>

char *address_space_reserve(uint64_t bytes, uint64_t align, uint64_t phase)
{
	char *start = mmap(NULL, bytes + align, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint64_t lead;

	if (start == MAP_FAILED)
		return NULL;
	lead = (phase - (uintptr_t)start) & (align - 1);
	if (lead)
		munmap(start, lead);
	munmap(start + lead + bytes, align - lead);
	return start + lead;
}
