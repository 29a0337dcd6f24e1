/* SPDX-License-Identifier: BSD-3-Clause */
#include "members.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

#include "base/error.h"
#include "format/bytes.h"
#include "links.h"
#include "member/nbd/link.h"
#include "member/space.h"
#include "recorder.h"
#include "rng.h"

static uint64_t existing_devices;
static uint64_t member_bytes;
static uint64_t poison_offset;
static uint64_t page_bytes;
static struct rng uuids;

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

/* In place of libuuid's, so that a seed replays the same bytes. */
void uuid_generate_random(uuid_t out)
{
	rng_fill(&uuids, out, sizeof(uuid_t));
}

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
	enum medium medium = device_medium(device_of(path));

	if (!made)
		return -ENOMEM;
	memset(made, 0, offsetof(struct member, damage));
	(void)bytes;
	made->bytes = member_bytes;
	made->align = BLOCK_BYTES;
	made->flush = medium == MEDIUM_DAX;
	made->sync = medium == MEDIUM_PAGE;
	made->persistence = made->sync ? PMRAID_PERSISTENCE_PAGE : PMRAID_PERSISTENCE_DAX;
	made->caps = member_caps_of(path);
	made->node = -1;
	made->path = (char *)device_name(device_of(path), is_uri(path));
	damage_init(&made->damage);
	*member = made;
	return 0;
}

int file_open(const char *path, enum member_access access, struct member **member)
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

int remote_open(const char *uri, enum member_access access, const struct connect_opts *how,
		struct member **member)
{
	int rc = member_plan(uri, DEVICE_BYTES, member);

	(void)how;
	if (rc)
		return rc;
	(*member)->bytes = DEVICE_BYTES;
	(*member)->sync = false;
	(*member)->persistence = PMRAID_PERSISTENCE_REMOTE;
	(*member)->access = access;
	(*member)->link = link_new(*member, device_of(uri));
	if (!(*member)->link)
		abort();
	if (!link_flushes_leftovers((*member)->link))
		(*member)->caps |= MEMBER_PARTIAL_FLUSH;
	return 0;
}

int member_make(const char *path, uint64_t bytes, const struct member *like, struct member **member)
{
	int rc;

	(void)bytes;
	(void)like;
	existing_devices |= bit(device_of(path));
	rc = file_open(path, MEMBER_WRITE, member);
	if (!rc)
		(*member)->made = true;
	return rc;
}

void member_close(struct member *member)
{
	if (!member)
		return;
	damage_destroy(&member->damage);
	free(member->link);
	free(member);
}

void members_use_pages(uint64_t bytes)
{
	page_bytes = bytes;
}

uint64_t member_page_bytes(void)
{
	return page_bytes;
}

/* Clearing is durable at once, and leaves rubbish. */
int member_clear(struct member *member, uint64_t offset, uint64_t len)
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

void member_read_health(struct member *member, struct member_health *health)
{
	*health = (struct member_health){ .lists_bad_blocks = true };
	if (poison_offset && member->base && get64(member->base + poison_offset) == POISON)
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

int member_check_space(struct member *const members[], size_t count)
{
	return 0;
}

bool member_is_sparse(const struct member *member)
{
	return false;
}

uint64_t member_next_hole(const struct member *member, uint64_t offset)
{
	return member->bytes;
}

uint64_t member_next_data(const struct member *member, uint64_t offset)
{
	return offset;
}

int member_allocate(struct member *member)
{
	return 0;
}

int member_allocate_metadata(struct member *member)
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

void member_release(struct member *member)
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

bool member_is_cut_in_last_page(const struct member *member)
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
