/* SPDX-License-Identifier: BSD-3-Clause */
#include "oracle.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "report.h"
#include "writer.h"
#include "writes.h"

/* The product of these two is 1, so a word can be taken apart again. */
#define SCRAMBLE UINT64_C(0x9e3779b97f4a7c15)
#define UNSCRAMBLE UINT64_C(0xf1de83e19937733d)

/* Only the writer's main thread uses these. */
static uint8_t seen[MOST_BYTES], written[MOST_BYTES];

static uint64_t word_of(uint64_t index, uint32_t serial)
{
	uint64_t word = (index << 32 | serial) * SCRAMBLE;

	return serial ? word ^ word >> 32 : 0;
}

NO_TSAN void payload_make(void *buf, struct range range, uint32_t serial)
{
	uint8_t *out = buf;

	for (uint64_t at = range.offset; at < end_of(range);) {
		uint64_t word = word_of(at / 8, serial);

		if (at % 8 || end_of(range) - at < 8) {
			*out++ = ((const uint8_t *)&word)[at++ % 8];
			continue;
		}
		memcpy(out, &word, 8);
		out += 8;
		at += 8;
	}
}

/* Says where the word round a byte came from, as far as @range holds it. */
static struct path origin_of(const uint8_t *bytes, struct range range, uint64_t at)
{
	uint64_t start = at - at % 8, word = 0, plain;
	struct path text = { "part of a word" };

	if (start < range.offset || start + 8 > end_of(range))
		return text;
	memcpy(&word, bytes + (start - range.offset), 8);
	plain = (word ^ word >> 32) * UNSCRAMBLE;
	if (!word)
		(void)snprintf(text.text, sizeof(text.text), "zeros");
	else if ((uint32_t)plain > shared->serial || plain >> 32 >= shared->size / 8)
		(void)snprintf(text.text, sizeof(text.text), "%#" PRIx64 ", of no one write", word);
	else
		(void)snprintf(text.text, sizeof(text.text), "write %u's word for offset %" PRIu64,
			       (uint32_t)plain, (plain >> 32) * 8);
	return text;
}

static _Noreturn void found_wrong_byte(const char *who, const uint8_t *bytes, struct range range,
				       uint64_t at, const struct pending *pending)
{
	struct pmraid_extent place = { .sz = sizeof(place), .slot = PMRAID_NO_SLOT };
	uint64_t differing = 0;

	for (uint64_t i = at; i < end_of(range); i++)
		differing += bytes[i - range.offset] != shared->model[i];
	(void)pmraid_locate(writer.vol, at, &place);
	note_writes_of(at);
	report(FOUND_WRONG_BYTES,
	       "%s: byte %" PRIu64 " (slot %u) is %#x, in %s, and should be %#x, in %s%s. "
	       "The read was of %" PRIu64 " bytes at %" PRIu64 ", and %" PRIu64
	       " from there on differ",
	       who, at, place.slot, bytes[at - range.offset], origin_of(bytes, range, at).text,
	       shared->model[at],
	       origin_of(shared->model, (struct range){ 0, shared->size }, at).text,
	       pending ? ", or wholly that of the write in flight" : "", range.len, range.offset,
	       differing);
}

static bool holds(struct range outer, struct range inner)
{
	return outer.offset <= inner.offset && end_of(inner) <= end_of(outer);
}

void oracle_judge(const char *who, const uint8_t *bytes, struct range range,
		  const struct pending *writes, unsigned count)
{
	const struct pending *pending = NULL;

	if (!memcmp(bytes, shared->model + range.offset, range.len))
		return;
	for (uint64_t at = range.offset; at < end_of(range); at++) {
		struct range byte = { at, 1 }, word = { at - at % 8, 8 };
		uint8_t fresh[8];

		if (bytes[at - range.offset] == shared->model[at])
			continue;
		for (unsigned i = 0; !pending || !holds(pending->extent, byte);
		     pending = &writes[i++])
			if (i == count)
				found_wrong_byte(who, bytes, range, at, NULL);
		/* At a ragged end, of the write or of the read, a word is one byte. */
		if (!holds(pending->extent, word) || !holds(range, word))
			word = byte;
		payload_make(fresh, word, pending->serial);
		if (memcmp(bytes + (word.offset - range.offset), fresh, word.len))
			found_wrong_byte(who, bytes, range, at, pending);
		at = end_of(word) - 1;
	}
}

void oracle_judge_quiet(const char *who, const uint8_t *bytes, struct range range)
{
	const struct flight *loose = &shared->flights[LOOSE_FLIGHT];
	unsigned count = loose->state == FLIGHT_IDLE ? 0 : loose->count;
	struct pending pending[MOST_EXTENTS];

	for (unsigned i = 0; i < count; i++)
		pending[i] = (struct pending){ loose->extents[i], loose->serial };
	oracle_judge(who, bytes, range, pending, count);
}

void oracle_check(const char *who, struct range range)
{
	for (uint64_t at = range.offset; at < end_of(range); at += sizeof(seen)) {
		struct range part = { at, least(sizeof(seen), end_of(range) - at) };

		must(pmraid_read(writer.vol, seen, part.len, part.offset));
		oracle_judge_quiet(who, seen, part);
	}
}

