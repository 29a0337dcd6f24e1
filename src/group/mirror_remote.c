/* SPDX-License-Identifier: BSD-3-Clause */
/* The remote copies' part in a mirror's write. They are sent requests, which a fence waits for. */
#include "group/mirror.h"
#include "group/span.h"

/*
 * An intent says where two copies may differ, so it need only be on one of each pair. A single
 * remote member can therefore go without, which saves a round trip: if it survives alone it has
 * nothing to differ from, and a local member that is re-added brings its own log.
 *
 * There are three exceptions. Recovery does not read a joiner's log, so a remote holder cannot
 * leave the intent to a joiner. On a MEMBER_PARTIAL_FLUSH member, recovery must know which bytes to
 * write again. And with checksums, even a lone copy's bytes may differ from their sums.
 */
static bool remote_needs_intents(const struct group *group, const struct member_set *set)
{
	unsigned holders = count_bits(set->live);
	unsigned remotes = 0;

	for (unsigned i = 0; i < set->count; i++) {
		if (set->all[i]->caps & MEMBER_PARTIAL_FLUSH)
			return true;
		remotes += !set->all[i]->base;
	}
	return has_sums(group) || remotes > 1 || (set->local != set->live && set->count > holders);
}

/* A request that cannot be sent has killed its member, and the fence then fails. */
void remote_log(const struct piece *piece, const char *intent, struct pending *pending)
{
	const struct member_set *set = piece->set;

	for (unsigned i = remote_needs_intents(piece->group, set) ? 0 : set->count; i < set->count;
	     i++)
		if (!set->all[i]->base)
			member_store(set->all[i], cell_offset(piece->group, cell_of(piece->row)),
				     intent, RECORD_HEADER_BYTES, pending);
}

/* The start of a piece is what is remembered of it, for catch_up_kept_writes(). */
static struct acked_write acked_part(const struct piece *piece)
{
	return (struct acked_write){ piece->offset,
				     clip_to_unit(piece->offset, piece->len, BLOCK_BYTES),
				     piece->note };
}

static void forget_if_overwritten(struct acked_write *acked, struct span span)
{
	if (acked->offset < span.offset + span.len && span.offset < acked->offset + acked->len)
		acked->len = 0;
}

void remote_store(struct piece *piece, struct span span, const char *src, struct pending *pending)
{
	const struct member_set *set = piece->set;

	for (unsigned i = 0; i < set->count; i++) {
		struct member *member = set->all[i];

		if (member->base)
			continue;
		forget_if_overwritten(&member->acked_writes[cell_of(piece->row)], span);
		span_store(piece->group, member, span, src, pending);
	}
	if (span.offset == piece->offset)
		piece->note =
			piece->group->key.kernel->hash(src ? src : zeros, acked_part(piece).len, 0);
}

void remote_note_acked(const struct piece *piece)
{
	for (unsigned i = 0; i < piece->set->count; i++)
		if (!piece->set->all[i]->base)
			piece->set->all[i]->acked_writes[cell_of(piece->row)] = acked_part(piece);
}
