/* SPDX-License-Identifier: BSD-3-Clause */
#include "members.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

#include "base/error.h"
#include "format/bytes.h"
#include "member/link.h"
#include "member/member.h"
#include "recorder.h"
#include "rng.h"

const char *const device_names[DEVICES] = { "0", "1", "2", "3", "4", "5", "6", "7" };

static uint64_t existing_devices;
static uint64_t member_bytes;
static uint64_t poison_offset;
static struct rng uuids;

/* Poison is a pattern on the media, so that undoing a run brings it back. */
#define POISON UINT64_C(0xbadb10c4badb10c4)
#define RUBBISH UINT64_C(0xdeadbeefdeadbeef)

void members_reset(uint64_t existing, uint64_t device_bytes, uint64_t seed)
{
	member_bytes = device_bytes;
	poison_offset = 0;
	existing_devices = existing;
	uuids = rng_stream(seed);
}

/* In place of libuuid's, so that a seed replays the same bytes. */
void uuid_generate_random(uuid_t out)
{
	rng_fill(&uuids, out, sizeof(uuid_t));
}

static unsigned device_of(const char *path)
{
	return (unsigned)(path[0] - '0');
}

int member_resolve(const char *name, char **path)
{
	*path = strdup(name);
	return *path ? 0 : -ENOMEM;
}

int member_identify(const char *path, struct member_identity *identity)
{
	*identity = (struct member_identity){ .inode = device_of(path) };
	return 0;
}

int member_plan(const char *path, uint64_t bytes, struct member **member)
{
	struct member *made = malloc(sizeof(*made));
	enum medium medium = recorder_medium();

	if (!made)
		return -ENOMEM;
	memset(made, 0, offsetof(struct member, damage));
	(void)bytes;
	made->bytes = member_bytes;
	made->align = BLOCK_BYTES;
	made->flush = medium == MEDIUM_DAX;
	made->sync = medium == MEDIUM_PAGE;
	made->persistence = made->sync ? PMRAID_PERSISTENCE_PAGE : PMRAID_PERSISTENCE_DAX;
	made->node = -1;
	made->path = (char *)device_names[device_of(path)];
	damage_init(&made->damage);
	*member = made;
	return 0;
}

int member_open(const char *path, enum member_access access, struct member **member)
{
	int rc;

	if (!(existing_devices & bit(device_of(path))))
		return refuse(-ENOENT, "%s does not exist", path);
	rc = member_plan(path, DEVICE_BYTES, member);
	if (rc)
		return rc;
	(*member)->base = device_base(device_of(path));
	(*member)->access = access;
	return 0;
}

int member_make(const char *path, uint64_t bytes, const struct member *like, struct member **member)
{
	int rc;

	(void)bytes;
	(void)like;
	existing_devices |= bit(device_of(path));
	rc = member_open(path, MEMBER_WRITE, member);
	if (!rc)
		(*member)->made = true;
	return rc;
}

void member_close(struct member *member)
{
	if (member)
		damage_destroy(&member->damage);
	free(member);
}

/* Clearing is durable at once, and leaves rubbish. */
int member_clear(struct member *member, uint64_t offset, uint64_t len)
{
	device_scribble(member->base + offset, len, RUBBISH);
	return 0;
}

void member_poison(unsigned device, uint64_t offset)
{
	poison_offset = offset;
	device_scribble(device_base(device) + offset, BLOCK_BYTES, POISON);
}

void member_read_health(struct member *member, struct member_health *health)
{
	*health = (struct member_health){ .lists_bad_blocks = true };
	if (poison_offset && get64(member->base + poison_offset) == POISON)
		damage_add(&member->damage, poison_offset, BLOCK_BYTES);
}

int member_map_at(const struct member *member, void *addr, uint64_t offset, size_t len, bool write)
{
	(void)write;
	return device_alias(device_of(member->path), addr, offset, len);
}

/* The rest has no bearing on what a crash leaves. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

int member_connect(const char *uri, enum member_access access, const struct dialling *how,
		   struct member **member)
{
	return -ENOTSUP;
}

uint64_t link_write(struct link *link, uint64_t offset, const void *src, size_t len)
{
	return 0;
}

bool link_read(struct link *link, uint64_t offset, void *buf, size_t len)
{
	return false;
}

bool link_fence(struct link *link, uint64_t ticket, bool leftovers, enum fence_site site)
{
	return false;
}

void link_outwait(struct link *link, const atomic_bool *cancel)
{
}

enum link_rest link_drain(struct link *link, uint64_t wait_ms)
{
	return LINK_QUIET;
}

int member_check_space(struct member *const members[], size_t count)
{
	return 0;
}

int member_allocate(struct member *member)
{
	return 0;
}

int member_advertise(struct member *member, uint64_t token)
{
	return 0;
}

uint64_t member_find_token(const struct member *member)
{
	return 0;
}

void member_unmake(struct member *member)
{
}

void member_retire(struct member *member)
{
}

bool member_is_held(const struct member *member, bool for_writing)
{
	return false;
}

bool member_has_vanished(const struct member *member)
{
	return false;
}

bool member_is_deleted(const struct member *member)
{
	return false;
}

void member_deep_flush(struct member *member, uint64_t offset, uint64_t len)
{
}

void member_prefault(struct member *member)
{
}

int member_list_directory(const char *directory, uint64_t min_bytes, struct path_list *list)
{
	return -ENOTSUP;
}

int member_list_system(uint64_t min_bytes, struct path_list *list)
{
	return -ENOTSUP;
}

int member_list_namespaces(struct namespace_list *list)
{
	return -ENOTSUP;
}

void member_name_device(const char *path, char name[PMRAID_DEVICE_BYTES])
{
	name[0] = 0;
}

void path_list_free(struct path_list *list)
{
}

/* NOLINTEND(misc-unused-parameters) */
