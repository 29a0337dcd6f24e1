/* SPDX-License-Identifier: BSD-3-Clause */
/* Reaching a volume that another process holds, and clients that misbehave towards that process. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "model.h"
#include "process.h"

#define PATIENCE_MS 20000
#define NOBODY 65534
#define CROWD 100

/* The wire format, spelt out again, since other releases depend on it. */
struct header {
	uint32_t magic;
	uint16_t version, type;
	int32_t result;
	uint32_t body_bytes;
};

#define MAGIC 0x43524d50

enum {
	HELLO = 1,
	REQUEST,
	SUBSCRIBE,
	ANSWER
};

static const struct header hello = { MAGIC, 1, HELLO, 0, 0 };

enum order {
	CLOSE,
	FORK,
	USE_UP_DESCRIPTORS
};

static struct {
	pid_t pid;
	int orders[2];
	struct sockaddr_un address; /* of the writer's control socket, as it reports it */
	socklen_t address_len;
} writer;

static void find_own_socket(void)
{
	for (int fd = STDERR_FILENO + 1; fd < 256; fd++) {
		memset(&writer.address, 0, sizeof(writer.address));
		writer.address_len = sizeof(writer.address);
		if (!getsockname(fd, (struct sockaddr *)&writer.address, &writer.address_len) &&
		    !memcmp(writer.address.sun_path, "\0pmraid-", 8)) {
			assert_true(fcntl(fd, F_GETFD) & FD_CLOEXEC);
			return;
		}
	}
	fail_test("the writer has no control socket above the standard streams");
}

static int run_writer(void *arg)
{
	struct fixture *fix = arg;
	int fd = writer.orders[1];
	char order;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(writer.orders[0]);
	close(STDIN_FILENO);
	fixture_open(fix, 0);
	find_own_socket();
	assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
	assert_sys(write(fd, &writer, sizeof(writer)));
	while (read(fd, &order, 1) == 1 && order != CLOSE) {
		/* The child keeps every descriptor until the test is over. */
		if (order == FORK && !assert_sys(fork()))
			_exit(poll(&(struct pollfd){ .fd = fd }, 1, -1) != 1);
		if (order == USE_UP_DESCRIPTORS) {
			assert_sys(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }));
			while (dup(fd) >= 0)
				;
		}
		assert_sys(write(fd, &order, 1));
	}
	model_check_windows(fix);
	fixture_close(fix);
	return 0;
}

/* Leaves in the fixture a handle that reaches the writer's. */
static struct fixture *start_writer(void **state)
{
	struct fixture *fix = *state;
	pid_t pid;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	model_run(fix, 20);
	fixture_close(fix);
	assert_sys(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, writer.orders));
	pid = child_start(run_writer, fix);
	close(writer.orders[1]);
	assert_int_equal(read(writer.orders[0], &writer, sizeof(writer)), sizeof(writer));
	writer.pid = pid;
	fixture_open(fix, PMRAID_OPEN_CONTROL);
	return fix;
}

static void order_writer(enum order order)
{
	char byte = (char)order;

	assert_sys(write(writer.orders[0], &byte, 1));
	if (order == CLOSE)
		assert_int_equal(child_wait(writer.pid), 0);
	else
		assert_int_equal(read(writer.orders[0], &byte, 1), 1);
}

static void assert_unharmed_and_close(struct fixture *fix)
{
	fixture_open(fix, PMRAID_OPEN_CONTROL);
	assert_true(volume_info(fix->vol).live);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
	order_writer(CLOSE);
	close(writer.orders[0]);
}

static void await_input(int fd)
{
	assert_int_equal(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, PATIENCE_MS), 1);
}

static struct pmraid_event await_event(struct pmraid *vol, enum pmraid_event_type type)
{
	struct pmraid_event event = { .sz = sizeof(event) };

	while (event.type != type) {
		await_input(pmraid_event_fd(vol));
		assert_ok(pmraid_event_next(vol, &event));
	}
	return event;
}

static void assert_writer_gone(struct pmraid *vol)
{
	struct pmraid_event event = { .sz = sizeof(event) };

	await_input(pmraid_event_fd(vol));
	assert_refused(pmraid_event_next(vol, &event), ENOTCONN);
	assert_refused(pmraid_scrub(vol, 0), ENOTCONN);
}

