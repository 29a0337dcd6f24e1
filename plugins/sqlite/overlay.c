/* SPDX-License-Identifier: BSD-3-Clause */
#include "overlay.h"

#include <string.h>

char *overlay_find(struct overlay *overlay, uint64_t start)
{
	/* The search starts at the end, as appends come back to the last block. */
	for (unsigned i = overlay->count; i--;)
		if (overlay->starts[i] == start)
			return overlay->blocks[i];
	return NULL;
}

char *overlay_add(struct overlay *overlay, uint64_t start)
{
	overlay->starts[overlay->count] = start;
	return overlay->blocks[overlay->count++];
}

void overlay_cut(struct overlay *overlay, uint64_t offset)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < overlay->count; i++) {
		if (overlay->starts[i] >= offset)
			continue;
		if (kept != i) {
			overlay->starts[kept] = overlay->starts[i];
			memcpy(overlay->blocks[kept], overlay->blocks[i], BLOCK_BYTES);
		}
		kept++;
	}
	overlay->count = kept;
}
