/* SPDX-License-Identifier: BSD-3-Clause */
/* What members take of the address space, and what happens when there is too little. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "places.h"

#define SELF "/proc/self/exe"

enum outcome {
	OPENED = 10,
	NO_MEMORY
};

static uint64_t mapped_bytes(void)
{
	char pages[32] = "";
	int fd = assert_sys(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));

	assert_sys(read(fd, pages, sizeof(pages) - 1));
	close(fd);
	return strtoull(pages, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static void a_member_takes_its_size_and_gives_it_back(void **state)
{
	const uint64_t size = 4096 * MIB + 64 * KIB;
	struct member *member;
	uint64_t before;

	(void)state;
	file_resize(place.file.text, size);
	member_close(must_open(place.file.text, MEMBER_READ)); /* the first grows the heap */
	before = mapped_bytes();
	member = must_open(place.file.text, MEMBER_READ);
	assert_int_equal((uintptr_t)member->base % (2 * MIB), 0);
	assert_int_equal(mapped_bytes() - before, size);
	member_close(member);
	assert_int_equal(mapped_bytes(), before);
}

/* The open runs in a new process, since the libraries allocate most on their first use. */
static int open_with_space(const char *directory, uint64_t space)
{
	struct rlimit limit;
	struct pmraid *vol;
	int result;

	limit.rlim_cur = limit.rlim_max = mapped_bytes() + space;
	assert_sys(setrlimit(RLIMIT_AS, &limit));
	result = pmraid_open(&vol, &directory, 1, NULL);
	if (result == -ENOMEM)
		return NO_MEMORY;
	if (!result && !pmraid_close(vol))
		return OPENED;
	fprintf(stderr, "%d: %s\n", result, pmraid_errormsg());
	return 1;
}

static int start_afresh(void *space)
{
	char number[32];
	int output = assert_sys(open(place.file.text, O_WRONLY | O_APPEND));

	(void)snprintf(number, sizeof(number), "%ju", (uintmax_t)(*(const uint64_t *)space));
	assert_sys(dup2(output, STDOUT_FILENO));
	assert_sys(dup2(output, STDERR_FILENO));
	return execl(SELF, SELF, place.dir.text, number, NULL);
}

static bool opens_with(uint64_t space)
{
	int outcome = child_run(start_afresh, &space);
	char said[256] = "";

	file_read(place.file.text, said, min64(file_size(place.file.text), sizeof(said) - 1), 0);
	if (said[0] || (outcome != OPENED && outcome != NO_MEMORY))
		fail_test("with %ju KiB to spare, status %d: %s", (uintmax_t)(space / KIB), outcome,
			  said);
	return outcome == OPENED;
}

static void an_open_without_room_gives_enomem_in_silence(void **state)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .level = PMRAID_LEVEL_1,
						 .member_bytes = 32 * MIB };
	struct path a = path_join(place.dir.text, "a"), b = path_join(place.dir.text, "b");
	struct pmraid *vol;
	uint64_t space = 0;

	(void)state;
	assert_ok(pmraid_create(&vol, (const char *[]){ a.text, b.text }, 2, &opts));
	assert_ok(pmraid_close(vol));
	file_resize(place.file.text, 0);
	/* Small steps where the small allocations fail, and larger ones across the members. */
	while (!opens_with(space)) {
		space += space < MIB ? 16 * KIB : 256 * KIB;
		assert_true(space < 2048 * MIB);
	}
	assert_true(space > 64 * MIB);
}

int main(int argc, char *argv[])
{
	const struct CMUnitTest tests[] = {
		on_both(a_member_takes_its_size_and_gives_it_back),
		on_tmpfs(an_open_without_room_gives_enomem_in_silence),
	};

	if (argc == 3)
		return open_with_space(argv[1], strtoull(argv[2], NULL, 10));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