static int connect_to_writer(void)
{
	int fd = assert_sys(socket(AF_UNIX, SOCK_SEQPACKET, 0));

	assert_sys(connect(fd, (struct sockaddr *)&writer.address, writer.address_len));
	return fd;
}

/* The result in the writer's answer, or -ENOTCONN if it hangs up instead. */
static int take_result(int fd)
{
	struct header answer;

	await_input(fd);
	if (recv(fd, &answer, sizeof(answer), 0) <= 0)
		return -ENOTCONN;
	assert_int_equal(answer.magic, MAGIC);
	assert_int_equal(answer.type, ANSWER);
	return answer.result;
}

static int result_of(struct header header, int filler, size_t bytes)
{
	static char packet[64 * KIB];
	int fd = connect_to_writer(), result;

	memset(packet, filler, sizeof(packet));
	memcpy(packet, &header, sizeof(header));
	assert_sys(send(fd, packet, bytes, MSG_NOSIGNAL));
	result = take_result(fd);
	close(fd);
	return result;
}

static int result_of_request(int filler, uint32_t bytes)
{
	return result_of((struct header){ MAGIC, 1, REQUEST, 0, bytes }, filler, 16 + bytes);
}

static void a_tool_repairs_a_volume_that_another_process_holds(void **state)
{
	struct fixture *fix = start_writer(state);
	struct path fresh = path_join(fix->dir.text, "fresh");
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	struct pmraid_event event = { .sz = sizeof(event) };
	struct pmraid *watcher;

	assert_ok(open_members(&watcher, fix->members, 3, PMRAID_OPEN_INSPECT));
	assert_refused(pmraid_event_next(watcher, &event), EAGAIN);
	assert_ok(pmraid_fail(fix->vol, 1));
	assert_int_equal(volume_info(watcher).state, PMRAID_STATE_DEGRADED);
	assert_true(volume_info(watcher).live);
	assert_int_equal(await_event(watcher, PMRAID_EVENT_MEMBER_FAILED).slot, 1);
	assert_refused(pmraid_fail(fix->vol, 0), EBUSY);

	assert_ok(pmraid_replace(fix->vol, 1, fresh.text, 0));
	assert_ok(pmraid_wait(fix->vol, PATIENCE_MS));
	assert_string_equal(await_event(watcher, PMRAID_EVENT_REBUILD_FINISHED).path, fresh.text);
	assert_string_equal(member_info(watcher, 1).path, fresh.text);

	assert_ok(pmraid_scrub(fix->vol, 0));
	assert_ok(pmraid_wait(fix->vol, PATIENCE_MS));
	assert_int_equal(await_event(watcher, PMRAID_EVENT_SCRUB_FINISHED).len, 0);
	assert_ok(pmraid_get_progress(fix->vol, &progress));
	assert_int_equal(progress.activity, PMRAID_ACTIVITY_IDLE);
	assert_ok(pmraid_close(watcher));
	fix->paths[1] = fresh;
	assert_unharmed_and_close(fix);
}

static void a_tool_cannot_touch_the_data(void **state)
{
	struct fixture *fix = start_writer(state);
	char byte = 0;
	void *map;

	assert_int_equal(pmraid_size(fix->vol), fix->size);
	assert_refused(pmraid_read(fix->vol, &byte, 1, 0), EBADF);
	assert_refused(pmraid_write(fix->vol, &byte, 1, 0, 0), EBADF);
	assert_refused(pmraid_map(fix->vol, &map, 1, 0, 0), EBADF);
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_true(pmraid_fail(fix->vol, 0) < 0);
	assert_unharmed_and_close(fix);
}

static int try_as_nobody(void *arg)
{
	struct fixture *fix = arg;
	struct pmraid *vol;

	assert_sys(setuid(NOBODY));
	assert_int_equal(take_result(connect_to_writer()), -EACCES);
	assert_refused(open_members(&vol, fix->members, 3, PMRAID_OPEN_CONTROL), EACCES);
	assert_message_has("as root");
	assert_ok(open_members(&vol, fix->members, 3, PMRAID_OPEN_INSPECT));
	assert_false(volume_info(vol).live);
	return pmraid_close(vol);
}

