/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/stand_in.h"

#include "base/cancel.h"
#include "group/sector_check.h"
#include "group/span.h"
#include "meta/observer.h"

static struct spot spot_of(const struct pmraid *vol, struct range part, const struct group **group)
{
	struct place place = volume_place(vol, part.start);
	struct spot spot = group_spot(place.group, group_members(place.group), 0, place.offset);

	*group = place.group;
	spot.span.len = part.end - part.start;
	return spot;
}

/* What is computed is verified, as a corrupt member would otherwise spoil another's bytes. */
static bool fetch(const struct group *group, struct spot spot, char *out)
{
	const struct member_set *set = group_members(group);
	bool failed = false;

	return (has_sums(group)
			? sectors_fetch(group, set, spot.position, 0, spot.span, out, &failed)
			: span_fetch(group, set, spot.position, 0, spot.span, out)) ==
	       spot.span.len;
}

uint64_t stand_in_fill(const struct pmraid *vol, const struct stand_in *stand_in, struct range part)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	uint64_t missing = 0;

	for (uint64_t at = part.start, len; at < part.end; at += len) {
		uint64_t within = at - stand_in->range.start;
		char *bytes = block + at % BLOCK_BYTES;
		const struct group *group;
		struct spot spot;

		len = clip_to_unit(at, part.end - at, BLOCK_BYTES);
		spot = spot_of(vol, (struct range){ at, at + len }, &group);
		/* Computing stores partial sums, which must not show. */
		if (fetch(group, spot, bytes))
			vol->kernel->load(stand_in->bytes + within, bytes, len);
		else
			missing |= bit((unsigned)(within / BLOCK_BYTES));
	}
	return missing;
}

void stand_ins_follow(struct pmraid *vol, const struct piece *piece)
{
	struct range written = { piece->volume_offset, piece->volume_offset + piece->len };

	for (const struct stand_in *stand_in = piece->group->locks[cell_of(piece->row)].stand_ins;
	     stand_in; stand_in = stand_in->next) {
		struct range part = range_overlap(stand_in->range, written);

		if (!range_is_empty(part) && stand_in_fill(vol, stand_in, part)) {
			DEFER_CANCELLATION();
			const struct group *group;
			struct spot spot = spot_of(vol, part, &group);

			meta_announce_bad(vol, group, bit(spot.position), spot.span);
		}
	}
}
