/* SPDX-License-Identifier: BSD-3-Clause */
/* Where bytes go, and which of them a thread touches, on the machine of machine.h. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"
#include "model.h"
#include "rows.h"

#define CREATE(level, placement, nodes)                                                            \
	machine_create(fix, PMRAID_LEVEL_##level, PMRAID_PLACE_##placement, nodes)
#define CHUNK MACHINE_CHUNK_BYTES
#define WAIT_MS 120000

static struct pmraid_extent locate(struct fixture *fix, uint64_t offset)
{
	struct pmraid_extent run = { .sz = sizeof(run) };

	assert_ok(pmraid_locate(fix->vol, offset, &run));
	assert_int_equal(run.offset, offset);
	assert_in_range(run.len, 1, fix->size - offset);
	return run;
}

static void assert_slots_on(struct fixture *fix, const char *nodes)
{
	for (unsigned slot = 0; nodes[slot]; slot++)
		assert_int_equal(member_info(fix->vol, slot).node,
				 nodes[slot] == '?' ? -1 : nodes[slot] - '0');
}

static void assert_shares(struct fixture *fix, int reads, int writes)
{
	assert_int_equal(volume_info(fix->vol).local_read_percent, reads);
	assert_int_equal(volume_info(fix->vol).local_write_percent, writes);
}

static void assert_traffic(struct pmraid_traffic got, uint64_t local, uint64_t remote, uint64_t len)
{
	assert_int_equal(got.local_count, local);
	assert_int_equal(got.local_bytes, local * len);
	assert_int_equal(got.remote_count, remote);
	assert_int_equal(got.remote_bytes, remote * len);
}

/* A bound thread's work in a zone reaches each of its members, and no other, and is all local. */
static void work_locally(struct fixture *fix, unsigned index)
{
	struct pmraid_zone_info zone = zone_info(fix->vol, index);

	fixture_open(fix, 0);
	assert_ok(pmraid_bind_thread(fix->vol, zone.offset + zone.size_bytes - 1));
	assert_int_equal(thread_cpus, CPUS_OF(zone.node));
	assert_int_equal(zone.node_mask, SLOT(zone.node));
	model_write(fix, 4 * CHUNK, zone.offset, 0);
	model_check(fix, 4 * CHUNK, zone.offset);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		struct pmraid_member_info member = member_info(fix->vol, slot);

		assert_int_equal(member.writes.local_bytes != 0, member.zone == index);
		assert_int_equal(member.reads.remote_bytes + member.writes.remote_bytes, 0);
	}
}

static void per_node_keeps_every_level_local(void **state)
{
	static const struct {
		enum pmraid_level level;
		const char *given, *sorted;
		unsigned zones;
	} cases[] = {
		{ PMRAID_LEVEL_0, "32103", "01233", 4 },
		{ PMRAID_LEVEL_LINEAR, "101", "011", 3 },
		{ PMRAID_LEVEL_1, "1010", "0011", 2 },
		{ PMRAID_LEVEL_4, "101010", "000111", 2 },
		{ PMRAID_LEVEL_5, "3131313", "1113333", 2 },
		{ PMRAID_LEVEL_6, "10101010", "00001111", 2 },
		{ PMRAID_LEVEL_10, "20202020", "00002222", 2 },
	};
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint64_t end = 0;

		assert_ok(
			machine_create(fix, cases[i].level, PMRAID_PLACE_PER_NODE, cases[i].given));
		assert_slots_on(fix, cases[i].sorted);
		assert_shares(fix, 100, 100);
		assert_int_equal(volume_info(fix->vol).zone_count, cases[i].zones);
		for (unsigned zone = 0; zone < cases[i].zones; zone++) {
			assert_int_equal(zone_info(fix->vol, zone).offset, end);
			end += zone_info(fix->vol, zone).size_bytes;
			work_locally(fix, zone);
		}
		assert_int_equal(end, fix->size);
		model_run(fix, test_rounds(60));
		model_check_redundancy(fix);
	}
}

static void across_nodes_separates_neighbours(void **state)
{
	struct fixture *fix = *state;

	assert_ok(CREATE(10, ACROSS_NODES, "0011"));
	assert_slots_on(fix, "0101");
	assert_shares(fix, 100, 50);
	assert_int_equal(zone_info(fix->vol, 0).node, -1);
	assert_int_equal(zone_info(fix->vol, 0).node_mask, 3);
	model_run(fix, test_rounds(60));
	model_check_redundancy(fix);
	assert_ok(CREATE(5, ACROSS_NODES, "01222"));
	assert_slots_on(fix, "20212");
	assert_shares(fix, 60, 60);
	model_run(fix, test_rounds(60));
	model_check_redundancy(fix);
}