static void another_user_is_refused(void **state)
{
	struct fixture *fix;

	if (geteuid() != 0)
		skip();
	fix = start_writer(state);
	assert_sys(chmod(fix->dir.text, 0755));
	for (unsigned slot = 0; slot < 3; slot++)
		assert_sys(chown(fix->members[slot], NOBODY, NOBODY));
	assert_int_equal(child_run(try_as_nobody, fix), 0);
	assert_unharmed_and_close(fix);
}

static void a_close_is_seen_after_the_last_event_despite_a_forked_child(void **state)
{
	struct fixture *fix = start_writer(state);

	assert_true(pmraid_event_fd(fix->vol) > STDERR_FILENO);
	order_writer(FORK);
	assert_ok(pmraid_fail(fix->vol, 2));
	order_writer(CLOSE);
	assert_int_equal(await_event(fix->vol, PMRAID_EVENT_MEMBER_FAILED).slot, 2);
	assert_writer_gone(fix->vol);
	close(writer.orders[0]);
}

static void a_kill_is_seen_despite_a_forked_child(void **state)
{
	struct fixture *fix = start_writer(state);

	assert_true(pmraid_event_fd(fix->vol) > STDERR_FILENO);
	order_writer(FORK);
	assert_sys(kill(writer.pid, SIGKILL));
	assert_int_equal(child_wait(writer.pid), -SIGKILL);
	assert_writer_gone(fix->vol);
	close(writer.orders[0]);
}

static void a_stopped_writer_hangs_no_tool(void **state)
{
	struct fixture *fix = start_writer(state);
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid *vol;

	assert_sys(kill(writer.pid, SIGSTOP));
	assert_sys(waitpid(writer.pid, NULL, WUNTRACED));
	assert_refused(open_members(&vol, fix->members, 3, PMRAID_OPEN_CONTROL), ETIMEDOUT);
	assert_message_has("stopped");
	if (test_is_long())
		assert_refused(pmraid_get_info(fix->vol, &info), ETIMEDOUT);
	assert_sys(kill(writer.pid, SIGCONT));
	assert_string_equal(member_info(fix->vol, 2).path, fix->members[2]);
	assert_unharmed_and_close(fix);
}

static void malformed_packets_harm_nothing(void **state)
{
	struct fixture *fix = start_writer(state);

	assert_int_equal(result_of(hello, 0, 16), 0);
	for (size_t bytes = 0; bytes < 16; bytes++)
		assert_int_equal(result_of(hello, 0, bytes), -ENOTCONN);
	assert_int_equal(result_of(hello, 0, 17), -ENOTCONN);
	assert_int_equal(result_of((struct header){ 1, 1, HELLO, 0, 0 }, 0, 16), -ENOTCONN);
	assert_int_equal(result_of((struct header){ MAGIC, 1, HELLO, 0, ~0U }, 0, 16), -ENOTCONN);
	assert_int_equal(result_of((struct header){ MAGIC, 2, HELLO, 0, 0 }, 0, 16),
			 -EPROTONOSUPPORT);
	assert_int_equal(result_of((struct header){ MAGIC, 1, 99, 0, 0 }, 0, 16), -ENOTSUP);
	assert_int_equal(result_of_request(1, 1), 0);	      /* for the volume's info */
	assert_int_equal(result_of_request(99, 4), -ENOTSUP); /* no such call */
	assert_int_equal(result_of_request('x', 16 + PMRAID_PATH_BYTES), -ENAMETOOLONG);
	assert_int_equal(result_of_request('x', 60000), -ENOTSUP);
	assert_unharmed_and_close(fix);
}

static void passed_descriptors_are_not_kept(void **state)
{
	struct fixture *fix = start_writer(state);
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = "";
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)&hello, sizeof(hello) },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr rights = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	int fd = connect_to_writer(), ends[2];

	assert_sys(pipe(ends));
	memcpy(control, &rights, sizeof(rights));
	memcpy(control + CMSG_LEN(0), &ends[1], sizeof(int));
	assert_sys(sendmsg(fd, &message, 0));
	close(ends[1]);
	assert_int_equal(take_result(fd), 0);
	await_input(ends[0]); /* the pipe has no writer left */
	close(ends[0]);
	close(fd);
	assert_unharmed_and_close(fix);
}

