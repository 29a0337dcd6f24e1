/* SPDX-License-Identifier: BSD-3-Clause */
#include "members.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

#include "base/error.h"
#include "format/bytes.h"
#include "links.h"
#include "member/nbd/nbd.h"
#include "member/rdma/rdma.h"
#include "recorder.h"
#include "rng.h"
#include "shortages.h"
#include "volume/volume.h"

static uint64_t existing_devices;
static uint64_t member_bytes;
static uint64_t poison_offset;
static uint64_t page_bytes;
static struct rng uuids;
static struct member *last_opened[DEVICES];

/* Poison is a pattern on the media, so that undoing a run brings it back. */
#define POISON UINT64_C(0xbadb10c4badb10c4)
#define RUBBISH UINT64_C(0xdeadbeefdeadbeef)

void members_reset(uint64_t existing, uint64_t device_bytes, uint64_t seed)
{
	member_bytes = device_bytes;
	poison_offset = 0;
	page_bytes = BLOCK_BYTES;
	existing_devices = existing;
	uuids = rng_stream(seed);
}

/* Takes the place of libuuid's generator, so that a seed replays the same bytes. */
void uuid_generate_random(uuid_t out)
{
	rng_fill(&uuids, out, sizeof(uuid_t));
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker chooses the name */
int __wrap_gethostname(char *name, size_t len);

int __wrap_gethostname(char *name, size_t len)
{
	(void)snprintf(name, len, HOST_NAME);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

const char *device_name(unsigned device, bool by_uri)
{
	static const char *const uris[DEVICES] = { "nbd://0", "nbd://1", "nbd://2", "nbd://3",
						   "nbd://4", "nbd://5", "nbd://6", "nbd://7" };

	return uris[device] + (by_uri ? 0 : strlen("nbd://"));
}

unsigned device_of(const char *name)
{
	return (unsigned)(name[strlen(name) - 1] - '0');
}

struct member *member_on(const struct pmraid *vol, unsigned device)
{
	for (unsigned group = 0; group < vol->geometry->group_count; group++) {
		const struct member_set *set = group_members(&vol->geometry->groups[group]);

		for (unsigned i = 0; i < set->count; i++)
			if (device_of(set->all[i]->path) == device)
				return set->all[i];
	}
	return NULL;
}

static int identify(const char *path, struct member_identity *identity)
{
	identity->inode = device_of(path);
	return 0;
}

static void describe(struct member *member)
{
	enum medium medium = device_medium(device_of(member->path));

	member->bytes = is_far_thread(recorder_run()->thread) ? DEVICE_BYTES : member_bytes;
	member->align = BLOCK_BYTES;
	member->flush = medium == MEDIUM_DAX;
	member->sync = medium == MEDIUM_PAGE;
	member->persistence = member->sync ? PMRAID_PERSISTENCE_PAGE : PMRAID_PERSISTENCE_DAX;
}

static int plan(struct member *member, uint64_t bytes)
{
	(void)bytes;
	describe(member);
	member->made = true;
	return 0;
}

static int open_mapped(struct member *member, const struct connect_opts *how)
{
	(void)how;
	if (!(existing_devices & bit(device_of(member->path))))
		return refuse(-ENOENT, "%s does not exist", member->path);
	member->base = device_base(device_of(member->path));
	member->inode = device_of(member->path);
	last_opened[device_of(member->path)] = member;
	describe(member);
	return 0;
}

static void close_mapped(struct member *member)
{
	if (last_opened[device_of(member->path)] == member)
		last_opened[device_of(member->path)] = NULL;
}

struct member *member_last_opened(unsigned device)
{
	return last_opened[device];
}

void members_resize(uint64_t device_bytes)
{
	member_bytes = device_bytes;
}

static int make(struct member *member, uint64_t bytes, const struct member *like)
{
	(void)bytes;
	(void)like;
	existing_devices |= bit(device_of(member->path));
	member->made = true;
	return open_mapped(member, NULL);
}

void members_use_pages(uint64_t bytes)
{
	page_bytes = bytes;
}

static uint64_t get_page_bytes(void)
{
	return page_bytes;
}

/* Clearing is durable at once, and leaves rubbish. */
static int clear(struct member *member, uint64_t offset, uint64_t len)
{
	if ((offset | len) % page_bytes)
		abort(); /* a real member would refuse, and be failed */
	device_scribble(member->base + offset, len, RUBBISH);
	return 0;
}

void member_poison(unsigned device, uint64_t offset)
{
	poison_offset = offset;
	device_scribble(device_base(device) + offset, BLOCK_BYTES, POISON);
}

static void read_health(struct member *member, struct member_health *health)
{
	uint64_t trap = (uintptr_t)recorder_run()->trap - (uintptr_t)member->base;

	health->lists_bad_blocks = true;
	if (member->base && trap < member->bytes)
		damage_add(&member->damage, trap, BLOCK_BYTES);
	if (poison_offset && member->base && get64(member->base + poison_offset) == POISON)
		damage_add(&member->damage, poison_offset, BLOCK_BYTES);
}

static int map_at(const struct member *member, void *addr, uint64_t offset, size_t len, bool write)
{
	(void)write;
	return device_alias(device_of(member->path), addr, offset, len);
}

static int cover_page(struct member *member, uint64_t offset, const void *bytes)
{
	device_cover(member->base + offset, bytes);
	return 0;
}

static int uncover_page(struct member *member, uint64_t offset)
{
	device_uncover(member->base + offset);
	return 0;
}

static const struct member_ops mapped_ops = {
	.caps = MEMBER_MAPPED | MEMBER_LOCKED,
	.identify = identify,
	.open = open_mapped,
	.close = close_mapped,
	.plan = plan,
	.make = make,
	.map_at = map_at,
	.page_bytes = get_page_bytes,
	.clear = clear,
	.read_health = read_health,
	.reserve_page = shortage_reserve_page,
	.cover_page = cover_page,
	.uncover_page = uncover_page,
};

static const struct member_ops remote_ops = {
	.caps = NBD_CAPS,
	.identify = identify,
	.open = link_open,
	.close = link_close,
	.read = link_read,
	.write = link_write,
	.fence = link_fence,
	.await_late_writes = link_await_late_writes,
	.drain = link_drain,
	.read_health = read_health,
};

const struct backend member_backends[] = {
	{ &remote_ops, "NBD", { "nbd" } },
	{ &rdma_ops, "RDMA", { "rdma" } },
	{ .ops = &mapped_ops },
};
