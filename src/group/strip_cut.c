/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing how to write the parts of pages at the ends of a piece. */
#include "group/strip.h"

/* A step's two fences take about as long as storing this much. */
#define STEP_BYTES (4 * KIB)

/*
 * Whether redoing a page's whole strip moves fewer bytes than a step for each fragment would. Such
 * a step reads and stores the data, and reads, logs and stores each parity.
 */
static bool redo_is_cheaper(const struct group *group, uint64_t start, size_t len)
{
	const struct strips *strips = &group->strips;
	uint64_t steps = fragment_of(strips, start + len - 1) - fragment_of(strips, start) + 1;

	return steps > 1 &&
	       STEP_BYTES + strips->page_bytes - len + 2 * strips->fragment_bytes * group->width <
		       steps * STEP_BYTES + (2 + 3 * group->parities) * len;
}

struct strip_cut strip_cut_ragged(const struct group *group, uint64_t from, size_t len, bool fresh)
{
	const struct strips *strips = &group->strips;
	uint64_t start = from & (strips->page_bytes - 1);
	size_t head = min64(len, strips->page_bytes - start);
	size_t tail = (len - head) & (strips->page_bytes - 1);

	if (head < strips->page_bytes && !redo_is_cheaper(group, start, head)) {
		uint64_t end = (fragment_of(strips, start) + 1) * strips->fragment_bytes;

		return (struct strip_cut){ STRIP_FRAGMENT, min64(head, end - start), 1 };
	}
	/* The rest of a page is not fresh, so a part of one is redone even by a fresh write. */
	if (head < strips->page_bytes && fresh)
		return (struct strip_cut){ STRIP_REDO, head, 1 };
	if (tail && (fresh || !redo_is_cheaper(group, 0, tail)))
		len -= tail;
	return (struct strip_cut){ fresh ? STRIP_FRESH : STRIP_REDO, len,
				   ((start + len - 1) >> strips->page_shift) + 1 };
}
