/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The library as a plugin. This program is not linked with it.
 * Usage: test_dlopen BALLAST LIBRARY
 */
#include <dlfcn.h>
#include <errno.h>
#include <libpmraid.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#define CALL(name) ((__typeof__(&(name)))dlsym(library, #name))
/* More threads than the library keeps message buffers ready for. */
#define CROWD 600

static char **arguments;
static void *library;
static char dir[] = "/dev/shm/pmraid-dlopen.XXXXXX";
static char paths[2][64];
static struct pmraid *vol;
static volatile sig_atomic_t signals;

static void count_signal(int signo)
{
	signals += signo == SIGBUS;
}

static void *load(const char *path)
{
	void *loaded = dlopen(path, RTLD_NOW);

	assert_string_equal(loaded ? "" : dlerror(), "");
	return loaded;
}

static void it_loads_after_a_library_with_much_static_tls(void **state)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = PMRAID_OPEN_NO_THREAD,
						 .level = PMRAID_LEVEL_1,
						 .member_bytes = 32 * MIB };
	const char *members[] = { paths[0], paths[1] };

	(void)state;
	load(arguments[1]);
	library = load(arguments[2]);
	assert_int_equal(CALL(pmraid_create)(&vol, members, 2, &opts), 0);
	assert_int_equal(CALL(pmraid_zero)(vol, 1, 0, 0), 0);
}

static void *do_io_and_fail(void *verdict)
{
	__typeof__(&pmraid_write) write_volume = CALL(pmraid_write);
	__typeof__(&pmraid_read) read_volume = CALL(pmraid_read);
	size_t before = mallinfo2().uordblks;
	char byte = 1;

	*(bool *)verdict = !write_volume(vol, &byte, 1, 0, PMRAID_WRITE_ATOMIC) &&
			   !read_volume(vol, &byte, 1, 0) &&
			   read_volume(vol, &byte, 1, UINT64_MAX) == -ERANGE &&
			   mallinfo2().uordblks == before;
	return NULL;
}

/* More threads come and go than there are buffers. */
static void a_threads_first_io_and_first_failure_allocate_nothing(void **state)
{
	(void)state;
	assert_non_null(vol);
	for (unsigned i = 0; i < CROWD; i++) {
		pthread_t thread;
		bool good = false;

		assert_int_equal(pthread_create(&thread, NULL, do_io_and_fail, &good), 0);
		assert_int_equal(pthread_join(thread, NULL), 0);
		assert_true(good);
	}
}

static pthread_barrier_t all_have_failed;

struct failer {
	pthread_t thread;
	uint64_t offset;
	bool told;
};

static void *fail_and_read_the_message(void *arg)
{
	struct failer *failer = arg;
	const char *message = CALL(pmraid_errormsg)();
	bool was_empty = !*message;
	char text[32];

	(void)CALL(pmraid_read)(vol, text, 1, failer->offset);
	pthread_barrier_wait(&all_have_failed);
	(void)snprintf(text, sizeof(text), " %llu ", (unsigned long long)failer->offset);
	failer->told = was_empty && strstr(message, text);
	return NULL;
}

static void each_of_many_threads_has_its_own_message(void **state)
{
	static struct failer failers[CROWD];
	pthread_attr_t small;

	(void)state;
	assert_non_null(vol);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, MIB);
	pthread_barrier_init(&all_have_failed, NULL, CROWD);
	for (unsigned i = 0; i < CROWD; i++) {
		failers[i].offset = 64 * MIB + i;
		assert_int_equal(pthread_create(&failers[i].thread, &small,
						fail_and_read_the_message, &failers[i]),
				 0);
	}
	for (unsigned i = 0; i < CROWD; i++) {
		assert_int_equal(pthread_join(failers[i].thread, NULL), 0);
		assert_true(failers[i].told);
	}
	pthread_attr_destroy(&small);
}

static void its_handler_outlives_dlclose(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct sigaction present;

	(void)state;
	assert_non_null(vol);
	assert_int_equal(CALL(pmraid_close)(vol), 0);
	assert_true(signal(SIGBUS, count_signal) != SIG_ERR);
	assert_int_equal(CALL(pmraid_examine)(paths[0], &found), 0);
	assert_int_equal(dlclose(library), 0);
	assert_int_equal(sigaction(SIGBUS, NULL, &present), 0);
	assert_true(present.sa_handler != count_signal);
	assert_int_equal(raise(SIGBUS), 0);
	assert_int_equal(signals, 1);
}

int main(int argc, char **argv)
{
	/* The tests run in this order, as they share the library and the volume. */
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_loads_after_a_library_with_much_static_tls),
		cmocka_unit_test(a_threads_first_io_and_first_failure_allocate_nothing),
		cmocka_unit_test(each_of_many_threads_has_its_own_message),
		cmocka_unit_test(its_handler_outlives_dlclose),
	};
	int failed;

	if (argc != 3 || !mkdtemp(dir))
		return 2;
	arguments = argv;
	for (unsigned i = 0; i < COUNT_OF(paths); i++)
		(void)snprintf(paths[i], sizeof(paths[i]), "%s/%u", dir, i);
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	for (unsigned i = 0; i < COUNT_OF(paths); i++)
		unlink(paths[i]);
	return rmdir(dir) || failed;
}
