/* SPDX-License-Identifier: BSD-3-Clause */
/* Members that come and go for as long as a handle is open, while its threads read and write. */
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "process.h"
#include "tamper.h"

/* More threads than have counters of their own. */
#define CROWD 520

static const struct shape redundant[] = { UNSTRIPED(1, 2), STRIPED(5, 3) };
static const struct shape replaceable[] = { STRIPED(0, 2), UNSTRIPED(1, 2), STRIPED(5, 3) };
static const struct shape one_shape[] = { UNSTRIPED(1, 2) };

static uint64_t address_space(void)
{
	FILE *file = fopen("/proc/self/statm", "re");
	char line[128];

	assert_non_null(file);
	assert_non_null(fgets(line, sizeof(line), file));
	assert_int_equal(fclose(file), 0);
	return strtoull(line, NULL, 10) * PAGE_BYTES;
}

static void fail_and_readd(struct fixture *fix)
{
	assert_ok(pmraid_fail(fix->vol, 1));
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
}

static void nothing_grows(void **state)
{
	struct fixture *fix = *state;
	uint64_t space = 0, heap = 0;
	unsigned descriptors = 0;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned round = 0; round < 64; round++) {
		fail_and_readd(fix);
		model_write(fix, 100, 0, 0);
		if (round != 3)
			continue;
		space = address_space();
		heap = mallinfo2().uordblks;
		descriptors = count_descriptors();
	}
	assert_in_range(address_space(), 0, space + MEMBER_BYTES - 1);
	assert_in_range(mallinfo2().uordblks, 0, heap + 32 * KIB);
	assert_int_equal(count_descriptors(), descriptors);
	assert_whole(fix);
}

struct worker {
	struct fixture *fix;
	atomic_bool *stop;
	uint64_t offset;
	pthread_t thread;
	int error;
};

/* Each worker has a page of its own, and writes back what it read, so the model stays true. */
static void *work(void *arg)
{
	struct worker *worker = arg;
	struct pmraid *vol = worker->fix->vol;
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	char page[PAGE_BYTES];

	while (!worker->error && !atomic_load(worker->stop))
		worker->error =
			pmraid_read(vol, page, sizeof(page), worker->offset) ||
			memcmp(page, worker->fix->model + worker->offset, sizeof(page)) != 0 ||
			pmraid_write(vol, page, sizeof(page), worker->offset, 0) ||
			pmraid_locate(vol, worker->offset, &extent);
	return NULL;
}

static void replace_under_load(struct fixture *fix)
{
	atomic_bool stop = false;
	struct worker workers[3];

	for (unsigned i = 0; i < COUNT_OF(workers); i++) {
		workers[i] = (struct worker){ .fix = fix,
					      .stop = &stop,
					      .offset = i * TEST_CHUNK_BYTES };
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	for (unsigned round = 0; round < test_rounds(8); round++)
		replace_member(fix, round % 2);
	atomic_store(&stop, true);
	for (unsigned i = 0; i < COUNT_OF(workers); i++) {
		assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
		assert_int_equal(workers[i].error, 0);
	}
}

static void threads_outlive_the_members_that_they_used(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	replace_under_load(fix);
	assert_whole(fix);
}

/* A read that stands still in the middle, on a buffer whose page has yet to be made writable. */
static struct {
	char *buffer;
	atomic_bool stalled, released;
	pthread_barrier_t gate;
} stall;

static void wait_for_release(int signo)
{
	(void)signo;
	atomic_store(&stall.stalled, true);
	while (!atomic_load(&stall.released))
		poll(NULL, 0, 1);
	mprotect(stall.buffer, PAGE_BYTES, PROT_READ | PROT_WRITE);
}

static void *read_and_stall(void *arg)
{
	struct fixture *fix = arg;

	return pmraid_read(fix->vol, stall.buffer, PAGE_BYTES, 0) ? NULL : fix;
}

static void *stand_by(void *vol)
{
	char byte;
	int rc = pmraid_read(vol, &byte, 1, 0);

	pthread_barrier_wait(&stall.gate);
	pthread_barrier_wait(&stall.gate);
	return rc ? NULL : vol;
}

static void stall_a_read(struct fixture *fix)
{
	unsigned slot = place_of(fix, 0).slot;
	pthread_t reader;
	uint64_t space;
	void *result;

	stall.buffer = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	atomic_store(&stall.stalled, false);
	atomic_store(&stall.released, false);
	assert_sys(sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = wait_for_release }, NULL));
	assert_int_equal(pthread_create(&reader, NULL, read_and_stall, fix), 0);
	while (!atomic_load(&stall.stalled))
		poll(NULL, 0, 1);
	space = address_space();
	assert_ok(pmraid_fail(fix->vol, slot));
	assert_in_range(address_space(), space, UINT64_MAX);
	atomic_store(&stall.released, true);
	assert_int_equal(pthread_join(reader, &result), 0);
	assert_non_null(result);
	model_compare(fix, stall.buffer, PAGE_BYTES, 0);
	space = address_space();
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_in_range(address_space(), 0, space - MEMBER_BYTES / 2);
	assert_sys(munmap(stall.buffer, PAGE_BYTES));
}

static void a_member_stays_mapped_until_a_read_of_it_ends(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	stall_a_read(fix);
}

static void a_member_stays_mapped_for_a_read_among_many_threads(void **state)
{
	struct fixture *fix = *state;
	pthread_t threads[CROWD];

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(pthread_barrier_init(&stall.gate, NULL, CROWD + 1), 0);
	for (unsigned i = 0; i < CROWD; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, stand_by, fix->vol), 0);
	pthread_barrier_wait(&stall.gate);
	stall_a_read(fix);
	pthread_barrier_wait(&stall.gate);
	for (unsigned i = 0; i < CROWD; i++) {
		void *result;

		assert_int_equal(pthread_join(threads[i], &result), 0);
		assert_non_null(result);
	}
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(nothing_grows, redundant);
	failed += RUN_FOR_SHAPES(threads_outlive_the_members_that_they_used, replaceable);
	failed += RUN_FOR_SHAPES(a_member_stays_mapped_until_a_read_of_it_ends, one_shape);
	failed += RUN_FOR_SHAPES(a_member_stays_mapped_for_a_read_among_many_threads, one_shape);
	return failed != 0;
}
