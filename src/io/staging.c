/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/staging.h"

#include "base/thread_heap.h"

#define STAGING_BYTES ATOMIC_MAX_BYTES

int staging_begin(struct staging *staging, const struct pmraid_iov *extents, size_t count)
{
	staging->cursor = (struct cursor){ extents, extents + count, 0 };
	return thread_heap_reserve(&thread_heap.staging, STAGING_BYTES) ? 0 : no_memory();
}

bool staging_next(const struct pmraid *vol, struct staging *staging)
{
	struct cursor *cursor = &staging->cursor;
	size_t used = 0;

	for (staging->count = 0; staging->count < ATOMIC_MAX_EXTENTS && cursor_has_more(cursor);) {
		uint64_t offset = cursor->extent->offset + cursor->done;
		size_t len = cursor->extent->len - cursor->done;
		char *copy = thread_heap.staging + used;

		if (len > STAGING_BYTES - used && staging->count)
			break;
		if (len > STAGING_BYTES)
			len = round_down(offset + STAGING_BYTES, MAX_PAGE_BYTES) - offset;
		vol->kernel->load(copy, (const char *)cursor->extent->buf + cursor->done, len);
		staging->extents[staging->count++] = (struct pmraid_iov){ offset, copy, len };
		cursor->done += len;
		used += len;
	}
	return staging->count;
}
