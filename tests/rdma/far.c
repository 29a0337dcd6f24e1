/* SPDX-License-Identifier: BSD-3-Clause */
#include "far.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process.h"

#define NAP_MS 5
#define TARGET_NAME "far-target"

struct path far_uri(const struct far *far, const char *initiator)
{
	struct path uri;

	(void)snprintf(uri.text, sizeof(uri.text),
		       "rdma://%.64s?key-file=%.256s&method=%s&initiator=%s", far->listen.text,
		       far->key_file.text, far->method, initiator);
	return uri;
}

int far_setup(void **state)
{
	struct far *far = must_alloc(sizeof(*far));
	const char *address = getenv("PMRAID_TEST_RDMA");
	uint64_t key[4];

	far->method = *state;
	fixture_setup((void **)&far->fix);
	far->file = path_join(far->fix->dir.text, "far");
	far->key_file = path_join(far->fix->dir.text, "key");
	far->target_flags = PMRAID_TARGET_DDIO_OFF;
	far->timeout_ms = PATIENCE_MS;
	if (address)
		(void)snprintf(far->listen.text, sizeof(far->listen.text), "%s:7471", address);
	else
		(void)snprintf(far->listen.text, sizeof(far->listen.text), "test-%s:7471",
			       strrchr(far->fix->dir.text, '/') + 1);
	far->uri = far_uri(far, "near");
	for (size_t i = 0; i < COUNT_OF(key); i++)
		key[i] = rng_next(&far->fix->rng);
	file_resize(far->file.text, MEMBER_BYTES);
	file_resize(far->key_file.text, sizeof(key));
	file_write(far->key_file.text, key, sizeof(key), 0);
	assert_sys(chmod(far->key_file.text, 0600));
	*state = far;
	return 0;
}

int far_teardown(void **state)
{
	struct far *far = *state;
	int rc;

	if (far->target)
		kill(far->target, SIGCONT);
	rc = fixture_teardown((void **)&far->fix);
	far_kill(far);
	free(far);
	return rc;
}

static void print_line(void *arg, const char *message)
{
	(void)arg;
	fprintf(stderr, "target: %s\n", message);
}

/* Says on its standard output when it listens. */
static int serve(char **argv)
{
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .flags = strtoull(argv[1], NULL, 10),
						 .listen = argv[2],
						 .key_file = argv[3],
						 .log = print_line };
	struct pmraid_target *target;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!pmraid_target_open(&target, argv[4], &opts) && write(STDOUT_FILENO, "", 1) == 1)
		(void)pmraid_target_serve(target, -1);
	print_line(NULL, pmraid_errormsg());
	return 1;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

int __wrap_main(int argc, char **argv)
{
	return strcmp(argv[0], TARGET_NAME) ? __real_main(argc, argv) : serve(argv);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The target is this program run afresh: a fork would have the locks of the volume's threads. */
void far_start(struct far *far)
{
	char flags[24], byte;
	char *argv[] = { (char *)TARGET_NAME, flags,	      far->listen.text,
			 far->key_file.text,  far->file.text, NULL };
	posix_spawn_file_actions_t actions;
	int ready[2];

	(void)snprintf(flags, sizeof(flags), "%" PRIu64, far->target_flags);
	assert_sys(pipe2(ready, O_CLOEXEC));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ready[1], STDOUT_FILENO);
	assert_int_equal(posix_spawn(&far->target, "/proc/self/exe", &actions, NULL, argv, environ),
			 0);
	posix_spawn_file_actions_destroy(&actions);
	close(ready[1]);
	assert_int_equal(read(ready[0], &byte, 1), 1);
	close(ready[0]);
}

void far_kill(struct far *far)
{
	pid_t target = far->target;

	if (!target)
		return;
	far->target = 0;
	assert_sys(kill(target, SIGKILL));
	assert_int_equal(child_wait(target), -SIGKILL);
}

void far_create(struct far *far, uint64_t flags)
{
	struct fixture *fix = far->fix;
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = flags,
						 .level = PMRAID_LEVEL_1,
						 .member_bytes = MEMBER_BYTES,
						 .timeout_ms = far->timeout_ms };

	if (!far->target)
		far_start(far);
	fix->shape =
		(struct shape){ PMRAID_LEVEL_1, 2, .checksums = flags & PMRAID_CREATE_CHECKSUMS };
	fix->paths[0] = path_join(fix->dir.text, "near");
	fix->members[0] = fix->paths[0].text;
	fix->members[1] = far->uri.text;
	assert_ok(pmraid_create(&fix->vol, fix->members, 2, &opts));
	fix->size = pmraid_size(fix->vol);
	fix->model =
		mmap(NULL, fix->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(fix->model, MAP_FAILED);
}

const struct pmraid_event *far_await(struct pmraid *vol, enum pmraid_event_type type)
{
	static struct pmraid_event event = { .sz = sizeof(event) };

	for (;;) {
		while (!pmraid_event_next(vol, &event))
			if (event.type == type)
				return &event;
		if (poll(&(struct pollfd){ pmraid_event_fd(vol), POLLIN, 0 }, 1, PATIENCE_MS) != 1)
			fail_test("no event of type %d came", type);
	}
}

void far_assert_mirrored(struct far *far)
{
	struct fixture *fix = far->fix;
	const char *files[] = { fix->paths[0].text, far->file.text };
	uint64_t data_offset = member_info(fix->vol, 0).data_offset;
	char *bytes = must_alloc(fix->size);

	for (int ms = 0; volume_info(fix->vol).state != PMRAID_STATE_HEALTHY; ms += NAP_MS) {
		assert_true(ms < PATIENCE_MS);
		poll(NULL, 0, NAP_MS);
	}
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		file_read(files[i], bytes, fix->size, data_offset);
		model_compare(fix, bytes, fix->size, 0);
	}
	free(bytes);
}
