/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * reconnections COUNT: nothing leaks over so many, half by each method. The target is a thread, so
 * this process's holdings are those of both ends. It needs
 * GLIBC_TUNABLES=glibc.malloc.tcache_count=0, or freed memory would count as used.
 */
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "far.h"
#include "process.h"

#define BLOCK (4 * KIB)
#define WARM_UP 5
/* Less than the smallest allocation, each time. The allocator rounds some up as it sees fit. */
#define HEAP_SLACK_BYTES(count) (256 + 8 * (size_t)(count))

static unsigned reconnections;

struct server {
	struct pmraid_target *target;
	pthread_t thread;
	int stop_fd, result;
};

struct holdings {
	unsigned descriptors, mappings;
	size_t heap_bytes;
	char kernel[1024]; /* pinned memory, and the kernel's RDMA objects */
};

static void *serve(void *arg)
{
	struct server *server = arg;

	server->result = pmraid_target_serve(server->target, server->stop_fd);
	return NULL;
}

static void resume(struct server *server)
{
	assert_ok(pthread_create(&server->thread, NULL, serve, server));
}

static void suspend(struct server *server)
{
	eventfd_t value;

	assert_sys(eventfd_write(server->stop_fd, 1));
	assert_ok(pthread_join(server->thread, NULL));
	assert_ok(server->result);
	assert_sys(eventfd_read(server->stop_fd, &value));
}

static void start(struct server *server, const struct far *far)
{
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .flags = far->target_flags,
						 .listen = far->listen.text,
						 .key_file = far->key_file.text };

	assert_ok(pmraid_target_open(&server->target, far->file.text, &opts));
	resume(server);
}

static void stop(struct server *server)
{
	suspend(server);
	pmraid_target_close(server->target);
}

static void await_health(struct pmraid *vol)
{
	for (int ms = 0; volume_info(vol).state != PMRAID_STATE_HEALTHY; ms += 10) {
		assert_true(ms < PATIENCE_MS);
		poll(NULL, 0, 10);
	}
}

/* One in five is the handle's own, after the target has gone, and comes with a refusal. */
static void reconnect(struct far *far, struct server *server, unsigned count)
{
	struct fixture *fix = far->fix;
	struct path other = far_uri(far, "other");
	struct pmraid *second;

	for (unsigned i = 0; i < count; i++) {
		if (i % 5) {
			fixture_open(fix, 0);
		} else {
			stop(server);
			model_write(fix, BLOCK, 0, 0);
			assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
			start(server, far);
			await_health(fix->vol);
			assert_refused(open_members(&second, (const char *[]){ other.text }, 1,
						    PMRAID_OPEN_DEGRADED),
				       ESTALE);
		}
		model_write(fix, BLOCK, i % 64 * BLOCK, 0);
	}
}

static void ask_kernel(char *text, size_t bytes)
{
	/* NOLINTNEXTLINE(cert-env33-c): the command is fixed */
	FILE *output = popen("grep VmPin /proc/$PPID/status && rdma resource", "re");

	assert_non_null(output);
	text[fread(text, 1, bytes - 1, output)] = '\0';
	assert_int_equal(pclose(output), 0);
}

/* With no handle open, and once the target has seen the last one go. */
static struct holdings measure(struct far *far, struct server *server)
{
	struct holdings holdings;
	struct mallinfo2 heap;

	fixture_close(far->fix);
	for (int tries = 0;; tries++) {
		ask_kernel(holdings.kernel, sizeof(holdings.kernel));
		if (strstr(holdings.kernel, " qp 1 ")) /* the kernel's own */
			break;
		if (tries == 100)
			fail_test("a queue pair is left: %s", holdings.kernel);
		poll(NULL, 0, 200);
	}
	suspend(server);
	ask_kernel(holdings.kernel, sizeof(holdings.kernel));
	holdings.descriptors = count_descriptors();
	holdings.mappings = count_mappings("");
	heap = mallinfo2();
	holdings.heap_bytes = heap.uordblks + heap.hblkhd;
	print_message("%u descriptors, %u mappings, %zu bytes of heap\n%s", holdings.descriptors,
		      holdings.mappings, holdings.heap_bytes, holdings.kernel);
	resume(server);
	fixture_open(far->fix, 0);
	return holdings;
}

static void nothing_leaks(void **state)
{
	struct server server = { .stop_fd = assert_sys(eventfd(0, EFD_CLOEXEC)) };
	struct holdings before, after;
	struct far *far = *state;

	far_create(far, 0);
	fixture_close(far->fix);
	far_kill(far);
	start(&server, far);
	fixture_open(far->fix, 0);
	reconnect(far, &server, WARM_UP);
	before = measure(far, &server);
	reconnect(far, &server, reconnections / 2);
	after = measure(far, &server);
	far_assert_mirrored(far);
	fixture_close(far->fix);
	stop(&server);
	close(server.stop_fd);
	assert_int_equal(after.descriptors, before.descriptors);
	assert_int_equal(after.mappings, before.mappings);
	assert_string_equal(after.kernel, before.kernel);
	assert_in_range(after.heap_bytes, 1,
			before.heap_bytes + HEAP_SLACK_BYTES(reconnections / 2));
}

int main(int argc, char *argv[])
{
	const struct CMUnitTest tests[] = { FOR_BOTH_METHODS(nothing_leaks) };

	reconnections = argc == 2 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
	if (reconnections < 2) {
		fprintf(stderr, "Inside the guest: reconnections COUNT\n");
		return 64;
	}
	/* An arena is a mapping, and threads make them as they happen to meet. */
	mallopt(M_ARENA_MAX, 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
