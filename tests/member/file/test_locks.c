/* SPDX-License-Identifier: BSD-3-Clause */
/* Locks, forks and descriptors. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "places.h"

static void a_writer_excludes_all_but_inspectors(void **state)
{
	struct member *writer = must_make(place.file.text);
	struct member *other = NULL;

	(void)state;
	assert_refused(member_open(place.file.text, MEMBER_WRITE, NULL, &other), EBUSY);
	assert_refused(member_open(place.file.text, MEMBER_READ, NULL, &other), EBUSY);
	assert_message_has(place.file.text);
	other = must_open(place.file.text, MEMBER_INSPECT);
	assert_true(member_is_held(other, true));
	assert_false(member_is_held(writer, false));
	member_close(writer);
	assert_false(member_is_held(other, false));
	member_close(must_open(place.file.text, MEMBER_WRITE));
	member_close(other);
}

static void readers_share_and_exclude_a_writer(void **state)
{
	struct member *first, *second, *writer;

	(void)state;
	file_resize(place.file.text, FILE_BYTES);
	first = must_open(place.file.text, MEMBER_READ);
	assert_false(member_is_held(first, false));
	second = must_open(place.file.text, MEMBER_READ);
	assert_true(member_is_held(first, false));
	assert_false(member_is_held(first, true));
	member_close(second);
	assert_refused(member_open(place.file.text, MEMBER_WRITE, NULL, &writer), EBUSY);
	member_close(first);
}

static int close_and_reopen(void *inherited)
{
	struct member *member = inherited;
	char *base = member->base;
	struct member *own;

	assert_int_equal(count_mappings(place.dir.text), 0);
	member_close(must_open(place.file.text, MEMBER_INSPECT));
	assert_ptr_equal(mmap(base, FILE_BYTES, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
			 base);
	base[0] = 1;
	member_close(member);
	assert_int_equal(base[0], 1);
	assert_refused(member_open(place.file.text, MEMBER_WRITE, NULL, &own), EBUSY);
	return 0;
}

static void a_child_has_no_mapping_and_leaves_the_lock_alone(void **state)
{
	struct member *member = must_make(place.file.text);

	(void)state;
	assert_int_equal(child_run(close_and_reopen, member), 0);
	assert_int_equal(member->base[0], 0);
	member_close(member);
}

/* Leaves a child that runs until the pipe closes, and exits without closing the member. */
static int open_fork_and_exit(void *pipe_ends)
{
	const int *ends = pipe_ends;
	int started[2];
	char byte;

	close(ends[1]);
	assert_sys(pipe(started));
	must_open(place.file.text, MEMBER_WRITE);
	if (assert_sys(fork()) == 0) {
		close(started[1]);
		_exit((int)read(ends[0], &byte, 1));
	}
	close(started[1]);
	_exit((int)read(started[0], &byte, 1));
}

static void a_lock_ends_with_its_process_though_a_child_lives(void **state)
{
	int ends[2];

	(void)state;
	file_resize(place.file.text, FILE_BYTES);
	assert_sys(pipe(ends));
	assert_int_equal(child_run(open_fork_and_exit, ends), 0);
	member_close(must_open(place.file.text, MEMBER_WRITE));
	close(ends[0]);
	close(ends[1]);
}

struct churn {
	atomic_bool stop;
	atomic_uint opens, failures;
};

static void *open_repeatedly(void *argument)
{
	struct churn *churn = argument;

	while (!churn->stop) {
		struct member *member = NULL;

		churn->failures += member_open(place.file.text, MEMBER_WRITE, NULL, &member) != 0;
		member_close(member);
		churn->opens++;
		usleep(50);
	}
	return NULL;
}

static int exit_with_mapping_count(void *inspector)
{
	member_close(inspector);
	_exit((int)count_mappings(place.dir.text));
}

