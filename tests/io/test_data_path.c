/* SPDX-License-Identifier: BSD-3-Clause */
/* After a thread's first write, its reads, writes and persists make no system call or allocation.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fixture.h"
#include "process.h"

/* What a child leaves for its parent, in shared memory. */
struct verdict {
	int system_call; /* the number of the first one made; -1 if none */
	unsigned allocations;
	unsigned failed_calls;
};

struct trial {
	struct fixture *fix;
	void (*prepare)(struct fixture *fix); /* may be NULL */
	void (*work)(struct fixture *fix);
};

static const struct shape shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 64 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 2 },
	{ .level = PMRAID_LEVEL_1, .members = 2, .quick = true },
	{ .level = PMRAID_LEVEL_4, .members = 3 },
	{ .level = PMRAID_LEVEL_5, .members = 3, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 16 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 4 },
	{ .level = PMRAID_LEVEL_5, .members = 4, .page_bytes = 4 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 4, .page_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_1, .members = 3, .checksums = true, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 16 * KIB, .checksums = true },
	{ .level = PMRAID_LEVEL_5, .members = 4, .page_bytes = 4 * KIB, .checksums = true },
};

static const struct shape mapped_shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 64 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_1, .members = 3, .quick = true },
	{ .level = PMRAID_LEVEL_10, .members = 4 },
};

static char *map;
static volatile struct verdict *verdict;
static _Thread_local volatile bool watching;

/* These take the place of glibc's allocators in the whole process, and count. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static void *counted(void *memory)
{
	if (watching)
		verdict->allocations++;
	return memory;
}

void *malloc(size_t size)
{
	return counted(__libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
	return counted(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
	return counted(__libc_realloc(ptr, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return counted(__libc_memalign(alignment, size));
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	*memptr = aligned_alloc(alignment, size);
	return *memptr ? 0 : ENOMEM;
}

static void on_system_call(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)context;
	verdict->system_call = info->si_syscall;
	_exit(0);
}

/* From here on, any system call of this thread but exit raises SIGSYS. */
static int trap_system_calls(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
	};
	struct sock_fprog program = { COUNT_OF(rules), rules };
	struct sigaction action = { .sa_sigaction = on_system_call, .sa_flags = SA_SIGINFO };

	return sigaction(SIGSYS, &action, NULL) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int watch(void *arg)
{
	struct trial *trial = arg;

	if (trial->fix->model) {
		fixture_open(trial->fix, PMRAID_OPEN_DEGRADED);
		/* A handle's first write starts an epoch, and a thread's may allocate its scratch.
		 */
		assert_ok(pmraid_zero(trial->fix->vol, 1, 0, 0));
	}
	if (trial->prepare)
		trial->prepare(trial->fix);
	/* This frees what the epochs left, for which the service thread would take each row's lock.
	 */
	if (trial->fix->model)
		assert_ok(pmraid_limit_rate(trial->fix->vol, 0));
	assert_sys(-trap_system_calls());
	watching = true;
	trial->work(trial->fix);
	return 0;
}

static struct verdict judge(struct trial trial)
{
	*verdict = (struct verdict){ .system_call = -1 };
	assert_int_equal(child_run(watch, &trial), 0);
	return *verdict;
}

/* More extents than a lane holds, in runs of neighbours whose buffers are apart. */
static int write_and_read_runs(struct fixture *fix, uint8_t buf[256 * KIB], unsigned flags)
{
	struct pmraid_iov writes[200];
	struct pmraid_read_iov reads[COUNT_OF(writes)];
	uint64_t offset = rng_below(&fix->rng, fix->size / 2);

	for (size_t i = 0; i < COUNT_OF(writes); i++) {
		size_t len = 1 + rng_below(&fix->rng, KIB);

		writes[i] = (struct pmraid_iov){ offset, buf + i * KIB, len };
		reads[i] = (struct pmraid_read_iov){ offset, buf + i * KIB, len };
		offset += len + (rng_below(&fix->rng, 8) ? 0 : 40 * KIB);
	}
	return pmraid_writev(fix->vol, writes, COUNT_OF(writes), flags) ||
	       pmraid_readv(fix->vol, reads, COUNT_OF(reads));
}

static int write_and_read_pages(struct fixture *fix, uint8_t buf[256 * KIB], unsigned flags)
{
	size_t page = fix->shape.page_bytes;
	uint64_t offset = rng_below(&fix->rng, fix->size / page - 2) * page;
	struct pmraid_iov iov[] = { { offset + 2 * page, buf, page }, { offset, buf, page } };

	return pmraid_write(fix->vol, buf, page, offset, flags) ||
	       pmraid_writev(fix->vol, iov, 2, flags) || pmraid_read(fix->vol, buf, page, offset);
}

