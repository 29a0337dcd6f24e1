/* SPDX-License-Identifier: BSD-3-Clause */
/* Accidents under and beside maps that raise no SIGBUS of the usual kind. */
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "corrupt.h"
#include "mapped.h"
#include "process.h"
#include "tamper.h"
#include "tmpfs.h"

static struct view start_mirror(struct fixture *fix)
{
	fix->shape = (struct shape)UNSTRIPED(1, 2);
	return start_mapped(fix, PMRAID_OPEN_NO_THREAD);
}

static void a_primary_that_was_cut_and_made_long_again_spoils_no_copy(void **state)
{
	struct fixture *fix = *state;

	for (unsigned crashes = 0; crashes < 2; crashes++) {
		struct view view = start_mirror(fix);

		view_change(fix, view, MAPPED_BYTES, 0, BY_COPY);
		if (crashes) {
			int fd;

			close_as_if_killed(fix);
			/* That left holes in both, and only a copy without any is a witness. */
			fd = assert_sys(open(fix->members[1], O_RDWR | O_CLOEXEC));
			assert_sys(fallocate(fd, 0, 0, MEMBER_BYTES));
			close(fd);
		}
		file_resize(fix->members[0], DATA_AT + MIB);
		file_resize(fix->members[0], MEMBER_BYTES);
		if (crashes)
			fixture_open(fix, 0);
		else
			view_unmap(fix, view);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_failed_slots(fix, SLOT(0));
		model_check(fix, MAPPED_BYTES, 0);
	}
}

static void a_sparse_copy_may_lack_what_was_never_persisted(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mirror(fix);
	int fd;

	view_store(fix, view, PAGE_BYTES, MIB);
	fixture_close(fix);
	fd = assert_sys(open(fix->members[1], O_RDWR | O_CLOEXEC));
	dig_holes(fd, DATA_AT);
	close(fd);
	fixture_open(fix, 0);
	assert_failed_slots(fix, 0);
	assert_resynced(fix);
}

static void a_wait_resyncs_without_a_member_that_is_absent(void **state)
{
	struct fixture *fix = *state;

	view_store(fix, start_mirror(fix), 100, MIB);
	fix->away = SLOT(1);
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	assert_int_equal(volume_info(fix->vol).resync_bytes, MAPPED_BYTES);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).resync_bytes, 0);
	assert_failed_slots(fix, SLOT(1));
}

static void a_sector_that_is_given_up_leaves_the_maps(void **state)
{
	struct fixture *fix = *state;
	struct site site;
	struct view view;
	char byte;

	fix->shape = (struct shape)CHECKED(5, 3, 0);
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	view = view_map(fix, MAPPED_BYTES, 0, 0);
	site = site_of(fix, 0);
	flip_bit(fix, SLOT(site.slot) | site.guards, site.sector, 5);
	assert_refused(pmraid_read(fix->vol, &byte, 1, 0), EIO);
	assert_int_not_equal(volume_info(fix->vol).lost_bytes, 0);
	assert_true(load_faults(view.addr));
}

/* A pipe keeps the pages that vmsplice() gave it, as a direct write or a zero-copy send would. */
static void pages_that_linux_holds_keep_their_bytes_when_a_stand_in_is_reused(void **state)
{
	struct fixture *fix = *state;
	uint8_t bytes[PAGE_BYTES];
	struct view view;
	int fds[2];

	fix->shape =
		(struct shape){ .level = PMRAID_LEVEL_4, .members = 3, .chunk_bytes = 16 * KIB };
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(fix->vol, 0));
	view = view_map(fix, fix->size, 0, 0);
	assert_false(load_faults(view.addr));
	assert_sys(pipe2(fds, O_CLOEXEC));
	assert_int_equal(vmsplice(fds[1], &(struct iovec){ view.addr, PAGE_BYTES }, 1, 0),
			 PAGE_BYTES);
	for (uint64_t row = 1; row <= 1024; row++)
		assert_int_equal(view.addr[row * 32 * KIB], fix->model[row * 32 * KIB]);
	assert_int_equal(read(fds[0], bytes, sizeof(bytes)), sizeof(bytes));
	close(fds[0]);
	close(fds[1]);
	model_compare(fix, bytes, sizeof(bytes), 0);
}

