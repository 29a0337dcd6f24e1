/* SPDX-License-Identifier: BSD-3-Clause */
/* The operations of a mirror that have files of their own. */
#ifndef GROUP_MIRROR_H
#define GROUP_MIRROR_H

#include "group/log.h"
#include "group/round.h"
#include "group/span.h"

/* mirror_write.c */
void mirror_prefetch(const struct piece *pieces, const struct piece *end);
bool mirror_write(struct round *round);

/* mirror_mapped.c */
bool mirror_write_mapped(struct round *round);

/* mirror_checked.c: the same for a mirror with checksums. */
void checked_mirror_prefetch(const struct piece *pieces, const struct piece *end);
bool checked_mirror_write(struct round *round);

/* mirror_remote.c: what mirror_write() does for the members of a piece that are not mapped. */
void remote_log(const struct piece *piece, const char *intent, struct pending *pending);
/* Sends a span of the piece, or zeros if `src` is NULL, and sets the piece's `note`. */
void remote_store(struct piece *piece, struct span span, const char *src, struct pending *pending);
/* For once the piece is durable. */
void remote_note_acked(const struct piece *piece);

/* Gives an intent to each copy that needs it. Needs a guard. */
static inline void mirror_log(const struct piece *piece, const char *intent,
			      struct pending *pending)
{
	const struct member_set *set = piece->set;

	if (unlikely(set->remote))
		remote_log(piece, intent, pending);
	for (unsigned i = 0; i < set->count; i++)
		if (likely(set->all[i]->base))
			log_header(piece->group, set->all[i], cell_of(piece->row), intent, pending);
}

/* Stores a span on each mapped member that can take it, from one reading of `src`. */
static inline __attribute__((always_inline)) void store_copies(struct round *round,
							       const struct piece *piece,
							       struct span span, const char *src,
							       bool careful)
{
	const struct group *group = piece->group;
	const struct member_set *set = piece->set;
	char *media[2 * MAX_SLOTS];
	unsigned count = 0;

	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		if (careful &&
		    (!member->base || (round->faulted && !is_usable(group, member, span))))
			continue;
		media[count++] = data_at(group, member, span.offset);
		pending_add(&round->pending, member, group->data_offset + span.offset, span.len);
	}
	if (likely(count))
		group->key.kernel->mirror(media, count, src, span.len, set->flush);
}

/* mirror_replay.c */
void mirror_replay(struct recovery *recovery, unsigned position, const struct record *record);

#endif
