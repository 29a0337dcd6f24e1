/* SPDX-License-Identifier: BSD-3-Clause */
/* Writable maps of mirrors, and maps of parity, on devdax or fsdax: nodes, poison and lost devices.
 */
#include <errno.h>
#include <fcntl.h>
#include <numa.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faults.h"
#include "inject.h"
#include "process.h"

#define HUGE_PAGE (2 * MIB)
#define MAPPED_BYTES (2 * HUGE_PAGE)
/* A block inside the second huge page, and inside its 64 KiB stand-in. */
#define VICTIM (HUGE_PAGE + 0x105000)

/* Where the library itself has each member. Once there is a map, find_mapped() may give that. */
static char *bases[PMRAID_MAX_MEMBERS];

static char *create_and_map(struct fixture *fix, enum pmraid_level level, uint64_t open_flags)
{
	bool mirror = level == PMRAID_LEVEL_1;
	void *map = NULL;

	sigbus_use_library();
	fix->shape = (struct shape){ level, mirror ? 2 : 3, .chunk_bytes = mirror ? 0 : HUGE_PAGE };
	fixture_use_devices(fix);
	fixture_create(fix);
	model_write(fix, MAPPED_BYTES, 0, PMRAID_WRITE_FRESH);
	fixture_open(fix, open_flags);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		assert_int_equal(member_info(fix->vol, slot).persistence, PMRAID_PERSISTENCE_DAX);
		bases[slot] = find_mapped(member_info(fix->vol, slot).path, 0);
	}
	assert_ok(pmraid_map(fix->vol, &map, MAPPED_BYTES, 0, mirror ? PMRAID_MAP_WRITE : 0));
	return map;
}

static char *map_again(struct fixture *fix, char *old)
{
	void *map = NULL;

	assert_ok(pmraid_unmap(fix->vol, old));
	assert_ok(pmraid_map(fix->vol, &map, MAPPED_BYTES, 0, PMRAID_MAP_WRITE));
	return map;
}

static struct pmraid_member_info shown_at(struct fixture *fix, uint64_t offset)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };

	assert_ok(pmraid_locate(fix->vol, offset, &extent));
	return member_info(fix->vol, extent.slot);
}

static void store(struct fixture *fix, char *map, size_t len, uint64_t offset)
{
	rng_fill(&fix->rng, fix->model + offset, len);
	memcpy(map + offset, fix->model + offset, len);
}

static void persist_and_copy(struct fixture *fix, char *map, uint64_t offset)
{
	store(fix, map, BLOCK / 2, offset);
	assert_ok(pmraid_persist(fix->vol, map + offset, BLOCK / 2));
	offset += BLOCK / 2;
	rng_fill(&fix->rng, fix->model + offset, BLOCK / 2);
	assert_ok(pmraid_copy(fix->vol, map + offset, fix->model + offset, BLOCK / 2));
}

static unsigned count_events(struct fixture *fix, enum pmraid_event_type type)
{
	struct pmraid_event event = { .sz = sizeof(event) };
	unsigned count = 0;

	while (!pmraid_event_next(fix->vol, &event))
		count += event.type == type;
	return count;
}

static void unmap_and_assert_whole(struct fixture *fix, char *map)
{
	assert_ok(pmraid_unmap(fix->vol, map));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
	assert_whole(fix);
	model_check(fix, MAPPED_BYTES, 0);
}