static sigjmp_buf escape;

static void jump_out(int signal)
{
	(void)signal;
	siglongjmp(escape, 1);
}

static int read_into_a_revoked_map(void *arg)
{
	struct fixture *fix = arg;
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .flags = PMRAID_OPEN_NO_THREAD,
					   .level = PMRAID_LEVEL_5,
					   .member_bytes = MEMBER_BYTES,
					   .page_bytes = PAGE_BYTES };
	struct view view = start_mirror(fix);
	struct pmraid *strips;

	assert_true(signal(SIGBUS, jump_out) != SIG_ERR);
	assert_ok(pmraid_create(&strips, fix->members + 2, 3, &opts));
	assert_ok(pmraid_fail(strips, 0));
	assert_ok(pmraid_fail(fix->vol, 0));
	if (!sigsetjmp(escape, 1))
		return pmraid_read(strips, view.addr, PAGE_BYTES, 0) ? 1 : 2;
	alarm(WAIT_MS /
	      1000); /* this write would wait for ever for a lock that the read had kept */
	return pmraid_zero(strips, PAGE_BYTES, 0, 0);
}

static void a_read_that_never_returns_from_a_map_keeps_no_lock(void **state)
{
	assert_int_equal(child_run(read_into_a_revoked_map, *state), 0);
}

/* One page, in the map and in the library's own mapping. It loads, and refuses every store. */
static char *refusing[2];

static void pass_as_sigbus(int signal, siginfo_t *info, void *context)
{
	sigset_t nested;

	/* The thread sanitizer blocks every signal in a handler, whatever its flags. */
	sigemptyset(&nested);
	sigaddset(&nested, signal);
	pthread_sigmask(SIG_UNBLOCK, &nested, NULL);
	info->si_signo = SIGBUS;
	info->si_code = BUS_ADRERR;
	if (!pmraid_handle_sigbus(info, context))
		siglongjmp(escape, 1);
	(void)mprotect(refusing[0], PAGE_BYTES, PROT_READ);
}

static char *find_whole_mapping(const char *path)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[SCRATCH_PATH_BYTES + 128];
	char *found = NULL;

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, path) && strstr(line, " rw-s 00000000 "))
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): Linux lists it as a number */
			found = (char *)strtoul(line, NULL, 16);
	(void)fclose(maps);
	assert_non_null(found);
	return found;
}

static int store_to_a_page_that_refuses(void *arg)
{
	struct fixture *fix = arg;
	struct sigaction action = { .sa_sigaction = pass_as_sigbus,
				    .sa_flags = SA_SIGINFO | SA_NODEFER };
	struct view view = start_mirror(fix);

	refusing[0] = (char *)view.addr;
	refusing[1] = find_whole_mapping(fix->members[0]) + DATA_AT;
	assert_sys(sigaction(SIGSEGV, &action, NULL));
	for (unsigned i = 0; i < 2; i++)
		assert_sys(mprotect(refusing[i], PAGE_BYTES, PROT_READ));
	alarm(WAIT_MS / 1000);
	if (!sigsetjmp(escape, 1)) {
		*(volatile char *)view.addr = 1;
		return 1;
	}
	assert_refused(pmraid_persist(fix->vol, view.addr + MIB, 1), EIO);
	model_check(fix, PAGE_BYTES, 0);
	return 0;
}

static void a_primary_that_refuses_stores_is_failed(void **state)
{
	assert_int_equal(child_run(store_to_a_page_that_refuses, *state), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_primary_that_was_cut_and_made_long_again_spoils_no_copy),
		FIXTURE_TEST(a_sparse_copy_may_lack_what_was_never_persisted),
		FIXTURE_TEST(a_wait_resyncs_without_a_member_that_is_absent),
		FIXTURE_TEST(a_sector_that_is_given_up_leaves_the_maps),
		FIXTURE_TEST(pages_that_linux_holds_keep_their_bytes_when_a_stand_in_is_reused),
		FIXTURE_TEST(a_read_that_never_returns_from_a_map_keeps_no_lock),
		FIXTURE_TEST(a_primary_that_refuses_stores_is_failed),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
