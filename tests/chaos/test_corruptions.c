/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Seeded corruptions of one member of a volume with checksums, among reads and writes. No read may
 * fail or give a wrong byte, and after each round a scrub must leave every member right.
 */
#include <inttypes.h>
#include <string.h>

#include "model.h"
#include "raw_members.h"

#define SHAPE(name, count, chunk_kib, page)                                                        \
	{ .level = PMRAID_LEVEL_##name,                                                            \
	  .members = (count),                                                                      \
	  .chunk_bytes = (chunk_kib) * KIB,                                                        \
	  .page_bytes = (page),                                                                    \
	  .checksums = true,                                                                       \
	  .quick = (count) <= 3 }

static const struct shape shapes[] = {
	SHAPE(1, 2, 0, 0),	  SHAPE(1, 3, 0, 0),	    SHAPE(10, 4, 16, 0),
	SHAPE(4, 3, 4, 0),	  SHAPE(5, 4, 16, 0),	    SHAPE(6, 4, 8, 0),
	SHAPE(5, 3, 16, 4 * KIB), SHAPE(5, 4, 16, 4 * KIB), SHAPE(5, 5, 16, 4 * KIB),
	SHAPE(6, 5, 8, 2 * KIB),
};

/* Each member is the victim in one round or more. With ten shapes that makes 10,000. */
#define ROUNDS 5
#define CORRUPTIONS_IN_A_ROUND 200
#define MOST_IO_BYTES (40 * KIB)

struct round {
	struct raw_members raw;
	struct raw_member *victim;
};

static uint64_t pick(const struct round *round, uint64_t bound)
{
	return rng_below(&round->raw.fix->rng, bound);
}

/* Half are whole, aligned pages. */
static void pick_range(const struct round *round, uint64_t *offset, size_t *len)
{
	*len = 1 + pick(round, pick(round, 2) ? 600 : MOST_IO_BYTES);
	*offset = pick(round, round->raw.volume_bytes - *len - SECTOR_BYTES);
	if (pick(round, 2))
		return;
	*offset -= *offset % SECTOR_BYTES;
	*len += -*len % SECTOR_BYTES;
}

static void write_some(const struct round *round)
{
	static const unsigned flags[] = { 0, 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };
	uint64_t offset;
	size_t len;

	pick_range(round, &offset, &len);
	model_write(round->raw.fix, len, offset, flags[pick(round, COUNT_OF(flags))]);
}

static void read_some(const struct round *round)
{
	uint64_t offset;
	size_t len;

	pick_range(round, &offset, &len);
	model_check(round->raw.fix, len, offset);
}

/* Each kind of corruption returns false if it has changed nothing. */
static bool change(void *media, const void *bytes, size_t len)
{
	bool differs = memcmp(media, bytes, len) != 0;

	memcpy(media, bytes, len);
	return differs;
}

static bool flip_a_bit(const struct round *round)
{
	round->victim->data[pick(round, JUDGED_BYTES)] ^= (uint8_t)(1 << pick(round, 8));
	return true;
}

static bool flip_a_bit_of_a_sum(const struct round *round)
{
	round->victim->sums[pick(round, round->raw.sectors)] ^= UINT64_C(1) << pick(round, 64);
	return true;
}

static uint8_t *pick_block(const struct round *round, uint8_t *data)
{
	return data + pick(round, JUDGED_BYTES / SECTOR_BYTES) * SECTOR_BYTES;
}

static const uint8_t zeros[SECTOR_BYTES];

static bool zero_a_block(const struct round *round)
{
	return change(pick_block(round, round->victim->data), zeros, SECTOR_BYTES);
}

static bool zero_some_sums(const struct round *round)
{
	uint64_t count = 1 + pick(round, 8);

	return change(round->victim->sums + pick(round, round->raw.sectors - count + 1), zeros,
		      count * sizeof(uint64_t));
}

/*
 * What is misplaced comes from the rows after the judged ones, which never change. So a sector
 * never gets back both the bytes and the sum that it once had, which no read could tell.
 */
static bool misplace_a_block(const struct round *round)
{
	uint8_t *data = round->victim->data;

	return change(pick_block(round, data), pick_block(round, data + JUDGED_BYTES),
		      SECTOR_BYTES);
}

