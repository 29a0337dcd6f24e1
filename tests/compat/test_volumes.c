/* SPDX-License-Identifier: BSD-3-Clause */
/* Volumes that earlier versions made still open, hold their data, and take more. */
#include <stdlib.h>
#include <string.h>

#include "archive.h"
#include "samples.h"

#define WINDOW (64 * KIB)
/* As in doc/format.md. */
#define LOGS_START (256 * KIB)
#define LOGS_END (6752 * KIB)

static const struct sample *sample;

static void unpack(struct fixture *fix)
{
	fixture_close(fix);
	archive_unpack(sample->name, fix->dir.text);
	fix->shape = sample->shape;
	fix->away = 0;
	for (unsigned slot = 0; slot < sample->shape.members; slot++) {
		fix->paths[slot] = sample_member(fix->dir.text, slot);
		fix->members[slot] = fix->paths[slot].text;
	}
}

/* Lays a write over the window that starts at @at. */
static void overlay(uint8_t *window, uint64_t at, struct span span, enum generation generation)
{
	uint64_t start = span.offset > at ? span.offset : at;
	uint64_t end = span.offset + span.len < at + WINDOW ? span.offset + span.len : at + WINDOW;

	if (start < end)
		sample_fill(window + (start - at), (struct span){ start, end - start }, generation);
}

static void expect(uint8_t *window, uint64_t at, uint64_t size, enum generation last)
{
	memset(window, 0, WINDOW);
	for (unsigned i = 0; i < FIRST_SPANS; i++)
		overlay(window, at, first_span(i, size), FIRST);
	for (unsigned i = 0; last == LATE && i < LATE_SPANS; i++)
		overlay(window, at, sample->late[i], LATE);
}

/* Return: the offset of the first word that is wrong, or the volume's size. */
static uint64_t first_wrong(struct pmraid *vol)
{
	static uint8_t got[WINDOW], old[WINDOW], new[WINDOW];
	const uint64_t size = pmraid_size(vol);
	/*
	 * Stores to a map are lost only with their primary. A page that has begun to change is
	 * finished from its redo records.
	 */
	const bool may_be_torn = sample->mapped
					 ? volume_info(vol).state != PMRAID_STATE_HEALTHY
					 : sample->ending == KILLED && !sample->shape.page_bytes;

	for (uint64_t at = 0; at < size; at += WINDOW) {
		size_t len = size - at < WINDOW ? size - at : WINDOW;

		assert_ok(pmraid_read(vol, got, len, at));
		expect(new, at, size, LATE);
		if (!memcmp(got, new, len))
			continue;
		expect(old, at, size, FIRST);
		for (size_t i = 0; i < len; i += 8)
			if (memcmp(got + i, new + i, 8) &&
			    (!may_be_torn || memcmp(got + i, old + i, 8)))
				return at + i;
	}
	return size;
}

static void assert_contents(struct fixture *fix)
{
	const struct pmraid_info info = volume_info(fix->vol);

	assert_string_equal(info.name, sample->name);
	assert_int_equal(info.level, sample->shape.level);
	assert_int_equal(info.chunk_bytes, sample->shape.chunk_bytes);
	assert_int_equal(info.page_bytes, sample->shape.page_bytes);
	assert_int_equal(info.checksum_bytes != 0, sample->shape.checksums);
	assert_int_equal(first_wrong(fix->vol), info.size_bytes);
	for (unsigned slot = 0; slot < sample->shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).checksum_errors, 0);
}

static struct pmraid_progress finish(struct pmraid *vol)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	assert_ok(pmraid_wait(vol, -1));
	assert_ok(pmraid_get_progress(vol, &progress));
	return progress;
}

static uint64_t mismatched_bytes(struct pmraid *vol)
{
	assert_ok(pmraid_scrub(vol, 0));
	return finish(vol).mismatched_bytes;
}

static void assert_takes_writes(struct fixture *fix)
{
	uint8_t written[30000], got[sizeof(written)];
	const size_t half = sizeof(written) / 2;

	rng_fill(&fix->rng, written, sizeof(written));
	assert_ok(pmraid_write(fix->vol, written, half, 7, 0));
	assert_ok(pmraid_write(fix->vol, written + half, half, 7 + half, PMRAID_WRITE_ATOMIC));
	assert_ok(fixture_try_open(fix, PMRAID_OPEN_READONLY));
	assert_ok(pmraid_read(fix->vol, got, sizeof(got), 7));
	assert_memory_equal(got, written, sizeof(written));
}

