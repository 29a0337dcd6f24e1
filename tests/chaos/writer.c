/* SPDX-License-Identifier: BSD-3-Clause */
#include "writer.h"

#include <errno.h>
#include <unistd.h>

#include "../member/nbd/server.h"
#include "accidents.h"
#include "report.h"

#define POLL_US 500

#define HARMLESS_EVENTS                                                                            \
	(EVENT(REBUILD_STARTED) | EVENT(REBUILD_FINISHED) | EVENT(SCRUB_STARTED) |                 \
	 EVENT(SCRUB_FINISHED) | EVENT(BLOCK_REPAIRED))
#define OUTAGE_EVENTS (EVENT(MEMBER_FAILED) | EVENT(REBUILD_FAILED))

struct writer writer;

unsigned pick(uint64_t bound)
{
	return (unsigned)rng_below(&writer.rng, bound);
}

static bool has_lost_a_far_file(void)
{
	for (unsigned slot = 0; slot < slot_count(); slot++)
		if (shared->outages[slot].phase &&
		    shared->outages[slot].accident->needs & OVER_RDMA)
			return true;
	return false;
}

void take_all_events(void)
{
	struct pmraid_event event = { .sz = sizeof(event) };
	int result;

	while (!(result = pmraid_event_next(writer.vol, &event))) {
		unsigned allowed = HARMLESS_EVENTS | writer.allowed_events;

		note("event: %s", event.message);
		if (event.slot < slot_count() && shared->outages[event.slot].phase)
			allowed |= OUTAGE_EVENTS;
		/* The URI that an open is given may lead to what is no longer a member. */
		if (event.slot >= slot_count() && has_lost_a_far_file())
			allowed |= EVENT(REBUILD_FAILED);
		if (writer.revocation_due)
			allowed |= EVENT(MAP_REVOKED);
		if (!(allowed & 1U << event.type))
			report(event.type == PMRAID_EVENT_MISMATCH ? FOUND_MISMATCH
								   : FOUND_WRONG_STATE,
			       "no accident accounts for the event \"%s\"", event.message);
		writer.seen_events |= 1U << event.type;
		if (event.type == PMRAID_EVENT_MEMBER_FAILED)
			writer.failure_events |= SLOT(event.slot);
	}
	check_call(result, -EAGAIN, "pmraid_event_next()");
}

void keep_waiting(uint64_t began_ns, const char *condition)
{
	if ((now_ns() - began_ns) / 1000000 > HANG_MS)
		report(FOUND_HANG, "gave up waiting until %s", condition);
	nap_us(POLL_US);
	take_all_events();
}

struct path path_of(unsigned slot)
{
	return format_text("%s", member_info(writer.vol, slot).path);
}

struct member_paths list_members(void)
{
	struct member_paths members;

	for (unsigned slot = 0; slot < slot_count(); slot++)
		members.paths[slot] = path_of(slot);
	return members;
}

struct member_paths list_closed_members(void)
{
	struct member_paths members;

	must(try_open(PMRAID_OPEN_INSPECT));
	members = list_members();
	must(pmraid_close(writer.vol));
	return members;
}

void create_volume(uint64_t empty)
{
	const struct shape *shape = &shared->plan.shape->shape;
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .flags = shape->checksums ? PMRAID_CREATE_CHECKSUMS : 0,
					   .level = shape->level,
					   .chunk_bytes = shape->chunk_bytes,
					   .member_bytes = MEMBER_BYTES,
					   .timeout_ms = HANG_MS,
					   .page_bytes = shape->page_bytes };
	struct path paths[MOST_SLOTS];
	const char *names[MOST_SLOTS];

	for (unsigned slot = 0; slot < slot_count(); slot++) {
		paths[slot] = is_remote(slot) ? shared->uris[slot] : new_member_path();
		names[slot] = empty & SLOT(slot) ? NULL : paths[slot].text;
	}
	opts.flags |= empty ? PMRAID_CREATE_DEGRADED : 0;
	must(pmraid_create(&writer.vol, names, slot_count(), &opts));
}

/* With a shorter timeout, a busy machine could fail a sound remote member. */
static struct pmraid_open_opts patient(uint64_t flags)
{
	return (struct pmraid_open_opts){ .sz = sizeof(struct pmraid_open_opts),
					  .flags = flags,
					  .timeout_ms = HANG_MS };
}

static int try_open_all(struct pmraid **vol, struct pmraid_open_opts opts)
{
	const char *names[MOST_SLOTS + 1] = { shared->home.text };
	size_t count = 1;

	for (unsigned slot = 0; slot < slot_count(); slot++)
		if (is_remote(slot))
			names[count++] = shared->uris[slot].text;
	return pmraid_open(vol, names, count, &opts);
}

int try_open(uint64_t flags)
{
	return try_open_all(&writer.vol, patient(flags));
}

int try_open_in_haste(uint64_t flags, uint64_t timeout_ms)
{
	struct pmraid_open_opts opts = patient(flags);

	opts.timeout_ms = timeout_ms;
	return try_open_all(&writer.vol, opts);
}

int try_open_another(struct pmraid **vol, uint64_t flags)
{
	return try_open_all(vol, patient(flags));
}

int try_open_without(const struct member_paths *members, uint64_t away, uint64_t flags)
{
	const struct pmraid_open_opts opts = patient(flags);
	const char *names[MOST_SLOTS];
	size_t count = 0;

	for (unsigned slot = 0; slot < slot_count(); slot++)
		if (!(away & SLOT(slot)))
			names[count++] = members->paths[slot].text;
	return pmraid_open(&writer.vol, names, count, &opts);
}

void close_volume_with(int expected)
{
	take_all_events();
	must_give(pmraid_close(writer.vol), expected);
	writer.vol = NULL;
	writer.map = NULL;
	writer.map_is_writable = false;
}

void close_volume(void)
{
	close_volume_with(0);
}

void set_server(unsigned slot, enum server_state state)
{
	char token = 0;

	shared->servers[slot] = state;
	assert_int_equal(write(writer.parent_socket, &token, 1), 1);
	assert_int_equal(read(writer.parent_socket, &token, 1), 1);
}

struct path new_member_path(void)
{
	return format_text("%s/member%u", shared->home.text, shared->files_made++);
}