static void do_every_kind_of_io(struct fixture *fix)
{
	static const unsigned flags[] = { 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC,
					  PMRAID_WRITE_ATOMIC_EACH };
	static uint8_t buf[256 * KIB];

	rng_fill(&fix->rng, buf, sizeof(buf));
	for (unsigned i = 0; i < test_rounds(60); i++) {
		size_t len = 1 + rng_below(&fix->rng, sizeof(buf) >> (1 + i % 10));
		uint64_t offset = rng_below(&fix->rng, fix->size - 2 * len);
		struct pmraid_iov iov[] = { { offset + len, buf, len }, { offset, buf, len } };
		struct pmraid_extent extent = { .sz = sizeof(extent) };
		unsigned flag = flags[i % COUNT_OF(flags)];

		verdict->failed_calls += pmraid_zero(fix->vol, len, offset, flag) ||
					 pmraid_write(fix->vol, buf, len, offset, flag) ||
					 pmraid_writev(fix->vol, iov, 2, flag) ||
					 pmraid_read(fix->vol, buf, len, offset) ||
					 pmraid_locate(fix->vol, offset, &extent);
		if (fix->shape.page_bytes)
			verdict->failed_calls += write_and_read_pages(fix, buf, flag) != 0;
		if (flag != PMRAID_WRITE_ATOMIC)
			verdict->failed_calls += write_and_read_runs(fix, buf, flag) != 0;
	}
}

static void judge_with_each_loss(struct trial trial)
{
	struct fixture *fix = trial.fix;

	fixture_create(fix);
	if (member_info(fix->vol, 0).persistence == PMRAID_PERSISTENCE_PAGE)
		skip();
	fixture_close(fix);
	for (unsigned slot = 0; shape_survives(&fix->shape, fix->away); slot++) {
		struct verdict seen = judge(trial);

		if (seen.system_call >= 0)
			fail_test("system call %d, with %u members away", seen.system_call, slot);
		assert_int_equal(seen.allocations, 0);
		assert_int_equal(seen.failed_calls, 0);
		/* The child left without closing. */
		fixture_open(fix, 0);
		fixture_close(fix);
		fix->away |= SLOT(slot);
	}
}

static void io_makes_no_system_call_and_no_allocation(void **state)
{
	judge_with_each_loss((struct trial){ *state, NULL, do_every_kind_of_io });
}

/* A thread's first flush allocates its list, and its first copy from a map allocates a buffer. */
static void map_for_stores(struct fixture *fix)
{
	/* Or a call might have to sleep on a row that the last child's resync holds. */
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_map(fix->vol, (void **)&map, fix->size, 0, PMRAID_MAP_WRITE));
	assert_ok(pmraid_flush(fix->vol, map, 1));
	assert_ok(pmraid_copy(fix->vol, map, map + 1, 1));
}

static void persist_in_every_way(struct fixture *fix)
{
	static uint8_t buf[256 * KIB];

	rng_fill(&fix->rng, buf, sizeof(buf));
	for (unsigned i = 0; i < test_rounds(40); i++) {
		size_t len = 1 + rng_below(&fix->rng, sizeof(buf) >> i % 14);
		uint64_t offset = rng_below(&fix->rng, 4 * MIB);
		char *addr = map + offset;

		memcpy(addr, buf, len);
		verdict->failed_calls += pmraid_persist(fix->vol, addr, len) ||
					 pmraid_copy(fix->vol, addr + 1, buf, len) ||
					 pmraid_copy(fix->vol, map, buf, 4 * KIB) ||
					 pmraid_copy(fix->vol, addr + len, addr, len) ||
					 pmraid_write(fix->vol, addr, len, offset + len, 0) ||
					 pmraid_read(fix->vol, buf, len, offset);
		/* In the end, more than a thread has notes for. */
		for (size_t flush = 0; flush < 10 * (size_t)i; flush++)
			verdict->failed_calls +=
				pmraid_flush(fix->vol, addr + flush * KIB, 100) != 0;
		verdict->failed_calls += pmraid_drain(fix->vol) != 0;
	}
}

static void nor_do_the_calls_that_persist_a_map(void **state)
{
	judge_with_each_loss((struct trial){ *state, map_for_stores, persist_in_every_way });
}

static void open_the_directory(struct fixture *fix)
{
	const char *dir = fix->dir.text;

	free(must_alloc(1));
	verdict->failed_calls += pmraid_open(&fix->vol, &dir, 1, NULL) != 0;
}

static void the_watch_sees_system_calls_and_allocations(void **state)
{
	struct verdict seen = judge((struct trial){ *state, NULL, open_the_directory });

	assert_true(seen.system_call >= 0);
	assert_true(seen.allocations > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_watch_sees_system_calls_and_allocations),
	};

	verdict = mmap(NULL, sizeof(*verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	if (verdict == MAP_FAILED)
		return 1;
	return cmocka_run_group_tests(tests, NULL, NULL) +
	       RUN_FOR_SHAPES(io_makes_no_system_call_and_no_allocation, shapes) +
	       RUN_FOR_SHAPES(nor_do_the_calls_that_persist_a_map, mapped_shapes);
}
