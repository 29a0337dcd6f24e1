/* SPDX-License-Identifier: BSD-3-Clause */
/* The volume that stands for each level. */
#ifndef BENCH_LAYOUT_H
#define BENCH_LAYOUT_H

#include <libpmraid.h>
#include <stdbool.h>

struct layout {
	enum pmraid_level level;
	unsigned members;
	unsigned data_members; /* how many members' worth of capacity the volume has */
	uint64_t chunk_bytes;  /* 0: the library's default */
	uint64_t page_bytes;   /* of page strips; 0: md's layout */
	bool checksums;
};

#define LAYOUT_COUNT 7
extern const struct layout layouts[LAYOUT_COUNT];

/* The usual volume of @level; with @members, unless that is 0. */
struct layout layout_of(enum pmraid_level level, unsigned members);

/* What follows the level in a report: " strips", or nothing. */
static inline const char *layout_suffix(const struct layout *layout)
{
	return layout->page_bytes ? " strips" : "";
}

/* How much of each member it takes to hold @volume_bytes, with the padding and checksums. */
uint64_t layout_share_bytes(const struct layout *layout, uint64_t volume_bytes);

/* The slot that the degraded cases do without. */
#define LOST_SLOT 0

/* Where level 5 keeps a byte and its parity in md's layout: left-symmetric. */
struct place {
	unsigned slot, parity_slot;
	uint64_t offset; /* from the start of the data of both */
};

static inline struct place layout_place(const struct layout *layout, uint64_t offset)
{
	uint64_t chunk = offset / layout->chunk_bytes, row = chunk / layout->data_members;
	unsigned parity = layout->members - 1 - (unsigned)(row % layout->members);

	return (struct place){
		.slot = (parity + 1 + (unsigned)(chunk % layout->data_members)) % layout->members,
		.parity_slot = parity,
		.offset = row * layout->chunk_bytes + offset % layout->chunk_bytes,
	};
}

/* These two are for level 5, and for page strips only if they need no padding. */

/* The slot that holds the first byte of the chunk or page at @offset. */
unsigned layout_first_slot(const struct layout *layout, uint64_t offset);
/* Whether reading the chunk or page at @offset needs parity once LOST_SLOT has gone. */
bool layout_is_lost(const struct layout *layout, uint64_t offset);

#endif