/* The members must be on nodes 0 and 1. A store that is not persisted shows which one is mapped. */
static void the_primary_is_on_the_callers_node(void **state)
{
	struct fixture *fix = *state;
	char *map = create_and_map(fix, PMRAID_LEVEL_1, PMRAID_OPEN_NO_THREAD);

	for (int node = 1; node >= 0; node--) {
		assert_ok(pmraid_unmap(fix->vol, map));
		assert_ok(pmraid_wait(fix->vol, -1));
		assert_sys(numa_run_on_node(node));
		assert_ok(pmraid_map(fix->vol, (void **)&map, MAPPED_BYTES, 0, PMRAID_MAP_WRITE));
		store(fix, map, BLOCK, VICTIM);
		for (unsigned slot = 0; slot < 2; slot++) {
			struct pmraid_member_info member = member_info(fix->vol, slot);
			const char *bytes = bases[slot] + member.data_offset + VICTIM;

			assert_int_equal(member.primary_bytes,
					 member.node == node ? MAPPED_BYTES : 0);
			assert_int_equal(!memcmp(bytes, map + VICTIM, BLOCK), member.node == node);
		}
		assert_int_equal(shown_at(fix, VICTIM).node, node);
	}

	/* A range that awaits its resync keeps its primary, and so the store. */
	assert_sys(numa_run_on_node(1));
	map = map_again(fix, map);
	assert_int_equal(shown_at(fix, VICTIM).node, 0);
	model_compare(fix, map + VICTIM, BLOCK, VICTIM);
	unmap_and_assert_whole(fix, map);
}

/*
 * QEMU's poison passes with its signal, so the block is also made to fault until it is cleared. On
 * fsdax the kernel's list does that. Devdax has no such check, and its huge pages cannot be split:
 * there the library's own mapping gets a copy of the page, with a hole.
 */