static void a_client_that_floods_and_never_reads_is_dropped(void **state)
{
	struct fixture *fix = start_writer(state);
	int fd = connect_to_writer();

	for (unsigned sent = 0; send(fd, &hello, sizeof(hello), MSG_NOSIGNAL) > 0; sent++)
		assert_true(sent < 100000);
	assert_true(errno == EPIPE || errno == ECONNRESET);
	close(fd);
	assert_unharmed_and_close(fix);
}

static void a_silent_crowd_locks_out_no_tool(void **state)
{
	const struct header subscribe = { MAGIC, 1, SUBSCRIBE, 0, 0 };
	struct fixture *fix = start_writer(state);
	int crowd[CROWD];

	assert_true(pmraid_event_fd(fix->vol) > STDERR_FILENO);
	for (unsigned i = 0; i < CROWD; i++) {
		crowd[i] = connect_to_writer();
		if (i % 2)
			continue;
		assert_sys(send(crowd[i], &subscribe, sizeof(subscribe), MSG_NOSIGNAL));
		assert_int_equal(take_result(crowd[i]), i / 2 < 15 ? 0 : -EUSERS);
	}
	await_input(crowd[1]); /* evicted */
	assert_ok(pmraid_scrub(fix->vol, 0));
	await_event(fix->vol, PMRAID_EVENT_SCRUB_FINISHED);
	assert_unharmed_and_close(fix);
	for (unsigned i = 0; i < CROWD; i++)
		close(crowd[i]);
}

static int64_t writer_cpu_ms(void)
{
	struct timespec used;
	clockid_t clock;

	assert_int_equal(clock_getcpuclockid(writer.pid, &clock), 0);
	assert_sys(clock_gettime(clock, &used));
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void a_writer_out_of_descriptors_answers_and_does_not_spin(void **state)
{
	struct fixture *fix = start_writer(state);
	int silent, waiting;
	int64_t before;

	/* Once this is answered, the writer has closed the tool's first connection. */
	assert_true(pmraid_event_fd(fix->vol) > STDERR_FILENO);
	order_writer(USE_UP_DESCRIPTORS);
	silent = connect_to_writer();
	assert_true(volume_info(fix->vol).live);
	await_input(silent); /* evicted */
	close(silent);

	/* A subscriber is not evicted, so now there is no descriptor to be had. */
	silent = connect_to_writer();
	assert_sys(send(silent, &(struct header){ MAGIC, 1, SUBSCRIBE, 0, 0 }, 16, 0));
	assert_int_equal(take_result(silent), 0);
	waiting = connect_to_writer();
	assert_sys(send(waiting, &hello, sizeof(hello), 0));
	before = writer_cpu_ms();
	assert_int_equal(poll(&(struct pollfd){ .fd = waiting, .events = POLLIN }, 1, 500), 0);
	assert_in_range(writer_cpu_ms() - before, 0, 100);
	close(silent);
	assert_int_equal(take_result(waiting), 0);
	close(waiting);
	assert_unharmed_and_close(fix);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_tool_repairs_a_volume_that_another_process_holds),
		FIXTURE_TEST(a_tool_cannot_touch_the_data),
		FIXTURE_TEST(another_user_is_refused),
		FIXTURE_TEST(a_close_is_seen_after_the_last_event_despite_a_forked_child),
		FIXTURE_TEST(a_kill_is_seen_despite_a_forked_child),
		SLOW_FIXTURE_TEST(a_stopped_writer_hangs_no_tool),
		SLOW_FIXTURE_TEST(malformed_packets_harm_nothing),
		SLOW_FIXTURE_TEST(passed_descriptors_are_not_kept),
		SLOW_FIXTURE_TEST(a_client_that_floods_and_never_reads_is_dropped),
		SLOW_FIXTURE_TEST(a_silent_crowd_locks_out_no_tool),
		SLOW_FIXTURE_TEST(a_writer_out_of_descriptors_answers_and_does_not_spin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
