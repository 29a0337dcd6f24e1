/* SPDX-License-Identifier: BSD-3-Clause */
/* Gathering pages from their fragments. */
#include "group/strip.h"
#include "group/verify.h"

/* The members take turns, so that all their page walks and cache misses overlap. */
void strip_prefetch_load(const struct row *row, uint64_t number, uint64_t from, size_t len)
{
	const struct group *group = row->group;
	uint64_t wanted = indexes_holding(group, from, len);
	uint64_t live = indexes_of(row, row->set->live);
	struct fragment first = fragment_at(group, number, from);
	uint64_t offset = first.span.offset;
	const char *starts[MAX_SLOTS];
	unsigned count = 0;
	unsigned index;

	if (len > first.span.len) {
		offset = strip_offset(group, number, from);
		len = group->strips.fragment_bytes;
	}
	if (unlikely(wanted & ~live))
		wanted = live;
	for_each_bit (index, wanted)
		starts[count++] = chunk_at(row, index, offset);
	if (has_sums(group)) {
		struct sector sector = sector_at(group, offset);

		for_each_bit (index, wanted)
			sum_prefetch(group, chunk_holder(row, index), sector.number);
	}
	for (size_t at = 0; at < min64(len, KIB); at += LINE_BYTES)
		for (unsigned i = 0; i < count; i++)
			prefetch_line(starts[i] + at);
}

void strip_add_starts(const struct row *row, uint64_t number, uint64_t from, size_t len,
		      struct burst *burst)
{
	const struct group *group = row->group;
	struct fragment first = fragment_at(group, number, from);
	uint64_t offset =
		len > first.span.len ? strip_offset(group, number, from) : first.span.offset;
	uint64_t sum = has_sums(group) ? sum_offset(group, sector_at(group, offset).number) : 0;
	unsigned index;

	for_each_bit (index, indexes_holding(group, from, len) & indexes_of(row, row->set->live)) {
		burst_add(burst, chunk_at(row, index, offset));
		if (sum)
			burst_add(burst, chunk_holder(row, index)->base + sum);
	}
}

static bool load_checked(const struct row *row, uint64_t number, uint64_t from, size_t len,
			 char *out)
{
	const struct group *group = row->group;

	for (size_t done = 0; done < len;) {
		struct fragment fragment = fragment_at(group, number, from + done);
		struct member *member = chunk_holder(row, fragment.index);
		struct span span = { fragment.span.offset, min64(fragment.span.len, len - done) };

		if (likely(member)
			    ? !verify_mapped(group, member, fragment.index, span, out + done)
			    : !verify_fetch(group, row->set, row->set->live,
					    position_of(row, fragment.index), span, out + done))
			return false;
		done += span.len;
	}
	return true;
}

/* If the next page is wanted too, its fragment on this member is prefetched meanwhile. */
static inline void load_fragment(const struct group *group, const char *media, size_t len,
				 bool next_page, char *out)
{
	if (next_page)
		group->key.kernel->load_ahead(out, media, len, media + group->strips.fragment_bytes,
					      len);
	else
		group->key.kernel->load(out, media, len);
}

static inline void load_unchecked(const struct row *row, uint64_t number, uint64_t from, size_t len,
				  char *out)
{
	const struct group *group = row->group;
	const struct strips *strips = &group->strips;
	struct fragment fragment = fragment_at(group, number, from);
	uint64_t strip = strip_offset(group, number, from);
	uint64_t loaded = 0;

	for (size_t done = 0; done < len;) {
		unsigned position = position_of(row, fragment.index);
		struct member *member = row->set->holder[position];
		struct span span = { fragment.span.offset, min64(fragment.span.len, len - done) };

		if (unlikely(!member))
			group->ops->compute(group, row->set, row->set->live, position, span,
					    out + done);
		else
			load_fragment(group, data_at(group, member, span.offset), span.len,
				      len - done > strips->page_bytes, out + done);
		loaded |= bit(position);
		done += span.len;
		fragment.index++;
		if (!((from + done) & (strips->page_bytes - 1))) {
			fragment.index = 0;
			strip += strips->fragment_bytes;
		}
		fragment.span = (struct span){ strip, fragment_holds(group, fragment.index) };
	}
	check_tripwires(row->set, loaded);
}

bool strip_load(const struct row *row, uint64_t number, uint64_t from, size_t len, char *out)
{
	if (has_sums(row->group))
		return load_checked(row, number, from, len, out);
	load_unchecked(row, number, from, len, out);
	return true;
}