static void a_refusal_names_the_short_node(void **state)
{
	struct fixture *fix = *state;

	assert_refused(CREATE(5, PER_NODE, "00033"), EINVAL);
	assert_message_has("node 3 has 2");
	assert_refused(CREATE(10, PER_NODE, "0000011111"), EINVAL);
	assert_message_has("node 0 has 5");
	assert_refused(CREATE(1, PER_NODE, "00?"), EINVAL);
	assert_message_has("the unknown node has 1");
	assert_refused(CREATE(10, ACROSS_NODES, "0002"), EINVAL);
	assert_message_has("node 2 is 1 short");
	assert_refused(CREATE(1, ACROSS_NODES, "11"), EINVAL);
	assert_message_has("another node is 1 short");
	assert_false(file_exists(fix->members[0]));
}

/*
 * Checks pmraid_next_local() by going backwards over every chunk, keeping the nearest one ahead
 * that has a copy on the node.
 */
static void compare_next_local(struct fixture *fix, int node)
{
	uint64_t next = UINT64_MAX;

	for (uint64_t end = fix->size; end; end -= CHUNK) {
		uint64_t at = end - 1 - rng_below(&fix->rng, CHUNK);
		struct pmraid_extent run = { .sz = sizeof(run) };
		bool here = locate(fix, at).node_mask & SLOT(node);

		next = here ? end - CHUNK : next;
		if (next == UINT64_MAX) {
			assert_refused(pmraid_next_local(fix->vol, node, at, &run), ENOENT);
			continue;
		}
		assert_ok(pmraid_next_local(fix->vol, node, at, &run));
		assert_int_equal(run.offset, here ? at : next);
		assert_int_equal(run.len, locate(fix, run.offset).len);
		assert_int_equal(run.node, node);
		assert_int_equal(member_info(fix->vol, run.slot).node, node);
	}
}

static void compare_locate(struct fixture *fix)
{
	for (unsigned i = 0; i < 50; i++) {
		struct pmraid_extent run = locate(fix, rng_below(&fix->rng, fix->size));
		struct pmraid_member_info before = member_info(fix->vol, run.slot);
		size_t len = run.len < CHUNK ? run.len : CHUNK;

		model_check(fix, len, run.offset);
		assert_int_equal(run.node, before.node);
		assert_int_equal(member_info(fix->vol, run.slot).reads.local_bytes +
					 member_info(fix->vol, run.slot).reads.remote_bytes,
				 before.reads.local_bytes + before.reads.remote_bytes + len);
	}
}

static void locate_and_next_local_agree_with_brute_force(void **state)
{
	static const char *const nodes[] = {
		[PMRAID_LEVEL_0] = "014",  [PMRAID_LEVEL_LINEAR] = "101",
		[PMRAID_LEVEL_1] = "31",   [PMRAID_LEVEL_4] = "012",
		[PMRAID_LEVEL_5] = "0123", [PMRAID_LEVEL_6] = "01234",
		[PMRAID_LEVEL_10] = "0112"
	};
	struct fixture *fix = *state;

	for (enum pmraid_level level = PMRAID_LEVEL_0; level <= PMRAID_LEVEL_10; level++) {
		assert_ok(machine_create(fix, level, PMRAID_PLACE_AS_GIVEN, nodes[level]));
		compare_locate(fix);
		for (int node = 0; node <= CPU_NODES; node++)
			compare_next_local(fix, node);
		if (!volume_info(fix->vol).tolerates)
			continue;
		assert_ok(pmraid_fail(fix->vol, 1));
		for (int node = 0; node <= CPU_NODES; node++)
			compare_next_local(fix, node);
	}
}

static void zones_of_different_widths_have_their_own_strips(void **state)
{
	struct fixture *fix = *state;
	uint64_t end = 0;

	fix->shape.page_bytes = 4 * KIB;
	assert_ok(CREATE(5, PER_NODE, "3131313"));
	assert_int_equal(zone_info(fix->vol, 0).fragment_bytes, 2048);
	assert_int_equal(zone_info(fix->vol, 1).fragment_bytes, 1408);
	model_run(fix, test_rounds(100));
	for (unsigned index = 0; index < 2; index++) {
		struct pmraid_zone_info zone = zone_info(fix->vol, index);
		struct striping striping = zone_striping(fix->vol, index);
		uint64_t into = rng_below(&fix->rng, zone.size_bytes);

		assert_int_equal(zone.offset, end);
		assert_int_equal(zone.row_bytes, striping.row_bytes);
		end += zone.size_bytes;
		assert_int_equal(locate(fix, zone.offset + into).slot,
				 zone.first_slot + striping_find(&striping, into).slot);
		work_locally(fix, index);
		rows_check(fix, index, MIB, zone.offset);
		rows_check(fix, index, MIB, end - MIB);
	}
	assert_int_equal(end, fix->size);
	model_check_redundancy(fix);
}

