/* SPDX-License-Identifier: BSD-3-Clause */
/* Rare states, made by hand: torn log records as doc/format.md lays them out, and failing maps. */
#include <errno.h>
#include <isa-l/crc.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model.h"
#include "process.h"

#define PAGE_BYTES (4 * KIB)
#define HEADER_BYTES 64
#define CELL_BYTES (68 * KIB)
#define CELLS 64
/* Superblock fields. */
#define AT_LOG_SEED 152
#define AT_WRITE_LOG 240
#define AT_ATOMIC_LOG 256

static struct sigaction library_sigbus;
static unsigned msyncs_to_fail;

/* Replaces the C library's function, for libpmraid too. */
__attribute__((visibility("default"))) int msync(void *addr, size_t len, int flags)
{
	if (!msyncs_to_fail)
		return (int)syscall(SYS_msync, addr, len, flags);
	msyncs_to_fail--;
	errno = EIO;
	return -1;
}

static uint64_t word_at(const char *member, uint64_t offset)
{
	uint64_t word;

	file_read(member, &word, sizeof(word), offset);
	return word;
}

static int write_first_page_and_die(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, 0);
	assert_ok(pmraid_write(fix->vol, fix->model, PAGE_BYTES, 0, 0));
	return raise(SIGKILL);
}

static void crash_after_writing_first_page(struct fixture *fix)
{
	fixture_close(fix);
	assert_int_equal(child_run(write_first_page_and_die, fix), -SIGKILL);
}

/* A lane's record of one extent: the volume's first page. */
struct lane {
	uint64_t check, kind_and_count, offset, len_and_flags, padding[4];
	uint8_t data[PAGE_BYTES];
};

static void a_torn_lane_cannot_be_completed_by_a_later_one(void **state)
{
	const uint64_t kind_and_count = 4 | UINT64_C(1) << 32;
	struct lane lane = { .kind_and_count = kind_and_count, .len_and_flags = PAGE_BYTES };
	struct fixture *fix = *state;
	const char *member = fix->members[0];
	uint64_t seed;
	uint64_t at;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	at = word_at(member, AT_ATOMIC_LOG);
	rng_fill(&fix->rng, lane.data, PAGE_BYTES);
	seed = XXH3_64bits_withSeed(lane.data, PAGE_BYTES, word_at(member, AT_LOG_SEED));
	lane.check = XXH3_64bits_withSeed((const char *)&lane + 8, 24, seed);

	/* While it is whole, the record is replayed. */
	crash_after_writing_first_page(fix);
	file_write(member, &lane, sizeof(lane), at);
	fixture_open(fix, 0);
	assert_int_equal(volume_info(fix->vol).recovered_batches, 1);
	memcpy(fix->model, lane.data, PAGE_BYTES);
	model_check(fix, PAGE_BYTES, 0);

	/* All of the record lands but one word. */
	rng_fill(&fix->rng, fix->model, PAGE_BYTES);
	crash_after_writing_first_page(fix);
	lane.kind_and_count = 0;
	file_write(member, &lane, sizeof(lane), at);
	fixture_open(fix, 0);
	model_check(fix, PAGE_BYTES, 0);

	/* Of a later record, only that word lands. */
	rng_fill(&fix->rng, fix->model, PAGE_BYTES);
	crash_after_writing_first_page(fix);
	file_write(member, &kind_and_count, sizeof(kind_and_count), at + 8);
	fixture_open(fix, 0);
	assert_int_equal(volume_info(fix->vol).recovered_batches, 0);
	model_check(fix, PAGE_BYTES, 0);
}

/* Return: the CRC of the whole page, which ends in the CRC of the rest. */
static uint32_t make_sealed_page(struct rng *rng, uint8_t *page)
{
	uint32_t crc;

	rng_fill(rng, page, PAGE_BYTES);
	crc = ~crc32_iscsi(page, PAGE_BYTES - sizeof(crc), ~0U);
	memcpy(page + PAGE_BYTES - sizeof(crc), &crc, sizeof(crc));
	return crc32_iscsi(page, PAGE_BYTES, ~0U);
}

static uint64_t find_parity_record(const char *member)
{
	uint64_t at = word_at(member, AT_WRITE_LOG);

	for (unsigned cell = 0; cell < CELLS; cell++, at += CELL_BYTES)
		if (word_at(member, at + 8) == (2 | PAGE_BYTES << 32))
			return at;
	fail_test("%s has no parity record of a page", member);
}

