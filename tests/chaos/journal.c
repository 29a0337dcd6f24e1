/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A word tells which write it came from, so an image shows the newest write that had begun at its
 * instant. All that had returned before that one began must be there, and any write that shows at
 * all must be there whole. Serial numbers give the order of writes to one byte, as those never
 * overlap in time.
 */
#include "journal.h"

#include <inttypes.h>
#include <string.h>

#include "oracle.h"
#include "report.h"
#include "writer.h"
#include "writes.h"

/* The entries of one write. */
struct batch {
	const struct journal_entry *first, *end;
};

void journal_start(void)
{
	struct journal *journal = &shared->journal;
	const struct flight *loose = &shared->flights[LOOSE_FLIGHT];

	memcpy(journal->model, shared->model, shared->size);
	journal->count = 0;
	journal->began = shared->serial;
	journal->is_kept = true;
	if (loose->state != FLIGHT_IDLE)
		journal_note_start(loose);
}

void journal_stop(void)
{
	shared->journal.is_kept = false;
}

bool journal_has_room(void)
{
	return !shared->journal.is_kept || shared->journal.count + MOST_EXTENTS <= JOURNAL_EXTENTS;
}

void journal_note_start(const struct flight *flight)
{
	struct journal *journal = &shared->journal;

	if (!journal->is_kept)
		return;
	for (unsigned i = 0; i < flight->count; i++)
		journal->entries[journal->count + i] = (struct journal_entry){
			.extent = flight->extents[i],
			.serial = flight->serial,
			.returned = UINT32_MAX,
			.zeros = flight->kind->zeros,
			.loose = flight == &shared->flights[LOOSE_FLIGHT],
		};
	journal->count += flight->count;
}

/* Only a write's first entry is told. */
void journal_note_return(const struct flight *flight)
{
	struct journal *journal = &shared->journal;
	unsigned first = journal->count;

	if (!journal->is_kept)
		return;
	while (first && journal->entries[first - 1].serial >= flight->serial)
		first--;
	journal->entries[first].returned = shared->serial;
}

/* Moves on to the next write; from a batch of NULL, to the first. Return: false after the last. */
static bool next_batch(struct batch *batch)
{
	const struct journal_entry *end = shared->journal.entries + shared->journal.count;

	batch->first = batch->end = batch->end ? batch->end : shared->journal.entries;
	while (batch->end < end && batch->end->serial == batch->first->serial)
		batch->end++;
	return batch->first < end;
}

static const uint8_t *payload_of(const struct journal_entry *entry)
{
	static uint8_t bytes[MOST_BYTES];

	payload_make(bytes, entry->extent, entry->zeros ? 0 : entry->serial);
	return bytes;
}

/* Whether the image has a whole word that can only have come from this write. */
NO_TSAN static bool shows(const uint8_t *image, struct batch batch)
{
	if (batch.first->zeros || batch.first->loose)
		return false;
	for (const struct journal_entry *entry = batch.first; entry < batch.end; entry++) {
		const uint8_t *bytes = payload_of(entry);

		for (uint64_t at = -entry->extent.offset % 8; at + 8 <= entry->extent.len; at += 8)
			if (!memcmp(image + entry->extent.offset + at, bytes + at, 8))
				return true;
	}
	return false;
}

/* Puts a write in the journal's model: all of it, or only the bytes that @image has. */
NO_TSAN static void replay(struct batch batch, const uint8_t *image)
{
	uint8_t *model = shared->journal.model;

	for (const struct journal_entry *entry = batch.first; entry < batch.end; entry++) {
		const uint8_t *bytes = payload_of(entry);
		uint64_t offset = entry->extent.offset;

		if (!image)
			memcpy(model + offset, bytes, entry->extent.len);
		for (uint64_t i = 0; image && i < entry->extent.len; i++)
			if (image[offset + i] == bytes[i])
				model[offset + i] = bytes[i];
	}
}

static uint32_t find_instant(const uint8_t *image)
{
	uint32_t newest = shared->journal.began;

	for (struct batch batch = { 0 }; next_batch(&batch);)
		if (batch.first->serial > newest && shows(image, batch))
			newest = batch.first->serial;
	return newest;
}

void journal_judge(const uint8_t *image)
{
	const uint8_t *model = shared->journal.model;
	uint32_t newest = find_instant(image);
	uint64_t at = 0;

	note("the backup began at write %u, and its image is of write %u", shared->journal.began,
	     newest);
	for (struct batch batch = { 0 }; next_batch(&batch);)
		replay(batch, batch.first->returned < newest || shows(image, batch) ? NULL : image);
	if (!memcmp(image, model, shared->size))
		return;
	while (image[at] == model[at])
		at++;
	note_writes_of(at);
	report(FOUND_WRONG_BYTES,
	       "an image as of write %u: byte %" PRIu64 " is %#x, and should be %#x", newest, at,
	       image[at], model[at]);
}
