/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each end of the control socket alone: answers that no sound writer gives, and floods of events.
 */
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "check.h"
#include "control/control.h"
#include "control/wire.h"
#include "process.h"

#define FLOOD 1000
#define MOST_SUBSCRIBERS 16

static struct control_client *client;
static pthread_t thread;

/* A writer that answers each request with `script`, after evicting it so many times. */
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
			/* NOLINTNEXTLINE(*.BlockInCriticalSection): a request is on its way */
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
	assert_int_equal(strnlen(answer.member.caveat, PMRAID_MESSAGE_BYTES),
			 PMRAID_MESSAGE_BYTES - 1);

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

static struct control_client *subscribe(uint64_t token)
{
	struct control_client *made;
	struct pmraid_event event;

	subscribed = false;
	assert_int_equal(pthread_create(&thread, NULL, serve_until_subscribed, NULL), 0);
	assert_ok(control_connect(token, &made));
	assert_refused(control_event_next(made, &event), EAGAIN);
	subscribed = true;
	assert_int_equal(pthread_join(thread, NULL), 0);
	return made;
}

/* Starts a server, and floods a subscriber that reads nothing. Returns the server's token. */
static uint64_t flood(unsigned count, int message_bytes)
{
	uint64_t token = random_id();

	events_init(&events);
	assert_ok(control_listen(token, &server));
	client = subscribe(token);
	for (unsigned i = 0; i < count; i++) {
		event_raise(&events, PMRAID_EVENT_MISMATCH, (struct subject){ .offset = i }, "%*d",
			    message_bytes, 0);
		control_serve(server, NULL, &events, -1, 0);
	}
	return token;
}

/* Reads the flood up to an end that has @cause. Returns how many it was told it missed. */
static uint64_t drain(unsigned count, const char *cause)
{
	uint64_t next = 0, missed = 0;
	struct pmraid_event event;
	int result;

	while (!(result = control_event_next(client, &event))) {
		if (event.type == PMRAID_EVENT_MISSED) {
			missed += event.len;
			next += event.len;
		} else {
			assert_int_equal(event.offset, next++);
		}
	}
	assert_refused(result, ENOTCONN);
	assert_message_has(cause);
	assert_int_equal(next, count);
	control_disconnect(client);
	return missed;
}

static uint64_t missed_of(unsigned count, int message_bytes)
{
	flood(count, message_bytes);
	control_stop(server, &events, false);
	events_destroy(&events);
	return drain(count, "has closed");
}

static void a_stalled_subscriber_that_gives_way_is_told_why(void **state)
{
	struct control_client *others[MOST_SUBSCRIBERS];
	uint64_t token = flood(KEPT_EVENTS, 1000);

	(void)state;
	for (unsigned i = 0; i < MOST_SUBSCRIBERS; i++)
		others[i] = subscribe(token);
	assert_in_range(drain(KEPT_EVENTS, "stopped taking events"), 1, KEPT_EVENTS - 1);
	for (unsigned i = 0; i < MOST_SUBSCRIBERS; i++)
		control_disconnect(others[i]);
	control_stop(server, &events, false);
	events_destroy(&events);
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
		cmocka_unit_test(a_stalled_subscriber_that_gives_way_is_told_why),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
