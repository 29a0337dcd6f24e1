/* SPDX-License-Identifier: BSD-3-Clause */
#include "tamper.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAP_MS 10

void write_zeros(const char *path, uint64_t len, uint64_t offset)
{
	void *zeros = must_alloc(len);

	file_write(path, zeros, len, offset);
	free(zeros);
}

void copy_in_place(const char *from, const char *to)
{
	void *bytes = must_alloc(MIB);

	for (uint64_t at = 0; at < file_size(from); at += MIB) {
		file_read(from, bytes, MIB, at);
		file_write(to, bytes, MIB, at);
	}
	free(bytes);
}

struct pmraid_event await_event(struct pmraid *vol, enum pmraid_event_type type)
{
	struct pollfd ready = { .fd = pmraid_event_fd(vol), .events = POLLIN };
	struct pmraid_event event = { .sz = sizeof(event) };

	do {
		if (assert_sys(poll(&ready, 1, WAIT_MS / 10)) == 0)
			fail_test("no event of type %d came", type);
	} while (pmraid_event_next(vol, &event) || event.type != type);
	return event;
}

struct heartbeat_words heartbeat_of(const char *path)
{
	struct heartbeat_words words;

	file_read(path, &words, sizeof(words), HEARTBEAT_AT);
	return words;
}

bool has_beaten_twice(const char *path, struct heartbeat_words before)
{
	struct heartbeat_words now = heartbeat_of(path);

	return now.at[0] != before.at[0] && now.at[1] != before.at[1];
}

void await_heartbeat(struct fixture *fix, unsigned slot, struct heartbeat_words before)
{
	for (unsigned waited = 0; !has_beaten_twice(fix->members[slot], before); waited += NAP_MS) {
		if (waited > WAIT_MS / 10)
			fail_test("the heartbeat of slot %u has stopped", slot);
		poll(NULL, 0, NAP_MS);
	}
	(void)progress_of(fix->vol); /* which waits for the service thread to finish its turn */
}

void write_and_await_heartbeat(struct fixture *fix, unsigned slot)
{
	struct heartbeat_words before = heartbeat_of(fix->members[slot]);

	model_write(fix, FILLED_BYTES, 0, 0);
	await_heartbeat(fix, slot, before);
}

void close_as_if_killed(struct fixture *fix)
{
	struct path copies[PMRAID_MAX_MEMBERS];
	struct heartbeat_words before;
	struct heartbeat_words after;

	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		copies[slot] = new_path(fix);
	/* A kill stops the heartbeat of all members at once. */
	do {
		before = heartbeat_of(fix->members[0]);
		for (unsigned slot = 0; slot < fix->shape.members; slot++)
			file_copy(fix->members[slot], copies[slot].text);
		after = heartbeat_of(fix->members[0]);
	} while (memcmp(&before, &after, sizeof(before)) != 0);
	fixture_close(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_sys(rename(copies[slot].text, fix->members[slot]));
}
