/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/excuse.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/error.h"

/* The handler walks these at any time, so they are used again, and never freed. */
static struct excuse {
	_Atomic uintptr_t start; /* 0 if it is free */
	_Atomic size_t bytes;
	struct excuse *next;
} *_Atomic excuses;

int excuse_range(const char *base, size_t bytes)
{
	struct excuse *excuse;

	for (excuse = excuses; excuse; excuse = excuse->next) {
		if (atomic_compare_exchange_strong(&excuse->start, &(uintptr_t){ 0 },
						   (uintptr_t)base)) {
			excuse->bytes = bytes;
			return 0;
		}
	}
	excuse = malloc(sizeof(*excuse));
	if (!excuse)
		return no_memory();
	*excuse = (struct excuse){ (uintptr_t)base, bytes, excuses };
	while (!atomic_compare_exchange_weak(&excuses, &excuse->next, excuse))
		;
	return 0;
}

void excuse_end(const char *base)
{
	for (struct excuse *excuse = excuses; excuse; excuse = excuse->next) {
		if (excuse->start == (uintptr_t)base) {
			excuse->bytes = 0;
			excuse->start = 0;
		}
	}
}

bool excuse_covers(const void *address)
{
	for (const struct excuse *excuse = excuses; excuse; excuse = excuse->next)
		if ((uintptr_t)address - excuse->start < excuse->bytes)
			return true;
	return false;
}
