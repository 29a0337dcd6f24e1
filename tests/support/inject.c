/* SPDX-License-Identifier: BSD-3-Clause */
#include "inject.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process.h"

#define MOST_MAPPINGS 1024
#define ANY_OFFSET UINT64_MAX

struct mapping {
	uint64_t start, end, offset;
	bool writable;
};

static struct sigaction library_action;
static void *_Atomic expected_page;
static _Thread_local sigjmp_buf *volatile escape;
static const char *_Atomic failing_path;
static atomic_uint msyncs_to_live;
static void (*_Atomic background_act)(void);

/* Those that show a byte of the file, or any. A map of parity has one for each chunk. */
static size_t find_mappings(const char *path, uint64_t offset, struct mapping found[MOST_MAPPINGS])
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char *real = realpath(path, NULL);
	size_t count = 0;
	char line[1024];

	if (!maps || !real)
		fail_test("cannot look for the mappings of %s", path);
	while (count < MOST_MAPPINGS && fgets(line, sizeof(line), maps)) {
		const char *name = strchr(line, '/');
		struct mapping *mapping = &found[count];
		char *at;

		line[strcspn(line, "\n")] = '\0';
		if (!name || strcmp(name, real))
			continue;
		/* start-end rwxs offset */
		mapping->start = strtoull(line, &at, 16);
		mapping->end = strtoull(at + 1, &at, 16);
		mapping->writable = at[2] == 'w';
		mapping->offset = strtoull(at + 5, NULL, 16);
		count += offset == ANY_OFFSET ||
			 offset - mapping->offset < mapping->end - mapping->start;
	}
	free(real);
	(void)fclose(maps);
	return count;
}

/* A bare system call, since the thread sanitizer takes mmap() for a store to the range. */
static void cover(uint64_t address, int protection)
{
	int empty = assert_sys(memfd_create("poison", MFD_CLOEXEC));

	assert_int_equal(syscall(SYS_mmap, address, PAGE_BYTES, (long)protection,
				 (long)(MAP_SHARED | MAP_FIXED), (long)empty, 0L),
			 address);
	close(empty);
}

void poison_address(void *page, int protection)
{
	cover((uintptr_t)page, protection);
}

void poison_mappings(const char *path, uint64_t offset)
{
	struct mapping found[MOST_MAPPINGS];
	size_t count = find_mappings(path, offset, found);

	if (!count)
		fail_test("byte %" PRIu64 " of %s is not mapped", offset, path);
	for (const struct mapping *mapping = found; mapping < found + count; mapping++)
		cover(mapping->start + (offset - offset % PAGE_BYTES - mapping->offset),
		      PROT_READ | (mapping->writable ? PROT_WRITE : 0));
}

void scribble(const char *path, uint64_t offset)
{
	static uint64_t scribbles;
	struct rng rng = rng_stream(~scribbles++);
	uint8_t junk[PAGE_BYTES];

	rng_fill(&rng, junk, sizeof(junk));
	file_write(path, junk, sizeof(junk), offset - offset % PAGE_BYTES);
}

void poison_file(const char *path, uint64_t offset)
{
	poison_mappings(path, offset);
	scribble(path, offset);
}

unsigned poisoned_pages(void)
{
	return count_mappings("/memfd:poison");
}

static void on_programs_fault(int signo, siginfo_t *info, void *context)
{
	void *page = (char *)info->si_addr - (uintptr_t)info->si_addr % PAGE_BYTES;
	void *expected = page;

	(void)context;
	if (escape)
		siglongjmp(*escape, 1);
	if (atomic_compare_exchange_strong(&expected_page, &expected, NULL) &&
	    mmap(page, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) == page)
		return;
	(void)signal(signo, SIG_DFL); /* the instruction runs again, and ends the program */
}

static void on_any_fault(int signo, siginfo_t *info, void *context)
{
	if (!pmraid_handle_sigbus(info, context))
		on_programs_fault(signo, info, context);
}

void sigbus_setup(void)
{
	struct sigaction action = { .sa_sigaction = on_programs_fault, .sa_flags = SA_SIGINFO };
	struct pmraid_examination found = { .sz = sizeof(found) };

	sigaction(SIGBUS, &action, NULL);
	/* The library sets its handler once, on first looking at a file. */
	pmraid_examine("/proc/self/exe", &found);
	sigaction(SIGBUS, NULL, &library_action);
}

void sigbus_use_library(void)
{
	assert_true(library_action.sa_sigaction != on_programs_fault);
	assert_sys(sigaction(SIGBUS, &library_action, NULL));
}

void sigbus_use_own(void)
{
	struct sigaction action = { .sa_sigaction = on_any_fault, .sa_flags = SA_SIGINFO };

	assert_sys(sigaction(SIGBUS, &action, NULL));
}

bool sigbus_is_own(void)
{
	struct sigaction action;

	assert_sys(sigaction(SIGBUS, NULL, &action));
	return action.sa_sigaction == on_any_fault;
}

void sigbus_expect(void *page)
{
	atomic_store(&expected_page, page);
}

bool sigbus_is_expected(void)
{
	return atomic_load(&expected_page);
}

bool access_faults(void (*access)(void *arg), void *arg)
{
	sigjmp_buf back;

	if (sigsetjmp(back, 1)) {
		escape = NULL;
		return true;
	}
	escape = &back;
	access(arg);
	escape = NULL;
	return false;
}

static void load_byte(void *address)
{
	(void)*(const volatile char *)address;
}

bool load_faults(const void *address)
{
	return access_faults(load_byte, (void *)address);
}

static void store_byte(void *address)
{
	*(volatile char *)address = 0;
}

bool store_faults(void *address)
{
	return access_faults(store_byte, address);
}

static bool is_mapped_at(const char *path, uint64_t address)
{
	struct mapping found[MOST_MAPPINGS];
	size_t count = find_mappings(path, ANY_OFFSET, found);

	for (size_t i = 0; i < count; i++)
		if (address >= found[i].start && address < found[i].end)
			return true;
	return false;
}

/* Replaces the C library's msync(), for libpmraid too. A killed process loses no cached page. */
__attribute__((visibility("default"))) int msync(void *addr, size_t len, int flags)
{
	const char *path = atomic_load(&failing_path);
	void (*act)(void) = gettid() == getpid() ? NULL : atomic_exchange(&background_act, NULL);

	(void)len;
	(void)flags;
	if (act)
		act();
	if (atomic_load(&msyncs_to_live) && atomic_fetch_sub(&msyncs_to_live, 1) == 1)
		(void)raise(SIGKILL);
	if (!path || !is_mapped_at(path, (uintptr_t)addr))
		return 0;
	atomic_store(&failing_path, NULL);
	errno = EIO;
	return -1;
}

void msync_use(struct fixture *fix)
{
	bool needed;

	msync_fail_once(NULL);
	fixture_use_directory(fix, "/var/tmp");
	fixture_create(fix);
	needed = member_info(fix->vol, 0).persistence == PMRAID_PERSISTENCE_PAGE;
	fixture_close(fix);
	if (!needed)
		skip();
}

void msync_fail_once(const char *path)
{
	atomic_store(&failing_path, path);
}

void msync_kill_at(unsigned count)
{
	atomic_store(&msyncs_to_live, count);
}

void msync_in_background_runs(void (*act)(void))
{
	atomic_store(&background_act, act);
}
