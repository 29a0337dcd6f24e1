/* SPDX-License-Identifier: BSD-3-Clause */
#include "links.h"

#include <stdlib.h>

#include "images.h"
#include "members.h"

/*
 * The servers that offer multi-conn. On the others a flush leaves an earlier link's writes as they
 * are. The layouts have a lone remote member of each kind, and both kinds together.
 */
#define MULTI_CONN_DEVICES bit(1)

struct link {
	struct member *member;
	unsigned device;
	uint64_t opened; /* its tickets are above this, and those of earlier links are not */
	bool unsure;	 /* the link ended before the server had answered */
};

static uint64_t last_ticket;
static struct doom doom;
static const struct run *doomed_run;

int link_open(struct member *member, const struct connect_opts *how)
{
	struct link *link = malloc(sizeof(*link));

	(void)how;
	if (!link)
		abort();
	*link = (struct link){ member, device_of(member->path), last_ticket, false };
	member->backend_data = link;
	member->bytes = DEVICE_BYTES;
	member->align = BLOCK_BYTES;
	member->persistence = PMRAID_PERSISTENCE_REMOTE;
	if (!(MULTI_CONN_DEVICES & bit(link->device)))
		member->caps |= MEMBER_PARTIAL_FLUSH;
	return 0;
}

void link_close(struct member *member)
{
	free(member->backend_data);
}

bool links_have_died(void)
{
	return doomed_run && !doom.steps;
}

bool links_doom(struct doom next)
{
	bool died = links_have_died();

	doom = next;
	doomed_run = next.steps ? recorder_run() : NULL;
	return died;
}

const struct doom *links_step(unsigned device)
{
	return doomed_run == recorder_run() && doom.device == device && runs_out(&doom.steps)
		       ? &doom
		       : NULL;
}

static bool is_alive(const struct link *link)
{
	return !damage_is_fatal(&link->member->damage);
}

static void die(struct link *link)
{
	bool *kept = image_choose(doomed_run, doom.rng, rng_below(doom.rng, 2 * IMAGE_RANDOM));

	if (doom.end == END_SERVER_CUT)
		server_cut(link->device, kept);
	else
		server_disconnect(link->device, link->opened, kept, doom.end == END_LATE);
	free(kept);
	link->unsure = rng_below(doom.rng, 2);
	*doom.gone |= bit(link->device);
	damage_kill(&link->member->damage, "lost its connection");
}

/* Writes and fences are steps. Reads are not, since the library makes some of them by the clock. */
static bool survives_a_step(struct link *link)
{
	if (is_alive(link) && links_step(link->device))
		die(link);
	return is_alive(link);
}

uint64_t link_write(struct member *member, uint64_t offset, const void *src, size_t len)
{
	struct link *link = member->backend_data;
	uint64_t ticket = ++last_ticket;

	if (!fits(offset, len, member->bytes) || member->access != MEMBER_WRITE)
		abort();
	if (!survives_a_step(link))
		return 0;
	server_write(device_base(link->device) + offset, src, len, ticket);
	return ticket;
}

bool link_read(const struct member *member, uint64_t offset, void *buf, size_t len)
{
	const struct link *link = member->backend_data;

	if (is_alive(link))
		memcpy(buf, device_base(link->device) + offset, len);
	return is_alive(link);
}

bool link_fence(struct member *member, uint64_t ticket, bool leftovers, enum fence_site site)
{
	struct link *link = member->backend_data;

	if (!survives_a_step(link))
		return false;
	leftovers &= !(member->caps & MEMBER_PARTIAL_FLUSH);
	server_flush(link->device, leftovers ? 0 : link->opened + 1, max64(ticket, link->opened),
		     site);
	return true;
}

void link_await_late_writes(struct member *member, const atomic_bool *cancel)
{
	const struct link *link = member->backend_data;

	(void)cancel;
	server_catch_up(link->device);
}

enum drain_result link_drain(struct member *member, uint64_t wait_ms)
{
	const struct link *link = member->backend_data;

	(void)wait_ms;
	if (link->unsure)
		return DRAIN_UNSURE;
	server_catch_up(link->device);
	return DRAIN_DONE;
}