/* Checks pmraid_next_local() against a walk over the fragments, of which @slots are on the node. */
static void compare_next_fragment(struct fixture *fix, int node, uint64_t slots, uint64_t from)
{
	struct striping striping = zone_striping(fix->vol, 0);
	struct pmraid_extent run = { .sz = sizeof(run) };

	for (uint64_t at = from; at < fix->size;) {
		struct striped_byte byte = striping_find(&striping, at);

		if (slots & SLOT(byte.slot)) {
			assert_ok(pmraid_next_local(fix->vol, node, from, &run));
			assert_int_equal(run.offset, at);
			assert_int_equal(run.len, byte.run);
			assert_int_equal(run.slot, byte.slot);
			assert_int_equal(run.node, node);
			return;
		}
		at += byte.run;
	}
	assert_refused(pmraid_next_local(fix->vol, node, from, &run), ENOENT);
}

static void compare_next_fragments(struct fixture *fix)
{
	for (int node = 0; node <= CPU_NODES; node++) {
		uint64_t slots = 0;

		for (unsigned slot = 0; slot < fix->shape.members; slot++)
			if (member_info(fix->vol, slot).node == node &&
			    member_info(fix->vol, slot).state == PMRAID_MEMBER_ACTIVE)
				slots |= SLOT(slot);
		compare_next_fragment(fix, node, slots, 0);
		compare_next_fragment(fix, node, slots, fix->size - 1);
		for (unsigned i = 0; i < 20; i++)
			compare_next_fragment(fix, node, slots,
					      fix->size - 1 - rng_below(&fix->rng, 4 * MIB));
	}
}

/* Of five data members, the last holds nothing but padding in a page of 512 bytes. */
static void next_local_finds_fragments_and_not_padding(void **state)
{
	static const struct {
		enum pmraid_level level;
		const char *nodes;
		uint64_t page_bytes;
	} cases[] = { { PMRAID_LEVEL_4, "010123", 512 },
		      { PMRAID_LEVEL_5, "0123", 4 * KIB },
		      { PMRAID_LEVEL_6, "0120004", 512 } };
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		fix->shape.page_bytes = cases[i].page_bytes;
		assert_ok(
			machine_create(fix, cases[i].level, PMRAID_PLACE_AS_GIVEN, cases[i].nodes));
		compare_locate(fix);
		compare_next_fragments(fix);
		assert_ok(pmraid_fail(fix->vol, 1));
		compare_next_fragments(fix);
	}
}

static unsigned bind_at(struct fixture *fix, uint64_t offset)
{
	assert_ok(pmraid_bind_thread(fix->vol, offset));
	return thread_cpus;
}

static void binding_takes_the_nearest_cpus_that_are_allowed(void **state)
{
	struct fixture *fix = *state;

	assert_ok(CREATE(0, AS_GIVEN, "034?"));
	assert_int_equal(bind_at(fix, 3 * CHUNK), ALL_CPUS);
	assert_int_equal(bind_at(fix, CHUNK), CPUS_OF(3));
	assert_int_equal(bind_at(fix, 3 * CHUNK), CPUS_OF(3));
	assert_int_equal(bind_at(fix, 2 * CHUNK), CPUS_OF(2));
	assert_refused(pmraid_bind_thread(fix->vol, fix->size), ERANGE);
	machine.cpuset = CPUS_OF(0) | CPUS_OF(1);
	assert_int_equal(bind_at(fix, CHUNK), CPUS_OF(1));
	machine.cpuset = ALL_CPUS;
	machine.allowed = 1U << 5 | CPUS_OF(3);
	fixture_open(fix, 0);
	assert_int_equal(bind_at(fix, 0), 1U << 5);
	machine.cpuset = CPUS_OF(0);
	assert_refused(pmraid_bind_thread(fix->vol, 0), EINVAL);
	assert_message_has("cpuset");
}

static void binding_to_an_unknown_node_changes_nothing_on_parity(void **state)
{
	struct fixture *fix = *state;

	assert_ok(CREATE(4, AS_GIVEN, "1?2"));
	assert_int_equal(bind_at(fix, CHUNK), ALL_CPUS);
	assert_int_equal(bind_at(fix, 0), CPUS_OF(1));
}

