/* SPDX-License-Identifier: BSD-3-Clause */
/* Each end of the control socket alone: answers that no sound holder gives, and floods of events.
 */
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "check.h"
#include "process.h"
#include "repair/control.h"
#include "repair/control_wire.h"

#define FLOOD 1000

static struct control_client *client;
static pthread_t thread;

/* A holder that answers each request with `script`, after evicting it so many times. */
static int listener;
static atomic_int evictions;
static struct {
	struct wire_header header;
	char body[3 * sizeof(union answer)];
} script;
static pthread_mutex_t script_mutex = PTHREAD_MUTEX_INITIALIZER;

static void *play_script(void *arg)
{
	struct packet packet;
	int fd;

	while ((fd = accept(listener, NULL, NULL)) >= 0) {
		pthread_mutex_lock(&script_mutex);
		if (evictions) {
			evictions--;
			(void)wire_send(fd, WIRE_EVICTED, 0, NULL, 0);
		} else if (recv(fd, &packet, sizeof(packet), 0) > 0) {
			(void)send(fd, &script, sizeof(script.header) + script.header.body_bytes,
				   MSG_NOSIGNAL);
		}
		pthread_mutex_unlock(&script_mutex);
		close(fd);
	}
	return arg;
}

/* The body is all 'x', but for zeros at its start. */
static void set_script(uint16_t version, int result, size_t zeros, size_t bytes)
{
	pthread_mutex_lock(&script_mutex);
	script.header =
		(struct wire_header){ WIRE_MAGIC, version, WIRE_ANSWER, result, (uint32_t)bytes };
	memset(script.body, 'x', sizeof(script.body));
	memset(script.body, 0, zeros);
	pthread_mutex_unlock(&script_mutex);
}

static void answers_of_any_length_or_content_are_safe(void **state)
{
	const struct request request = { .call = CALL_MEMBER_INFO };
	const size_t numbers = offsetof(struct pmraid_member_info, uuid);
	unsigned descriptors = count_descriptors();
	uint64_t token = random_id();
	struct sockaddr_un address;
	socklen_t len = wire_address(token, &address);
	union answer answer;

	(void)state;
	listener = assert_sys(socket(AF_UNIX, SOCK_SEQPACKET, 0));
	assert_sys(bind(listener, (struct sockaddr *)&address, len));
	assert_refused(control_connect(token, &client), ECONNREFUSED);
	assert_sys(listen(listener, 1));
	assert_int_equal(pthread_create(&thread, NULL, play_script, NULL), 0);
	set_script(WIRE_VERSION + 1, 0, 0, 0);
	assert_refused(control_connect(token, &client), EPROTONOSUPPORT);
	set_script(WIRE_VERSION, 0, 0, 0);
	assert_ok(control_connect(token, &client));

	set_script(WIRE_VERSION, 0, numbers, sizeof(script.body));
	evictions = 3;
	assert_ok(control_call(client, &request, &answer));
	assert_int_equal(answer.sz, sizeof(answer.member));
	assert_int_equal(strlen(answer.member.uuid), PMRAID_UUID_BYTES - 1);
	assert_int_equal(strlen(answer.member.path), PMRAID_PATH_BYTES - 1);
	assert_int_equal(strlen(answer.member.rebuilding_path), PMRAID_PATH_BYTES - 1);

	set_script(WIRE_VERSION, 0, numbers, numbers + 2);
	assert_ok(control_call(client, &request, &answer));
	assert_string_equal(answer.member.uuid, "xx");
	assert_string_equal(answer.member.path, "");

	set_script(WIRE_VERSION, 0, 0, numbers); /* an impossible slot */
	assert_refused(control_call(client, &request, &answer), EPROTO);
	set_script(WIRE_VERSION, 1, 0, 0);
	assert_refused(control_call(client, &request, &answer), EPROTO);
	set_script(WIRE_VERSION, -EIO, 0, sizeof(script.body));
	assert_refused(control_call(client, &request, &answer), EIO);
	assert_int_equal(strlen(pmraid_errormsg()), ERROR_BYTES - 1);

	assert_sys(shutdown(listener, SHUT_RDWR));
	assert_int_equal(pthread_join(thread, NULL), 0);
	close(listener);
	assert_refused(control_call(client, &request, &answer), ENOTCONN);
	control_disconnect(client);
	assert_int_equal(count_descriptors(), descriptors);
}

static struct control_server *server;
static struct events events;
static atomic_bool subscribed;

static void *serve_until_subscribed(void *arg)
{
	while (!subscribed)
		control_serve(server, NULL, &events, -1, 10);
	return arg;
}

/* Floods a subscriber that reads nothing until the end. Returns how many it was told it missed. */
static uint64_t missed_of(unsigned count, int message_bytes)
{
	uint64_t token = random_id(), next = 0, missed = 0;
	struct pmraid_event event;
	int result;

	events_init(&events);
	subscribed = false;
	assert_ok(control_listen(token, &server));
	assert_int_equal(pthread_create(&thread, NULL, serve_until_subscribed, NULL), 0);
	assert_ok(control_connect(token, &client));
	assert_refused(control_event_next(client, &event), EAGAIN);
	subscribed = true;
	assert_int_equal(pthread_join(thread, NULL), 0);
	for (unsigned i = 0; i < count; i++) {
		event_raise(&events, PMRAID_EVENT_MISMATCH, (struct subject){ .offset = i }, "%*d",
			    message_bytes, 0);
		control_serve(server, NULL, &events, -1, 0);
	}
	control_stop(server, &events, false);
	while (!(result = control_event_next(client, &event))) {
		if (event.type == PMRAID_EVENT_MISSED) {
			missed += event.len;
			next += event.len;
		} else {
			assert_int_equal(event.offset, next++);
		}
	}
	assert_refused(result, ENOTCONN);
	assert_int_equal(next, count);
	control_disconnect(client);
	events_destroy(&events);
	return missed;
}

static void a_slow_subscriber_gets_each_event_or_word_that_it_missed_it(void **state)
{
	unsigned descriptors = count_descriptors();

	(void)state;
	assert_int_equal(missed_of(KEPT_EVENTS, 80), 0);
	assert_in_range(missed_of(FLOOD, 1000), 1, FLOOD - KEPT_EVENTS);
	assert_int_equal(count_descriptors(), descriptors);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(answers_of_any_length_or_content_are_safe),
		cmocka_unit_test(a_slow_subscriber_gets_each_event_or_word_that_it_missed_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