static void forks_and_queries_never_make_an_open_fail(void **state)
{
	struct churn churn = { 0 };
	struct member *inspector;
	pthread_t thread;
	int failed = 0;

	(void)state;
	file_resize(place.file.text, FILE_BYTES);
	inspector = must_open(place.file.text, MEMBER_INSPECT);
	assert_int_equal(pthread_create(&thread, NULL, open_repeatedly, &churn), 0);
	for (int forks = 0; forks < 30 || churn.opens < 200; forks++) {
		for (int i = 0; i < 200; i++)
			(void)member_is_held(inspector, false);
		failed |= child_run(exit_with_mapping_count, inspector);
	}
	churn.stop = true;
	pthread_join(thread, NULL);
	member_close(inspector);
	assert_int_equal(failed, 0);
	assert_int_equal(churn.failures, 0);
}

static int make_without_standard_descriptors(void *unused)
{
	struct member *member;
	int taken = 0;

	(void)unused;
	for (int fd = 0; fd < 3; fd++)
		close(fd);
	member = must_make(place.file.text);
	for (int fd = 0; fd < 3; fd++)
		taken += fcntl(fd, F_GETFD) >= 0;
	member_close(member);
	return taken;
}

static void standard_descriptors_are_never_used(void **state)
{
	(void)state;
	assert_int_equal(child_run(make_without_standard_descriptors, NULL), 0);
}

static void retiring_unlocks_and_leaves_harmless_pages(void **state)
{
	struct member *member = must_make(place.file.text);
	struct member *next;

	(void)state;
	member->base[0] = 1;
	member_release(member);
	assert_int_equal(member->base[0], 0);
	member->base[0] = 2;
	next = must_open(place.file.text, MEMBER_WRITE);
	member_close(member);
	assert_int_equal(next->base[0], 1);
	member_close(next);
}

static void a_token_is_found_while_its_member_is_held(void **state)
{
	static const uint64_t tokens[] = { 1, UINT64_C(1) << 60, 2, 0x123456789abcdef };
	struct member *writer = must_make(place.file.text);
	struct member *inspector = must_open(place.file.text, MEMBER_INSPECT);

	(void)state;
	assert_int_equal(member_find_token(inspector), 0);
	for (size_t i = 0; i < COUNT_OF(tokens); i++) {
		assert_ok(member_advertise(writer, tokens[i]));
		assert_int_equal(member_find_token(inspector), tokens[i]);
		assert_true(member_is_held(inspector, true));
		assert_false(member_is_held(writer, false));
	}
	assert_refused(member_advertise(writer, 0), EINVAL);
	assert_refused(member_advertise(writer, (UINT64_C(1) << 60) + 1), EINVAL);
	assert_refused(member_advertise(inspector, 5), EINVAL);
	member_release(writer);
	assert_int_equal(member_find_token(inspector), 0);
	assert_false(member_is_held(inspector, false));
	member_close(writer);
	member_close(inspector);
}

static void another_programs_lock_is_no_token(void **state)
{
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 8 };
	struct member *inspector;
	int fd;

	(void)state;
	file_resize(place.file.text, FILE_BYTES);
	inspector = must_open(place.file.text, MEMBER_INSPECT);
	fd = assert_sys(open(place.file.text, O_RDWR | O_CLOEXEC));
	assert_sys(fcntl(fd, F_OFD_SETLK, &lock));
	assert_int_equal(member_find_token(inspector), 0);
	close(fd);
	member_close(inspector);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		on_both(a_writer_excludes_all_but_inspectors),
		on_both(readers_share_and_exclude_a_writer),
		on_both(a_child_has_no_mapping_and_leaves_the_lock_alone),
		on_both(a_lock_ends_with_its_process_though_a_child_lives),
		on_both(forks_and_queries_never_make_an_open_fail),
		on_tmpfs(standard_descriptors_are_never_used),
		on_both(retiring_unlocks_and_leaves_harmless_pages),
		on_both(a_token_is_found_while_its_member_is_held),
		on_tmpfs(another_programs_lock_is_no_token),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