static void odd_nodes_have_zones_of_their_own(void **state)
{
	struct pmraid_extent run = { .sz = sizeof(run) };
	struct fixture *fix = *state;

	assert_ok(CREATE(0, PER_NODE, "?40"));
	assert_slots_on(fix, "04?");
	assert_shares(fix, -1, -1);
	assert_ok(pmraid_next_local(fix->vol, -1, 0, &run));
	assert_int_equal(run.offset, zone_info(fix->vol, 2).offset);
	assert_int_equal(run.node_mask, 0);
	bind_at(fix, zone_info(fix->vol, 1).offset);
	model_write(fix, 64, zone_info(fix->vol, 1).offset, 0);
	model_write(fix, 64, run.offset, 0);
	assert_traffic(member_info(fix->vol, 1).writes, 1, 0, 64);
	assert_traffic(member_info(fix->vol, 2).writes, 0, 1, 64);
}

static void nodes_are_read_at_each_open(void **state)
{
	struct fixture *fix = *state;

	assert_ok(CREATE(1, PER_NODE, "0011"));
	model_run(fix, test_rounds(60));
	fixture_close(fix);
	machine.nodes = "3312";
	fixture_open(fix, 0);
	assert_int_equal(zone_info(fix->vol, 0).node, 3);
	assert_int_equal(zone_info(fix->vol, 1).node, -1);
	assert_int_equal(zone_info(fix->vol, 1).node_mask, 6);
	assert_shares(fix, 100, 75);
	assert_int_equal(bind_at(fix, 0), CPUS_OF(3));
	model_check_windows(fix);
}

static void assert_served_by(struct fixture *fix, const char *map, char slot)
{
	char got;

	assert_ok(pmraid_read(fix->vol, &got, 1, 0));
	assert_int_equal(got, slot);
	assert_int_equal(*(const volatile char *)map, slot);
	assert_int_equal(locate(fix, 0).slot, slot);
}

/* Each copy's first byte is made its slot's number, to tell them apart. */
static void a_mirror_serves_the_nearest_copy_that_works(void **state)
{
	struct fixture *fix = *state;
	void *maps[CPU_NODES];

	assert_ok(CREATE(1, AS_GIVEN, "?0123"));
	for (uint8_t slot = 0; slot < 5; slot++)
		file_write(fix->members[slot], &slot, 1, member_info(fix->vol, slot).data_offset);
	for (int node = 0; node < CPU_NODES; node++) {
		thread_cpus = CPUS_OF(node);
		assert_ok(pmraid_map(fix->vol, &maps[node], 4096, 0, 0));
		assert_served_by(fix, maps[node], (char)(node + 1));
	}
	for (char slot = 4; slot > 0; slot--) {
		assert_ok(pmraid_fail(fix->vol, (unsigned)slot));
		assert_served_by(fix, maps[3], (char)(slot - 1));
	}
}

