/* SPDX-License-Identifier: BSD-3-Clause */
/* Levels 1 and 10: the table of operations, and those that read and compare the copies. */
#include "group/mirror.h"

#include "group/checked_replay.h"
#include "group/span.h"

static bool mirror_compute(const struct group *group, const struct member_set *set, uint64_t usable,
			   unsigned position, struct span span, char *out)
{
	(void)position;
	if (usable)
		span_load(group, set->holder[lowest_bit(usable)], span, out);
	return usable;
}

/* Up to a block of a copy: in place if the member is mapped, else loaded into `scratch`. */
static const char *bytes_of(const struct group *group, struct member *member, struct span span,
			    char *scratch)
{
	if (likely(member->base))
		return data_at(group, member, span.offset);
	span_load(group, member, span, scratch);
	return scratch;
}

/* The usable positions whose bytes equal those of `reference`, which is one of them. */
static uint64_t agreeing_with(const struct group *group, const struct member_set *set,
			      uint64_t usable, unsigned reference, struct span span)
{
	char scratch[2][BLOCK_BYTES];
	const char *bytes = bytes_of(group, set->holder[reference], span, scratch[0]);
	uint64_t agreeing = bit(reference);
	unsigned position;

	for_each_bit (position, usable & ~agreeing)
		if (!memcmp(bytes, bytes_of(group, set->holder[position], span, scratch[1]),
			    span.len))
			agreeing |= bit(position);
	return agreeing;
}

/* A majority proves the other copies wrong. Without one, the first usable copy is believed. */
static uint64_t mirror_find_mismatch(const struct group *group, const struct member_set *set,
				     uint64_t usable, struct span span, bool *proved)
{
	unsigned reference;

	for_each_bit (reference, usable) {
		uint64_t agreeing = agreeing_with(group, set, usable, reference, span);

		*proved = 2 * count_bits(agreeing) > count_bits(usable);
		if (*proved)
			return usable & ~agreeing;
	}
	return usable & ~agreeing_with(group, set, usable, lowest_bit(usable), span);
}

const struct group_ops mirror_ops = {
	.prefetch = mirror_prefetch,
	.write = mirror_write,
	.write_mapped = mirror_write_mapped,
	.compute = mirror_compute,
	.find_mismatch = mirror_find_mismatch,
	.replay = mirror_replay,
};

const struct group_ops checked_mirror_ops = {
	.prefetch = checked_mirror_prefetch,
	.write = checked_mirror_write,
	.compute = mirror_compute,
	.find_mismatch = mirror_find_mismatch,
	.replay = checked_replay_copies,
};