void oracle_check_all(const char *who)
{
	oracle_check(who, (struct range){ 0, shared->size });
}

void oracle_check_hot_spots(const char *who)
{
	for (unsigned i = 0; i < HOT_SPOTS; i++)
		oracle_check(who, (struct range){ shared->hot[i],
						  least(HOT_BYTES + MOST_BYTES,
							shared->size - shared->hot[i]) });
}

/* With page strips, each page within an extent that is in `seen` and `written`. */
static void judge_pages(struct range extent, uint32_t serial)
{
	uint64_t page = strip_page_bytes();

	for (uint64_t at = -extent.offset % page; at + page <= extent.len; at += page)
		if (memcmp(seen + at, shared->model + extent.offset + at, page) &&
		    memcmp(seen + at, written + at, page))
			report(FOUND_TORN_ATOMIC,
			       "the page at %" PRIu64 " of write %u is neither all old nor all new",
			       extent.offset + at, serial);
}

static void resolve_flight(const struct flight *flight)
{
	bool cut = flight->state == FLIGHT_UNDER_WAY, all_old = true, all_new = true;
	bool atomic = flight->kind->flags & PMRAID_WRITE_ATOMIC && !flight->may_tear;
	bool each = flight->kind->flags & PMRAID_WRITE_ATOMIC_EACH && !flight->may_tear;
	bool unspecified = !atomic && flight->kind->flags & PMRAID_WRITE_FRESH;

	for (unsigned i = 0; i < flight->count; i++) {
		struct range extent = flight->extents[i];
		struct pending pending = { extent, flight->kind->zeros ? 0 : flight->serial };
		uint8_t *model = shared->model + extent.offset;
		bool is_old, is_new;

		payload_make(written, extent, pending.serial);
		if (!cut)
			memcpy(model, written, extent.len);
		must(pmraid_read(writer.vol, seen, extent.len, extent.offset));
		if (!cut || !unspecified)
			oracle_judge("a write in flight at the kill", seen, extent, &pending, cut);
		if (strip_page_bytes() && !unspecified && !flight->may_tear)
			judge_pages(extent, flight->serial);
		is_old = !memcmp(seen, model, extent.len);
		is_new = !memcmp(seen, written, extent.len);
		if (each && !is_old && !is_new)
			report(FOUND_TORN_ATOMIC,
			       "extent %u of write %u is neither all old nor all new", i,
			       flight->serial);
		all_old &= is_old;
		all_new &= is_new;
		memcpy(model, seen, extent.len);
	}
	note("write %u (%s, %u extents, the first %" PRIu64 " bytes at %" PRIu64 ") %s and is %s",
	     flight->serial, flight->kind->name, flight->count, flight->extents[0].len,
	     flight->extents[0].offset, cut ? "was cut short" : "had returned",
	     all_new   ? "new"
	     : all_old ? "old"
		       : "torn");
	if (atomic && !all_old && !all_new)
		report(FOUND_TORN_ATOMIC, "atomic write %u is neither all old nor all new",
		       flight->serial);
	if (writer.takeover_due)
		return; /* The counts are of what kills did. */
	shared->counts.cut_writes += cut;
	shared->counts.cut_atomic_writes += cut && atomic;
	shared->counts.torn_writes += !all_old && !all_new;
}

/*
 * On a mirror, a store that a kill left new may turn old until the resync has passed it. Each of
 * the two remedies in doc/maps.md prevents that.
 */
static void make_stable(const struct flight *flight)
{
	char *map;

	/* A map is refused if only a remote copy is left, or its primary is being replaced. */
	if (has_traits(SOME_REMOTE) || shared->needs_cleanup || pick(2)) {
		await(!volume_info(writer.vol).mapped_bytes);
		return;
	}
	must(pmraid_map(writer.vol, (void **)&map, shared->size, 0, PMRAID_MAP_WRITE));
	for (unsigned i = 0; i < flight->count; i++)
		must(pmraid_persist(writer.vol, map + flight->extents[i].offset,
				    flight->extents[i].len));
	must(pmraid_unmap(writer.vol, map));
}

void oracle_resolve_flights(void)
{
	for (struct flight *flight = shared->flights; flight < shared->flights + WRITE_WORKERS;
	     flight++) {
		if (flight->state == FLIGHT_UNDER_WAY && flight->kind->mapped &&
		    has_traits(MIRRORED))
			make_stable(flight);
		if (flight->state != FLIGHT_IDLE)
			resolve_flight(flight);
		flight->state = FLIGHT_IDLE;
	}
}

void oracle_resolve_loose_stores(bool must_be_new)
{
	struct flight *flight = &shared->flights[LOOSE_FLIGHT];

	for (unsigned i = 0; i < flight->count; i++) {
		struct range extent = flight->extents[i];

		if (must_be_new)
			payload_make(shared->model + extent.offset, extent, flight->serial);
		must(pmraid_read(writer.vol, seen, extent.len, extent.offset));
		oracle_judge("stores that were never persisted, after the resync", seen, extent,
			     &(struct pending){ extent, flight->serial }, 1);
		memcpy(shared->model + extent.offset, seen, extent.len);
	}
	flight->state = FLIGHT_IDLE;
}
