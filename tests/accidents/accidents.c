/* SPDX-License-Identifier: BSD-3-Clause */
#include "accidents.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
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

uint32_t heartbeat_of(const char *path)
{
	uint32_t count;

	file_read(path, &count, sizeof(count), HEARTBEAT_AT);
	return count;
}

void await_heartbeat(struct fixture *fix, unsigned slot, uint32_t before)
{
	for (unsigned waited = 0; heartbeat_of(fix->members[slot]) == before; waited += NAP_MS) {
		if (waited > WAIT_MS / 10)
			fail_test("the heartbeat of slot %u stays at %u", slot, before);
		poll(NULL, 0, NAP_MS);
	}
	(void)progress_of(fix->vol); /* which waits for the service thread to finish its turn */
}

void write_and_await_heartbeat(struct fixture *fix, unsigned slot)
{
	uint32_t before = heartbeat_of(fix->members[slot]);

	model_write(fix, FILLED_BYTES, 0, 0);
	await_heartbeat(fix, slot, before);
}

void close_as_if_killed(struct fixture *fix)
{
	struct path copies[PMRAID_MAX_MEMBERS];

	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		copies[slot] = new_path(fix);
		file_copy(fix->members[slot], copies[slot].text);
	}
	fixture_close(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_sys(rename(copies[slot].text, fix->members[slot]));
}
