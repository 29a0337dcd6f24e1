/* SPDX-License-Identifier: BSD-3-Clause */
#include "maps.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "claims.h"
#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"
#include "writes.h"

#define LOOSE_BYTES (2 * KIB)

static const struct write_kind loose_kind = { "never persisted", .most_extents = 6,
					      .most_bytes = LOOSE_BYTES, .align = 8 };

struct transfer {
	uint8_t *to;
	const uint8_t *from;
	struct range range;
};

NO_TSAN static void load_words(void *arg)
{
	const struct transfer *transfer = arg;
	const volatile uint64_t *words = writer.map + transfer->range.offset / 8;

	for (size_t i = 0; i < transfer->range.len / 8; i++) {
		uint64_t word = words[i];

		memcpy(transfer->to + i * 8, &word, 8);
	}
}

NO_TSAN static void store_words(void *arg)
{
	const struct transfer *transfer = arg;
	volatile uint64_t *words = writer.map + transfer->range.offset / 8;

	for (size_t i = 0; i < transfer->range.len / 8; i++) {
		uint64_t word;

		memcpy(&word, transfer->from + i * 8, 8);
		words[i] = word;
	}
}

static bool completes(void (*access)(void *), struct transfer transfer)
{
	if (!access_faults(access, &transfer))
		return true;
	if (!writer.revocation_due)
		report(FOUND_WRONG_RESULT,
		       "no accident accounts for SIGBUS in the map's %" PRIu64 " bytes at %" PRIu64,
		       transfer.range.len, transfer.range.offset);
	return false;
}

bool load_from_map(uint8_t *bytes, struct range range)
{
	return completes(load_words, (struct transfer){ .to = bytes, .range = range });
}

bool store_in_map(const struct pmraid_iov *iov)
{
	return completes(store_words,
			 (struct transfer){ .from = iov->buf, .range = { iov->offset, iov->len } });
}

bool is_revocation(int result)
{
	return result == -EIO && writer.revocation_due;
}

static bool map_has_primary(void)
{
	return writer.map_is_writable && has_traits(MIRRORED);
}

static void make_loose_stores(void)
{
	struct flight *flight = &shared->flights[LOOSE_FLIGHT];
	struct range extents[MOST_EXTENTS];
	uint8_t bytes[LOOSE_BYTES];

	if (flight->state != FLIGHT_IDLE ||
	    !claim_write(flight, &loose_kind, extents,
			 pick_extents(&writer.rng, &loose_kind, extents)))
		return;
	note("the stores of write %u are never persisted", flight->serial);
	for (unsigned i = 0; i < flight->count; i++) {
		struct range extent = flight->extents[i];

		payload_make(bytes, extent, flight->serial);
		store_in_map(&(struct pmraid_iov){ extent.offset, bytes, extent.len });
	}
	writer.loose_stores_must_stay = true;
}

void unmap(void)
{
	if (!writer.map)
		return;
	workers_stop();
	note("unmapping");
	must(pmraid_unmap(writer.vol, writer.map));
	take_all_events();
	writer.map = NULL;
	writer.map_is_writable = false;
	writer.revocation_due = false;
	workers_start();
}

void resync(void)
{
	if (!has_traits(MIRRORED | STORABLE))
		return;
	if (writer.map_is_writable)
		unmap();
	await(!volume_info(writer.vol).mapped_bytes);
	if (shared->flights[LOOSE_FLIGHT].state == FLIGHT_IDLE)
		return;
	workers_stop();
	oracle_resolve_loose_stores(writer.loose_stores_must_stay);
	workers_start();
	/* take_all_events() reports any mismatch. */
	if (scrub(0).skipped_bytes)
		report(FOUND_WRONG_STATE, "a scrub leaves bytes out, though the resync has ended");
	shared->counts.resyncs++;
}

/* With remote members, the shapes have one local copy of each byte. */
static bool lacks_a_local_copy(void)
{
	return has_traits(SOME_REMOTE) && slots_out() & ~shared->plan.shape->remote;
}

void map_as(unsigned flags)
{
	void *map = NULL;
	int result;

	workers_stop();
	note("mapping%s", flags ? " for stores" : "");
	result = pmraid_map(writer.vol, &map, shared->size, 0, flags);
	if (result != -ENOTSUP || !lacks_a_local_copy())
		check_call(result, 0, "pmraid_map()");
	writer.map = map;
	writer.map_is_writable = map && flags;
	if (map_has_primary())
		make_loose_stores();
	workers_start();
}

void map_somehow(void)
{
	/* A read-only map whose only local copy is lost rightly gives SIGBUS, with no event. */
	bool may_be_read_only = has_traits(REDUNDANT | ALL_LOCAL);

	if (!has_traits(MAPPABLE) || writer.map)
		return;
	if (has_traits(ALL_LOCAL) && !pick(3))
		resync();
	map_as(has_traits(STORABLE) && (!may_be_read_only || pick(3)) ? PMRAID_MAP_WRITE : 0);
}

bool is_primary(unsigned slot)
{
	return member_info(writer.vol, slot).primary_bytes;
}

void endanger(uint64_t slots)
{
	for_each_bit (slot, slots) {
		if (!is_primary(slot))
			continue;
		writer.loose_stores_must_stay = false;
		writer.revocation_due = map_has_primary();
		writer.seen_events &= ~EVENT(MAP_REVOKED);
	}
}

void check_revocation(void)
{
	struct range word = pick_range(&writer.rng, 8, 8);
	uint8_t bytes[8];

	if (!writer.revocation_due)
		return;
	await(writer.seen_events & EVENT(MAP_REVOKED));
	if (load_from_map(bytes, word))
		report(FOUND_WRONG_STATE, "a revoked map can still be read at %" PRIu64,
		       word.offset);
	must_give(pmraid_persist(writer.vol, writer.map + word.offset / 8, word.len), -EIO);
	shared->counts.revocations++;
	unmap();
}