static bool misplace_a_sum(const struct round *round)
{
	uint64_t *sums = round->victim->sums;
	uint64_t count = round->raw.sectors;

	return change(sums + pick(round, count), sums + count + pick(round, count), sizeof(*sums));
}

static bool misplace_a_sector_with_its_sum(const struct round *round)
{
	uint64_t number = pick(round, round->raw.sectors);
	struct raw_sector sector = raw_sector(&round->raw, number);
	uint8_t *bytes = round->victim->data + sector.at;
	uint64_t *sum = round->victim->sums + number;

	(void)change(bytes, bytes + JUDGED_BYTES, sector.len);
	return change(sum, sum + round->raw.sectors, sizeof(*sum));
}

static bool lose_a_write_to(const struct round *round, void *media, size_t len)
{
	static uint8_t before[JUDGED_BYTES];

	memcpy(before, media, len);
	write_some(round);
	return change(media, before, len);
}

static bool lose_the_bytes_of_a_write(const struct round *round)
{
	return lose_a_write_to(round, round->victim->data, JUDGED_BYTES);
}

static bool lose_the_sums_of_a_write(const struct round *round)
{
	return lose_a_write_to(round, round->victim->sums, round->raw.sectors * sizeof(uint64_t));
}

static bool (*const corruptions[])(const struct round *round) = {
	flip_a_bit,
	flip_a_bit_of_a_sum,
	zero_a_block,
	zero_some_sums,
	misplace_a_block,
	misplace_a_sum,
	misplace_a_sector_with_its_sum,
	lose_the_bytes_of_a_write,
	lose_the_sums_of_a_write,
};

static void corrupt_among_io(const struct round *round)
{
	for (unsigned i = 0; i < CORRUPTIONS_IN_A_ROUND; i++) {
		bool (*corrupt)(const struct round *) =
			corruptions[pick(round, COUNT_OF(corruptions))];

		read_some(round);
		read_some(round);
		if (pick(round, 2))
			write_some(round);
		if (i % 50 == 25)
			model_check(round->raw.fix, round->raw.volume_bytes, 0);
		while (!corrupt(round))
			continue;
	}
}

static void scrub_and_repair(struct fixture *fix, unsigned victim)
{
	struct pmraid_progress found = { .sz = sizeof(found) };

	assert_ok(pmraid_scrub(fix->vol, PMRAID_SCRUB_REPAIR));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_get_progress(fix->vol, &found));
	assert_int_equal(found.wrong_slots & ~SLOT(victim), 0);
	assert_int_equal(found.suspect_slots, 0);
	assert_int_equal(found.repaired_bytes, found.mismatched_bytes);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
}

static void no_wrong_byte_is_returned_or_kept(void **state)
{
	struct fixture *fix = *state;
	unsigned members = fix->shape.members, rounds = test_rounds(ROUNDS);
	uint64_t errors[PMRAID_MAX_MEMBERS] = { 0 }, caught = 0;
	struct round round;

	assert_ok(fixture_try_create(fix, PMRAID_OPEN_NO_THREAD));
	fix->corrupted = true;
	raw_map(&round.raw, fix);
	model_write(fix, 2 * round.raw.volume_bytes, 0, 0);
	for (unsigned i = 0; i < rounds; i++) {
		unsigned victim = i % members;

		round.victim = &round.raw.members[victim];
		corrupt_among_io(&round);
		scrub_and_repair(fix, victim);
		raw_judge(&round.raw);
		for (unsigned slot = 0; slot < members; slot++) {
			uint64_t news = member_info(fix->vol, slot).checksum_errors - errors[slot];

			assert_int_equal(news != 0, slot == victim);
			errors[slot] += news;
			caught += news;
		}
	}
	raw_unmap(&round.raw);
	print_message("%u corruptions, for which %" PRIu64 " sectors failed their checksums\n",
		      rounds * CORRUPTIONS_IN_A_ROUND, caught);
}

int main(void)
{
	return RUN_FOR_SHAPES(no_wrong_byte_is_returned_or_kept, shapes);
}
