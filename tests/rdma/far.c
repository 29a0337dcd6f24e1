/* SPDX-License-Identifier: BSD-3-Clause */
#include "far.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process.h"

#define NAP_MS 5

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

struct start {
	const struct far *far;
	int ready;
};

static int serve(void *arg)
{
	const struct start *start = arg;
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .flags = start->far->target_flags,
						 .listen = start->far->listen.text,
						 .key_file = start->far->key_file.text,
						 .log = print_line };
	struct pmraid_target *target;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!pmraid_target_open(&target, start->far->file.text, &opts) &&
	    write(start->ready, "", 1) == 1)
		(void)pmraid_target_serve(target, -1);
	print_line(NULL, pmraid_errormsg());
	return 1;
}

void far_start(struct far *far)
{
	int ready[2];
	char byte;

	assert_sys(pipe2(ready, O_CLOEXEC));
	far->target = child_start(serve, &(struct start){ far, ready[1] });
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
	fix->model = must_alloc(fix->size);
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