static void repairs_move_the_service_thread_and_never_the_caller(void **state)
{
	struct fixture *fix = *state;

	assert_ok(CREATE(1, PER_NODE, "1133"));
	model_run(fix, test_rounds(60));
	fixture_close(fix);
	machine.nodes = "113333";
	machine.bound = 0; /* the create bound its own threads */
	for (unsigned threaded = 0; threaded < 2; threaded++) {
		fixture_open(fix, threaded ? 0 : PMRAID_OPEN_NO_THREAD);
		fix->members[2] = fix->paths[4 + threaded].text;
		assert_ok(pmraid_replace(fix->vol, 2, fix->members[2], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(atomic_exchange(&machine.bound, 0), threaded ? CPUS_OF(3) : 0);
		assert_ok(pmraid_scrub(fix->vol, 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(atomic_exchange(&machine.bound, 0),
				 threaded ? CPUS_OF(1) | CPUS_OF(3) : 0);
		assert_int_equal(thread_cpus, ALL_CPUS);
	}
	model_check_windows(fix);
}

/* A record's payload outlasts it, in the metadata of the members that logged it. */
static void an_atomic_write_logs_in_its_zone(void **state)
{
	struct fixture *fix = *state;

	assert_ok(CREATE(1, PER_NODE, "0101"));
	for (unsigned zone = 0; zone < 2; zone++) {
		uint64_t offset = zone_info(fix->vol, zone).offset + 4096;

		model_write(fix, 256, offset, PMRAID_WRITE_ATOMIC);
		for (unsigned slot = 0; slot < 4; slot++) {
			size_t len = member_info(fix->vol, slot).data_offset;
			char *metadata = must_alloc(len);
			bool logged;

			file_read(fix->members[slot], metadata, len, 0);
			logged = memmem(metadata, len, fix->model + offset, 256) != NULL;
			free(metadata);
			assert_int_equal(logged, slot / 2 == zone);
		}
	}
}

#define CROWD 600
#define ROUNDS 50

static struct {
	struct pmraid *vol;
	pthread_barrier_t all_started;
	atomic_uint started, errors;
} crowd;

/* A third of the threads are on node 1. All have done counted I/O before any ends. */
static void *join_crowd(void *unused)
{
	uint64_t index = crowd.started++;
	char buf[64] = { 1 };

	thread_cpus = CPUS_OF(index % 3 == 0);
	for (unsigned i = 0; i < ROUNDS; i++) {
		if (pmraid_write(crowd.vol, buf, sizeof(buf), index * sizeof(buf), 0) ||
		    pmraid_read(crowd.vol, buf, sizeof(buf), index * sizeof(buf)))
			crowd.errors++;
		if (!i)
			pthread_barrier_wait(&crowd.all_started);
	}
	return unused;
}

/* There are more threads than shards of counters, and the second crowd inherits the first one's. */
static void counters_are_exact_with_a_crowd_of_threads(void **state)
{
	struct fixture *fix = *state;
	pthread_t threads[CROWD];

	assert_ok(CREATE(1, ACROSS_NODES, "01"));
	crowd.vol = fix->vol;
	assert_int_equal(pthread_barrier_init(&crowd.all_started, NULL, CROWD), 0);
	for (uint64_t pass = 1; pass <= 2; pass++) {
		uint64_t third = pass * CROWD * ROUNDS / 3;

		for (unsigned i = 0; i < CROWD; i++)
			assert_int_equal(pthread_create(&threads[i], NULL, join_crowd, NULL), 0);
		for (unsigned i = 0; i < CROWD; i++)
			pthread_join(threads[i], NULL);
		assert_int_equal(crowd.errors, 0);
		assert_traffic(member_info(fix->vol, 0).reads, 2 * third, 0, 64);
		assert_traffic(member_info(fix->vol, 1).reads, third, 0, 64);
		assert_traffic(member_info(fix->vol, 0).writes, 2 * third, third, 64);
		assert_traffic(member_info(fix->vol, 1).writes, third, 2 * third, 64);
	}
	pthread_barrier_destroy(&crowd.all_started);
}

static void counters_include_parity_and_degraded_reads(void **state)
{
	struct fixture *fix = *state;

	assert_ok(CREATE(4, AS_GIVEN, "001"));
	assert_shares(fix, 100, 50);
	model_write(fix, 512, 0, 0);
	assert_traffic(member_info(fix->vol, 0).writes, 1, 0, 512);
	assert_traffic(member_info(fix->vol, 1).writes, 0, 0, 512);
	assert_traffic(member_info(fix->vol, 2).writes, 0, 1, 512);
	assert_ok(pmraid_fail(fix->vol, 0));
	model_check(fix, 512, 0);
	assert_traffic(member_info(fix->vol, 0).reads, 0, 0, 512);
	assert_traffic(member_info(fix->vol, 1).reads, 1, 0, 512);
	assert_traffic(member_info(fix->vol, 2).reads, 0, 1, 512);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(per_node_keeps_every_level_local),
		FIXTURE_TEST(across_nodes_separates_neighbours),
		FIXTURE_TEST(a_refusal_names_the_short_node),
		FIXTURE_TEST(locate_and_next_local_agree_with_brute_force),
		FIXTURE_TEST(zones_of_different_widths_have_their_own_strips),
		FIXTURE_TEST(next_local_finds_fragments_and_not_padding),
		FIXTURE_TEST(binding_takes_the_nearest_cpus_that_are_allowed),
		FIXTURE_TEST(binding_to_an_unknown_node_changes_nothing_on_parity),
		FIXTURE_TEST(odd_nodes_have_zones_of_their_own),
		FIXTURE_TEST(nodes_are_read_at_each_open),
		FIXTURE_TEST(a_mirror_serves_the_nearest_copy_that_works),
		FIXTURE_TEST(repairs_move_the_service_thread_and_never_the_caller),
		FIXTURE_TEST(an_atomic_write_logs_in_its_zone),
		FIXTURE_TEST(counters_are_exact_with_a_crowd_of_threads),
		FIXTURE_TEST(counters_include_parity_and_degraded_reads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