static void poison_for_good(struct fixture *fix, char *map, uint64_t offset)
{
	struct pmraid_member_info member = shown_at(fix, offset);
	uint64_t at = member.data_offset + (fix->shape.chunk_bytes ? offset % HUGE_PAGE : offset);
	char *page = bases[member.slot] + at / HUGE_PAGE * HUGE_PAGE;
	char *copy;

	model_compare(fix, map + offset, BLOCK, offset);
	model_compare(fix, bases[member.slot] + at, BLOCK, offset);
	memset(bases[member.slot] + at, 'x', BLOCK); /* so that a missed repair shows */
	if (strncmp(member.path, "/dev/dax", 8)) {
		list_bad_sector(member.path, at);
	} else {
		copy = mmap(NULL, HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
		assert_true(copy != MAP_FAILED);
		memcpy(copy, page, HUGE_PAGE);
		assert_true(mremap(copy, HUGE_PAGE, HUGE_PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
				   page) == page);
		poison_address(bases[member.slot] + at, PROT_READ | PROT_WRITE);
	}
	assert_sys(madvise(map + offset, BLOCK, MADV_HWPOISON));
}

static void assert_revoked(struct fixture *fix, char *map)
{
	assert_true(load_faults(map + VICTIM));
	assert_true(load_faults(map));
	assert_refused(pmraid_persist(fix->vol, map, 8), EIO);
	assert_refused(pmraid_copy(fix->vol, map, fix->model, 8), EIO);
}

static void poison_in_the_primary_revokes_the_map(void **state)
{
	struct fixture *fix = *state;
	char *map = create_and_map(fix, PMRAID_LEVEL_1, PMRAID_OPEN_NO_THREAD);

	/* A machine check after which every block reads has cost no store. */
	store(fix, map, BLOCK, VICTIM);
	assert_sys(madvise(map + VICTIM, BLOCK, MADV_HWPOISON));
	model_compare(fix, map + VICTIM, BLOCK, VICTIM);

	persist_and_copy(fix, map, VICTIM);
	poison_for_good(fix, map, VICTIM);
	assert_revoked(fix, map);
	map = map_again(fix, map);
	assert_int_equal(count_events(fix, PMRAID_EVENT_MAP_REVOKED), 1);
	model_compare(fix, map, MAPPED_BYTES, 0);
	persist_and_copy(fix, map, VICTIM + BLOCK);
	store(fix, map, BLOCK, 0);
	unmap_and_assert_whole(fix, map);
}

/* The library has one mapping of its stand-ins. Any other is in a map. */
static bool shows_stand_ins(void)
{
	return count_mappings("pmraid-stand-ins") > 1;
}

/* Writes cross the edges of stand-ins, and that between the two chunks. */
static void assert_follows_writes(struct fixture *fix, const char *map)
{
	model_compare(fix, map, MAPPED_BYTES, 0);
	model_write(fix, 200 * KIB, VICTIM - 100 * KIB + 3, 0);
	model_write(fix, 2 * BLOCK, HUGE_PAGE - BLOCK, 0);
	model_compare(fix, map, MAPPED_BYTES, 0);
}

static void a_map_of_parity_survives_poison(void **state)
{
	struct fixture *fix = *state;
	char *map = create_and_map(fix, PMRAID_LEVEL_5, PMRAID_OPEN_NO_THREAD);

	model_compare(fix, map + VICTIM, BLOCK, VICTIM);
	assert_sys(madvise(map + VICTIM, BLOCK, MADV_HWPOISON));
	model_compare(fix, map + VICTIM, BLOCK, VICTIM);
	assert_false(shows_stand_ins());

	poison_for_good(fix, map, VICTIM);
	model_compare(fix, map, MAPPED_BYTES, 0);
	assert_true(shows_stand_ins());
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_int_equal(count_events(fix, PMRAID_EVENT_BLOCK_REPAIRED), 1);
	assert_follows_writes(fix, map);
	assert_false(shows_stand_ins());
	unmap_and_assert_whole(fix, map);
}

static void a_map_of_parity_survives_a_failed_member(void **state)
{
	struct fixture *fix = *state;
	char *map = create_and_map(fix, PMRAID_LEVEL_5, PMRAID_OPEN_NO_THREAD);
	struct pmraid_member_info member = shown_at(fix, VICTIM);

	model_compare(fix, map + VICTIM, BLOCK, VICTIM);
	assert_ok(pmraid_fail(fix->vol, member.slot));
	assert_follows_writes(fix, map);
	assert_true(shows_stand_ins());
	assert_ok(pmraid_readd(fix->vol, member.path, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_follows_writes(fix, map);
	assert_false(shows_stand_ins());
	unmap_and_assert_whole(fix, map);
}

/* The caller binds it again. */
static void unbind_what_shows(struct fixture *fix, uint64_t offset)
{
	struct pmraid_member_info member = shown_at(fix, offset);

	assert_true(sysfs_write("/sys/bus/dax/drivers/device_dax/unbind",
				strrchr(member.path, '/') + 1));
}

static void an_unbound_primary_revokes_the_map(void **state)
{
	struct fixture *fix = *state;
	char *map = create_and_map(fix, PMRAID_LEVEL_1, 0);

	persist_and_copy(fix, map, VICTIM);
	unbind_what_shows(fix, VICTIM);
	assert_revoked(fix, map);
	map = map_again(fix, map);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
	persist_and_copy(fix, map, 0);
	model_compare(fix, map, MAPPED_BYTES, 0);
}

static void a_map_of_parity_survives_an_unbound_device(void **state)
{
	struct fixture *fix = *state;
	char *map = create_and_map(fix, PMRAID_LEVEL_5, 0);

	model_compare(fix, map + VICTIM, BLOCK, VICTIM);
	unbind_what_shows(fix, VICTIM);
	assert_follows_writes(fix, map);
	assert_true(shows_stand_ins());
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
}

int main(int argc, char *argv[])
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_primary_is_on_the_callers_node),
		FIXTURE_TEST(poison_in_the_primary_revokes_the_map),
		FIXTURE_TEST(a_map_of_parity_survives_poison),
		FIXTURE_TEST(a_map_of_parity_survives_a_failed_member),
		FIXTURE_TEST(an_unbound_primary_revokes_the_map),
		FIXTURE_TEST(a_map_of_parity_survives_an_unbound_device),
	};

	sigbus_setup();
	return run_named_test(argc, argv, tests, COUNT_OF(tests));
}