/* The dirty map still says what the failed member has missed. */
static void bring_back(struct fixture *fix)
{
	assert_int_equal(member_info(fix->vol, sample->slot).state, PMRAID_MEMBER_FAILED);
	assert_contents(fix);
	assert_ok(pmraid_readd(fix->vol, fix->members[sample->slot], 0));
	assert_in_range(finish(fix->vol).copied_bytes, 1, MIB);
}

static void opens_whole(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_info info;

	unpack(fix);
	assert_ok(fixture_try_open(fix, 0));
	if (sample->ending == DEGRADED)
		bring_back(fix);
	info = volume_info(fix->vol);
	assert_int_equal(info.state, PMRAID_STATE_HEALTHY);
	assert_int_equal(info.recovered != 0, sample->ending >= KILLED);
	assert_int_equal(info.recovered_records != 0, sample->ending >= KILLED);
	assert_int_equal(info.recovered_batches, sample->ending == KILLED_IN_BATCH);
	assert_contents(fix);
	assert_int_equal(mismatched_bytes(fix->vol), 0);
	assert_takes_writes(fix);
}

/* Slot 1 holds data that the killed parity writes put at risk, and is the one that was failed. */
static void opens_without_a_member(void **state)
{
	struct fixture *fix = *state;
	const bool each = test_is_long() && sample->ending != DEGRADED;

	for (unsigned slot = 0; slot < sample->shape.members; slot++) {
		if (slot != 1 && !each)
			continue;
		unpack(fix);
		fix->away = SLOT(slot);
		if (sample->shape.level == PMRAID_LEVEL_6 && slot % 2)
			fix->away |= SLOT(slot - 1);
		assert_ok(fixture_try_open(fix, PMRAID_OPEN_DEGRADED));
		assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
		assert_contents(fix);
		assert_takes_writes(fix);
	}
}

/* Or the other tests would pass even if the old records were no longer understood. */
static void is_broken_without_its_logs(void **state)
{
	struct fixture *fix = *state;
	void *zeros = must_alloc(LOGS_END - LOGS_START);

	unpack(fix);
	for (unsigned slot = 0; slot < sample->shape.members; slot++)
		file_write(fix->members[slot], zeros, LOGS_END - LOGS_START, LOGS_START);
	free(zeros);
	assert_ok(fixture_try_open(fix, 0));
	assert_int_not_equal(mismatched_bytes(fix->vol), 0);
	if (sample->ending == KILLED_IN_BATCH || sample->shape.page_bytes)
		assert_int_not_equal(first_wrong(fix->vol), pmraid_size(fix->vol));
}

/* The resync has work to do, and gives the other copy the primary's bytes. */
static void is_resynced_from_its_primary(void **state)
{
	struct fixture *fix = *state;

	unpack(fix);
	assert_ok(fixture_try_open(fix, PMRAID_OPEN_NO_THREAD));
	assert_int_not_equal(volume_info(fix->vol).resync_bytes, 0);
	assert_int_not_equal(member_info(fix->vol, sample->slot).primary_bytes, 0);
	assert_contents(fix);
	finish(fix->vol);
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
	assert_contents(fix);
	assert_int_equal(mismatched_bytes(fix->vol), 0);
}

int main(void)
{
	const struct CMUnitTest any[] = { FIXTURE_TEST(opens_whole) };
	const struct CMUnitTest redundant[] = { FIXTURE_TEST(opens_without_a_member) };
	const struct CMUnitTest killed[] = { SLOW_FIXTURE_TEST(is_broken_without_its_logs) };
	const struct CMUnitTest mapped[] = { FIXTURE_TEST(is_resynced_from_its_primary) };
	int failed = 0;

	for (sample = samples; sample < samples + sample_count; sample++) {
		print_message("%s\n", sample->name);
		failed += cmocka_run_group_tests_name(sample->name, any, NULL, NULL);
		if (shape_survives(&sample->shape, SLOT(0)))
			failed += cmocka_run_group_tests_name(sample->name, redundant, NULL, NULL);
		if (sample->mapped)
			failed += cmocka_run_group_tests_name(sample->name, mapped, NULL, NULL);
		else if (sample->ending >= KILLED)
			failed += cmocka_run_group_tests_name(sample->name, killed, NULL, NULL);
	}
	return failed != 0;
}
