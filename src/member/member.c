/* SPDX-License-Identifier: BSD-3-Clause */
/* A member's memory, and the calls that go to its backend or else have a default. */
#include "member/member.h"

#include <stdlib.h>

#include "member/backend.h"

_Static_assert(offsetof(struct member, damage) + sizeof(struct damage) == sizeof(struct member),
	       "member_new() zeroes only what comes before the damage");

struct member *member_new(const struct member_ops *ops, const char *path, enum member_access access)
{
	size_t path_bytes = strlen(path) + 1;
	struct member *member = malloc(sizeof(*member) + path_bytes);

	if (!member)
		return NULL;
	/* Most of the damage is two empty lists of 16 KiB, which need not be touched. */
	memset(member, 0, offsetof(struct member, damage));
	damage_init(&member->damage);
	member->ops = ops;
	member->caps = ops->caps;
	member->path = memcpy(member + 1, path, path_bytes);
	member->access = access;
	member->node = -1;
	return member;
}

void member_release(struct member *member)
{
	if (member->ops->release)
		member->ops->release(member);
}

void member_close(struct member *member)
{
	if (!member)
		return;
	if (member->ops->close)
		member->ops->close(member);
	damage_destroy(&member->damage);
	free(member);
}

void member_unmake(struct member *member)
{
	if (member->made && member->ops->unmake)
		member->ops->unmake(member);
}

const char *member_remedy(const struct member *member)
{
	return member->ops->remedy ? member->ops->remedy : "check it";
}

void member_await_late_writes(struct member *member, const atomic_bool *cancel)
{
	if (member->ops->await_late_writes)
		member->ops->await_late_writes(member, cancel);
}

enum drain_result member_drain(struct member *member, uint64_t wait_ms)
{
	return member->ops->drain ? member->ops->drain(member, wait_ms) : DRAIN_DONE;
}

int member_map_at(const struct member *member, void *addr, uint64_t offset, size_t len, bool write)
{
	if (!member->ops->map_at)
		return -ENOTSUP;
	if (!fits(offset, len, member->bytes))
		return -ERANGE;
	return member->ops->map_at(member, addr, offset, len, write);
}

void member_prefault(struct member *member)
{
	if (member->ops->prefault)
		member->ops->prefault(member);
}

void member_deep_flush(struct member *member, uint64_t offset, uint64_t len)
{
	if (member->ops->deep_flush)
		member->ops->deep_flush(member, offset, len);
}

uint64_t member_clear_unit(const struct member *member)
{
	return member->ops->page_bytes ? member->ops->page_bytes() : BLOCK_BYTES;
}

int member_clear(struct member *member, uint64_t offset, uint64_t len)
{
	if (member->access != MEMBER_WRITE)
		return refuse(-EROFS, "%s is open for reading; open it for writing to repair it",
			      member->path);
	return member->ops->clear ? member->ops->clear(member, offset, len) : 0;
}

void member_read_health(struct member *member, struct member_health *health)
{
	*health = (struct member_health){ 0 };
	if (member->ops->read_health)
		member->ops->read_health(member, health);
}

bool member_has_vanished(const struct member *member)
{
	return member->ops->has_vanished && member->ops->has_vanished(member);
}

bool member_is_cut_in_last_page(const struct member *member)
{
	return member->ops->is_cut_in_last_page && member->ops->is_cut_in_last_page(member);
}

bool member_is_deleted(const struct member *member)
{
	return member->ops->is_deleted && member->ops->is_deleted(member);
}

bool member_was_lost(const struct member *member)
{
	return member->ops->was_lost && member->ops->was_lost(member);
}

bool member_is_held(const struct member *member, bool for_writing)
{
	return member->ops->is_held && member->ops->is_held(member, for_writing);
}

int member_advertise(struct member *member, uint64_t token)
{
	return member->ops->advertise ? member->ops->advertise(member, token) : 0;
}

uint64_t member_find_token(const struct member *member)
{
	return member->ops->find_token ? member->ops->find_token(member) : 0;
}
