/* SPDX-License-Identifier: BSD-3-Clause */
/* A batch of any size takes a bounded amount of a thread's heap and stack. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>

#include "model.h"

#define MOST_HEAP_BYTES (256 * KIB)
#define MOST_STACK_BYTES (64 * KIB)
#define STACK_BYTES MIB
#define PAINT 0xc3
#define MANY_EXTENTS 20000
#define LONG_BYTES (2 * MIB)

struct job {
	void (*work)(struct job *job);
	struct fixture *fix;
	struct pmraid_iov *iov;
	uint8_t *bytes;
	unsigned failed_calls;
	uintptr_t stack_top; /* where the stack was when the work began */
};

struct usage {
	size_t peak_heap, left_heap, stack;
};

static const struct shape shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 4 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 2 },
	{ .level = PMRAID_LEVEL_1, .members = 2, .quick = true },
	{ .level = PMRAID_LEVEL_4, .members = 3, .chunk_bytes = 256 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 3, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 6, .chunk_bytes = 16 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 4 },
	{ .level = PMRAID_LEVEL_6, .members = 4, .page_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_1, .members = 2, .checksums = true },
	{ .level = PMRAID_LEVEL_5, .members = 3, .checksums = true },
};

/* A thread stays watched until it has exited, so the frees of its destructors count. */
static _Thread_local volatile bool watched;
static volatile size_t held_bytes, peak_bytes;

/* These take the place of glibc's allocators in the whole process, and add up what is held. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *ptr);

static void *taken(void *memory)
{
	if (watched) {
		held_bytes += malloc_usable_size(memory);
		peak_bytes = held_bytes > peak_bytes ? held_bytes : peak_bytes;
	}
	return memory;
}

static void *given_back(void *memory)
{
	if (watched)
		held_bytes -= malloc_usable_size(memory);
	return memory;
}

void *malloc(size_t size)
{
	return taken(__libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
	return taken(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
	return taken(__libc_realloc(given_back(ptr), size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return taken(__libc_memalign(alignment, size));
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	*memptr = aligned_alloc(alignment, size);
	return *memptr ? 0 : ENOMEM;
}

void free(void *ptr)
{
	__libc_free(given_back(ptr));
}

static void *start_job(void *arg)
{
	struct job *job = arg;

	job->stack_top = (uintptr_t)__builtin_frame_address(0);
	watched = true;
	job->work(job);
	return NULL;
}

/* Runs the job on a new thread, whose stack is painted to show how deep it has been used. */
static struct usage measure(struct job *job)
{
	uint8_t *stack = must_alloc(STACK_BYTES);
	struct usage usage;
	pthread_attr_t attr;
	pthread_t thread;
	size_t untouched = 0;

	memset(stack, PAINT, STACK_BYTES);
	held_bytes = peak_bytes = 0;
	assert_int_equal(pthread_attr_init(&attr), 0);
	assert_int_equal(pthread_attr_setstack(&attr, stack, STACK_BYTES), 0);
	assert_int_equal(pthread_create(&thread, &attr, start_job, job), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
	pthread_attr_destroy(&attr);
	while (stack[untouched] == PAINT)
		untouched++;
	usage = (struct usage){ peak_bytes, held_bytes,
				job->stack_top - (uintptr_t)(stack + untouched) };
	free(stack);
	return usage;
}

static void write_spaced(struct job *job, size_t count, size_t len, size_t pitch, unsigned flags)
{
	for (size_t i = 0; i < count; i++) {
		job->iov[i] = (struct pmraid_iov){ 3 + i * pitch, job->bytes + i % 61, len };
		memcpy(job->fix->model + job->iov[i].offset, job->iov[i].buf, len);
	}
	job->failed_calls += pmraid_writev(job->fix->vol, job->iov, count, flags) != 0;
}

static void write_large_batches(struct job *job)
{
	static const unsigned flags[] = { 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC_EACH };

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		write_spaced(job, MANY_EXTENTS, 24, 99, flags[i]);
		write_spaced(job, MANY_EXTENTS, 99, 99, flags[i]);
		write_spaced(job, 8, 256 * KIB, 256 * KIB, flags[i]);
	}
	write_spaced(job, 1, LONG_BYTES, 0, 0);
}

static void assert_bounded(struct job *job)
{
	struct usage usage = measure(job);

	assert_int_equal(job->failed_calls, 0);
	assert_in_range(usage.peak_heap, 0, MOST_HEAP_BYTES - 1);
	assert_in_range(usage.stack, 1, MOST_STACK_BYTES - 1);
	assert_int_equal(usage.left_heap, 0);
	model_check(job->fix, LONG_BYTES + KIB, 0);
}

static void a_batch_takes_bounded_memory_and_leaves_none(void **state)
{
	struct fixture *fix = *state;
	struct job job = { .work = write_large_batches,
			   .fix = fix,
			   .iov = must_alloc(MANY_EXTENTS * sizeof(*job.iov)),
			   .bytes = must_alloc(LONG_BYTES + KIB) };
	struct path joiner = path_join(fix->dir.text, "joiner");

	rng_fill(&fix->rng, job.bytes, LONG_BYTES + KIB);
	assert_ok(fixture_try_create(fix, PMRAID_OPEN_NO_THREAD));
	/* The epoch of a handle's first write allocates for the volume, not for the thread. */
	model_write(fix, 1, 0, 0);
	assert_bounded(&job);
	if (shape_survives(&fix->shape, SLOT(0))) {
		assert_ok(pmraid_fail(fix->vol, 0));
		assert_bounded(&job);
	}
	assert_ok(pmraid_replace(fix->vol, 0, joiner.text, 0));
	assert_bounded(&job);
	assert_string_not_equal(member_info(fix->vol, 0).rebuilding_path, "");
	free(job.bytes);
	free(job.iov);
}

static void squander(struct job *job)
{
	volatile uint8_t deep[MOST_STACK_BYTES];
	void *volatile brief = malloc(MOST_HEAP_BYTES);

	deep[0] = 1;
	free(brief);
	job->bytes = malloc(deep[0]);
}

static void the_measure_sees_heap_and_stack(void **state)
{
	struct job job = { .work = squander };
	struct usage usage = measure(&job);

	(void)state;
	assert_true(usage.peak_heap >= MOST_HEAP_BYTES && usage.stack >= MOST_STACK_BYTES);
	assert_int_equal(usage.left_heap, malloc_usable_size(job.bytes));
	free(job.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_measure_sees_heap_and_stack) };

	return cmocka_run_group_tests(tests, NULL, NULL) +
	       RUN_FOR_SHAPES(a_batch_takes_bounded_memory_and_leaves_none, shapes);
}