static void a_new_header_over_an_old_payload_is_not_a_record(void **state)
{
	struct fixture *fix = *state;
	const char *parity = fix->members[2];
	uint8_t payload[PAGE_BYTES];
	uint8_t old[PAGE_BYTES];
	uint8_t *bystander;
	uint32_t crc;
	uint64_t at;

	/* With two data members, the payload of a write to one is the other's page. */
	fixture_create_as(fix, PMRAID_LEVEL_4, 3, PAGE_BYTES);
	bystander = fix->model + PAGE_BYTES;
	crc = make_sealed_page(&fix->rng, old);
	assert_int_equal(make_sealed_page(&fix->rng, bystander), crc);
	assert_ok(pmraid_write(fix->vol, bystander, PAGE_BYTES, PAGE_BYTES, 0));
	make_sealed_page(&fix->rng, fix->model);
	crash_after_writing_first_page(fix);

	at = find_parity_record(parity) + HEADER_BYTES;
	file_read(parity, payload, PAGE_BYTES, at);
	assert_memory_equal(payload, bystander, PAGE_BYTES);
	file_write(parity, old, PAGE_BYTES, at);
	fixture_open(fix, 0);
	assert_true(volume_info(fix->vol).recovered);
	fixture_take_away(fix, 1);
	model_check(fix, 2 * PAGE_BYTES, 0);
}

static unsigned mapped_slot(struct fixture *fix, const volatile uint8_t *map)
{
	uint64_t at = member_info(fix->vol, 0).data_offset;
	uint8_t mark = (uint8_t)~fix->model[0];
	unsigned slot;

	file_write(fix->members[0], &mark, 1, at);
	slot = *map != mark;
	file_write(fix->members[0], fix->model, 1, at);
	return slot;
}

static int truncate_under_a_map(void *arg)
{
	struct fixture *fix = arg;
	unsigned slot;
	void *map;

	assert_sys(sigaction(SIGBUS, &library_sigbus, NULL));
	fixture_open(fix, 0);
	assert_ok(pmraid_map(fix->vol, &map, MIB, 0, 0));
	slot = mapped_slot(fix, map);
	file_resize(fix->members[slot], 0);
	model_compare(fix, map, MIB, 0);
	/* The map goes on following writes. */
	model_write(fix, MIB, 0, 0);
	model_compare(fix, map, MIB, 0);
	assert_int_equal(member_info(fix->vol, slot).state, PMRAID_MEMBER_FAILED);
	fixture_close(fix);
	return 0;
}

static void a_mirror_map_outlives_the_copy_under_it(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	model_write(fix, MIB, 0, 0);
	fixture_close(fix);
	assert_int_equal(child_run(truncate_under_a_map, fix), 0);
}

struct inheritance {
	struct pmraid *vol;
	void *map;
};

static int mmap_over_the_map_and_close(void *arg)
{
	const struct inheritance *inherited = arg;
	volatile char *own = mmap(inherited->map, PAGE_BYTES, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	assert_true(own == inherited->map);
	*own = 42;
	assert_ok(pmraid_close(inherited->vol));
	return *own;
}

static void a_forked_close_leaves_the_childs_own_mappings(void **state)
{
	struct fixture *fix = *state;
	struct inheritance inherited;

	fixture_create_as(fix, PMRAID_LEVEL_0, 2, 0);
	model_write(fix, PAGE_BYTES, 0, 0);
	inherited.vol = fix->vol;
	assert_ok(pmraid_map(fix->vol, &inherited.map, 4 * MIB, 0, PMRAID_MAP_WRITE));
	assert_int_equal(child_run(mmap_over_the_map_and_close, &inherited), 42);
	model_compare(fix, inherited.map, PAGE_BYTES, 0);
}

/* Linux reports a write-back error once, and then calls the pages clean. */
static void persist_keeps_failing_after_a_failed_msync(void **state)
{
	struct fixture *fix = *state;
	struct pmraid *vol;
	void *map;

	fixture_use_directory(fix, "/var/tmp");
	fixture_create_as(fix, PMRAID_LEVEL_0, 2, 0);
	if (member_info(fix->vol, 0).persistence != PMRAID_PERSISTENCE_PAGE)
		skip();
	vol = fix->vol;
	assert_ok(pmraid_map(vol, &map, PAGE_BYTES, 0, PMRAID_MAP_WRITE));
	memset(map, 1, PAGE_BYTES);
	assert_ok(pmraid_persist(vol, map, PAGE_BYTES));
	memset(map, 2, PAGE_BYTES);
	msyncs_to_fail = 1;
	assert_refused(pmraid_persist(vol, map, PAGE_BYTES), EIO);
	assert_int_equal(msyncs_to_fail, 0);
	assert_refused(pmraid_persist(vol, map, PAGE_BYTES), EIO);
	assert_refused(pmraid_persist(vol, map, 1), EIO);
	fix->vol = NULL;
	assert_refused(pmraid_close(vol), EIO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_torn_lane_cannot_be_completed_by_a_later_one),
		FIXTURE_TEST(a_new_header_over_an_old_payload_is_not_a_record),
		FIXTURE_TEST(a_mirror_map_outlives_the_copy_under_it),
		FIXTURE_TEST(a_forked_close_leaves_the_childs_own_mappings),
		FIXTURE_TEST(persist_keeps_failing_after_a_failed_msync),
	};
	struct pmraid_examination found = { .sz = sizeof(found) };

	/*
	 * The library sets its handler once, when it first looks at a file. cmocka then replaces
	 * it.
	 */
	pmraid_examine("/proc/self/exe", &found);
	sigaction(SIGBUS, NULL, &library_sigbus);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
