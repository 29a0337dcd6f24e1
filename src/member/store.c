/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/store.h"

#include "cpu/kernel.h"
#include "member/backend.h"
#include "member/diagnose.h"

static _Alignas(4096) char zero_bytes[ZEROS_BYTES];
const char *const zeros = zero_bytes;

struct store {
	const struct member *member;
	uint64_t offset;
	const char *src;
	size_t len;
};

static void do_store(void *arg)
{
	const struct store *store = arg;
	const struct member *member = store->member;
	char *media = member->base + store->offset;

	if (store->src) {
		member->kernel->store(media, store->src, store->len, member->flush);
		return;
	}
	for (size_t done = 0; done < store->len; done += ZEROS_BYTES)
		member->kernel->store(media + done, zeros, min64(store->len - done, ZEROS_BYTES),
				      member->flush);
}

bool member_store_once(struct member *member, uint64_t offset, const void *src, size_t len,
		       struct pending *pending)
{
	struct store store = { member, offset, src, len };
	struct fault fault;

	pending_add(pending, member, offset, len);
	if (guard_probe(member, do_store, &store, &fault))
		return true;
	(void)member_diagnose(&fault);
	return false;
}

bool member_try_store(struct member *member, uint64_t offset, const void *src, size_t len,
		      struct pending *pending)
{
	struct store store = { member, offset, src, len };
	struct fault fault;

	if (!(member->caps & MEMBER_MAPPED)) {
		uint64_t ticket = member->ops->write(member, offset, src, len);

		/* A dead member is listed too, so that the fence fails. */
		pending_range_of(pending, member)->ticket = ticket;
		thread_costs.stored_bytes += len;
		return ticket;
	}
	while (!damage_is_fatal(&member->damage)) {
		if (guard_run(&member, 1, do_store, &store, &fault)) {
			pending_add(pending, member, offset, len);
			return true;
		}
		if (member_diagnose(&fault))
			break;
	}
	return false;
}

bool member_store(struct member *member, uint64_t offset, const void *src, size_t len,
		  struct pending *pending)
{
	if (member_try_store(member, offset, src, len, pending))
		return true;
	damage_kill(&member->damage, OUT_OF_SPACE); /* a dead member keeps its first cause */
	return false;
}

void member_spoil(struct member *member, uint64_t checksum_offset)
{
	struct pending pending;

	pending_init(&pending);
	member_store(member, checksum_offset, zeros, sizeof(uint32_t), &pending);
	/* The torn record has lost its checksum before any word of the next one lands. */
	pending_fence(&pending, FENCE_TORN_SPOILT);
}
