/* SPDX-License-Identifier: BSD-3-Clause */
/* What verbs mean for a process: when they are loaded, and what a forked child has of them. */
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "far.h"
#include "process.h"

#define SOME_BYTES (64 * KIB)

struct family {
	struct far *far;
	pid_t *orphan; /* in shared memory */
};

static void verbs_come_with_the_first_rdma_member(void **state)
{
	struct far *far = *state;
	struct fixture *fix = far->fix;

	fix->shape = (struct shape){ .level = PMRAID_LEVEL_1, .members = 2 };
	fixture_create(fix);
	model_write(fix, SOME_BYTES, 0, 0);
	assert_int_equal(count_mappings("libibverbs") + count_mappings("librdmacm"), 0);
	assert_refused(pmraid_attach(fix->vol, far->uri.text, 0), ENXIO);
	assert_true(count_mappings("libibverbs") && count_mappings("librdmacm"));
}

/* fork() has returned in the child, and so its handlers have run, before the parent dies. */
static int fork_and_die(const struct family *family)
{
	pid_t parent = getpid();

	if (assert_sys(fork()) == 0) {
		*family->orphan = getpid();
		kill(parent, SIGKILL);
	}
	return pause();
}

static void make_orphan(struct family *family, int (*parent)(void *family))
{
	family->orphan = mmap(NULL, sizeof(pid_t), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(family->orphan != MAP_FAILED);
	assert_sys(prctl(PR_SET_CHILD_SUBREAPER, 1));
	assert_int_equal(child_run(parent, family), -SIGKILL);
}

static void end_orphan(const struct family *family)
{
	assert_sys(kill(*family->orphan, SIGTERM));
	assert_int_equal(child_wait(*family->orphan), -SIGTERM);
	assert_sys(munmap(family->orphan, sizeof(pid_t)));
}

static int write_and_fork(void *arg)
{
	const struct family *family = arg;
	struct fixture *fix = family->far->fix;

	fixture_open(fix, 0);
	assert_ok(pmraid_write(fix->vol, fix->model, SOME_BYTES, 0, 0));
	return fork_and_die(family);
}

/* The writer is itself the child of a process that has used verbs. */
static void an_orphan_keeps_no_connection(void **state)
{
	struct family family = { .far = *state };
	struct fixture *fix = family.far->fix;

	far_create(family.far, 0);
	fixture_close(fix);
	rng_fill(&fix->rng, fix->model, SOME_BYTES);
	make_orphan(&family, write_and_fork);
	fixture_open(fix, 0);
	far_assert_mirrored(family.far);
	end_orphan(&family);
}

static int listen_and_fork(void *arg)
{
	const struct family *family = arg;
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .listen = family->far->listen.text,
						 .key_file = family->far->key_file.text };
	struct pmraid_target *target;

	assert_ok(pmraid_target_open(&target, family->far->file.text, &opts));
	return fork_and_die(family);
}

static void an_orphan_keeps_no_port(void **state)
{
	struct family family = { .far = *state };

	make_orphan(&family, listen_and_fork);
	far_start(family.far);
	end_orphan(&family);
}

static int close_the_copy(void *vol)
{
	(void)pmraid_close(vol);
	return 0;
}

static void a_child_leaves_its_parent_connected(void **state)
{
	struct pmraid_event event = { .sz = sizeof(event) };
	struct far *far = *state;

	far_create(far, 0);
	assert_int_equal(child_run(close_the_copy, far->fix->vol), 0);
	model_write(far->fix, SOME_BYTES, 0, 0);
	far_assert_mirrored(far);
	while (!pmraid_event_next(far->fix->vol, &event))
		assert_int_not_equal(event.type, PMRAID_EVENT_MEMBER_FAILED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAR_TEST(verbs_come_with_the_first_rdma_member), /* so it must be first */
		FAR_VARIANT(an_orphan_keeps_no_connection, "appliance"),
		FAR_TEST(an_orphan_keeps_no_port),
		FAR_TEST(a_child_leaves_its_parent_connected),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
