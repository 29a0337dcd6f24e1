/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernel poisons a member's page, or takes its device away, in the middle of a call.
 * Or the program itself stores to a member through a wild pointer.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "faults.h"

/*
 * MADV_HWPOISON signals its caller at once, and leaves no lasting fault. So that this happens
 * inside a call, the call is given a buffer that faults, and the handler of that fault does the
 * poisoning.
 */
static struct {
	char *buffer, *victim;
	volatile sig_atomic_t sprung, ignored;
} trap;

static void spring_trap(int signo)
{
	(void)signo;
	trap.sprung = 1;
	if (mprotect(trap.buffer, BLOCK, PROT_READ | PROT_WRITE) ||
	    madvise(trap.victim, BLOCK, MADV_HWPOISON))
		abort();
	trap.ignored = 1; /* the library's handler would have jumped past this */
}

/* `offset` is in the first chunk, or with page strips at the start of a page of the first row. */
static void set_trap(struct fixture *fix, uint64_t offset)
{
	struct sigaction action = { .sa_handler = spring_trap,
				    .sa_flags = (int)(SA_NODEFER | SA_RESETHAND) };
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct pmraid_member_info member;
	uint64_t page = fix->shape.page_bytes;
	uint64_t at = page ? offset / page * zone_info(fix->vol, 0).fragment_bytes : offset;

	assert_ok(pmraid_locate(fix->vol, offset, &extent));
	member = member_info(fix->vol, extent.slot);
	trap.victim = find_mapped(member.path, member.data_offset + at - at % BLOCK);
	trap.sprung = trap.ignored = 0;
	assert_sys(sigaction(SIGSEGV, &action, NULL));
	assert_sys(mprotect(trap.buffer, BLOCK, PROT_NONE));
}

static void poison_a_read_and_a_write(struct fixture *fix, enum pmraid_level level,
				      unsigned members)
{
	create_filled(fix, level, members);

	set_trap(fix, BLOCK);
	assert_ok(pmraid_read(fix->vol, trap.buffer, BLOCK, BLOCK));
	assert_true(trap.sprung && !trap.ignored);
	model_compare(fix, trap.buffer, BLOCK, BLOCK);

	memcpy(fix->model + 3 * BLOCK, trap.buffer, BLOCK);
	set_trap(fix, 3 * BLOCK);
	assert_ok(pmraid_write(fix->vol, trap.buffer, BLOCK, 3 * BLOCK, 0));
	assert_true(trap.sprung && !trap.ignored);

	model_check(fix, FILLED_BYTES, 0);
	model_write(fix, 4 * BLOCK, 100, 0);
	assert_whole(fix);
}

static void poison_never_fails_a_call(void **state)
{
	trap.buffer = must_alloc(BLOCK);
	poison_a_read_and_a_write(*state, PMRAID_LEVEL_1, 2);
	poison_a_read_and_a_write(*state, PMRAID_LEVEL_5, 3);
	poison_a_read_and_a_write(*state, PMRAID_LEVEL_6, 4);
	free(trap.buffer);
}

/* The block holds fragments of other pages too, and with three data members parts of some. */
static void poison_under_a_strip_never_fails_a_call(void **state)
{
	struct fixture *fix = *state;

	trap.buffer = must_alloc(BLOCK);
	fix->shape.page_bytes = BLOCK;
	poison_a_read_and_a_write(fix, PMRAID_LEVEL_5, 4);
	poison_a_read_and_a_write(fix, PMRAID_LEVEL_6, 4);
	free(trap.buffer);
}

/* The store lands in the library's own mapping, where the volume's first bytes are read from. */
static void survive_a_stray_store(struct fixture *fix, struct shape shape)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct pmraid_event event = { .sz = sizeof(event) };
	struct pmraid_member_info member;
	volatile uint64_t *wild;
	uint64_t right;

	fix->shape = shape;
	fix->shape.checksums = true;
	fixture_use_devices(fix);
	fixture_create(fix);
	fix->corrupted = true;
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_ok(pmraid_locate(fix->vol, 0, &extent));
	member = member_info(fix->vol, extent.slot);
	assert_int_equal(member.persistence, PMRAID_PERSISTENCE_DAX);
	wild = (uint64_t *)find_mapped(member.path, member.data_offset + 64);
	right = *wild;
	assert_memory_equal(&right, fix->model + 64, sizeof(right));

	*wild = ~right;
	model_check(fix, BLOCK, 0);
	assert_int_equal(*wild, right);
	assert_ok(pmraid_event_next(fix->vol, &event));
	assert_int_equal(event.type, PMRAID_EVENT_CHECKSUM_ERROR);
	assert_int_equal(event.slot, extent.slot);
	print_message("%s\n", event.message);
	assert_whole(fix);
	for (unsigned slot = 0; slot < shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).checksum_errors, slot == extent.slot);
}

static void a_stray_store_is_caught_and_healed(void **state)
{
	survive_a_stray_store(*state, (struct shape){ .level = PMRAID_LEVEL_1, .members = 2 });
	survive_a_stray_store(
		*state,
		(struct shape){ .level = PMRAID_LEVEL_5, .members = 3, .page_bytes = BLOCK });
}

static struct {
	atomic_bool done;
	bool taken;
} unbinding;

static void *unbind(void *path)
{
	unbinding.taken =
		sysfs_write("/sys/bus/dax/drivers/device_dax/unbind", strrchr(path, '/') + 1);
	unbinding.done = true;
	return NULL;
}

/* The second device is left unbound. */
static void a_writer_outlives_an_unbound_device(void **state)
{
	struct pmraid_event event = { .sz = sizeof(event) };
	struct fixture *fix = *state;
	pthread_t thread;

	create_filled(fix, PMRAID_LEVEL_5, 3);
	assert_int_equal(pthread_create(&thread, NULL, unbind, fix->paths[1].text), 0);
	while (!unbinding.done)
		model_write(fix, FILLED_BYTES / 2, rng_below(&fix->rng, FILLED_BYTES / 2), 0);
	pthread_join(thread, NULL);
	assert_true(unbinding.taken);
	model_check(fix, FILLED_BYTES, 0);
	model_run(fix, 20);

	assert_int_equal(member_info(fix->vol, 1).state, PMRAID_MEMBER_FAILED);
	assert_ok(pmraid_event_next(fix->vol, &event));
	assert_int_equal(event.type, PMRAID_EVENT_MEMBER_FAILED);
	assert_int_equal(event.slot, 1);

	/* Only a failure that was recorded opens without PMRAID_OPEN_DEGRADED. */
	fix->away = SLOT(1);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check_windows(fix);
}

int main(int argc, char *argv[])
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(poison_never_fails_a_call),
		FIXTURE_TEST(poison_under_a_strip_never_fails_a_call),
		FIXTURE_TEST(a_stray_store_is_caught_and_healed),
		FIXTURE_TEST(a_writer_outlives_an_unbound_device),
	};

	return run_named_test(argc, argv, tests, COUNT_OF(tests));
}
