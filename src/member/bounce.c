/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/bounce.h"

#include <time.h>

#include "member/diagnose.h"
#include "member/load.h"
#include "member/space.h"
#include "member/store.h"

#define MEMORY_WAIT_NS 10000000

/* A step of a write cannot be given up, and a lack of memory is no fault of the member's. */
static void wait_for_memory(void)
{
	DEFER_CANCELLATION();

	nanosleep(&(struct timespec){ .tv_nsec = MEMORY_WAIT_NS }, NULL);
}

static void cover(struct member *member, const struct bounce *bounce)
{
	int err;

	while ((err = member_cover_page(member, bounce->offset, bounce->bytes)) == -ENOMEM)
		wait_for_memory();
	if (err)
		damage_kill(&member->damage, OUT_OF_SPACE);
}

/* Where the list has the first bounce page at or after `offset`. Needs `bounces_mutex`. */
static struct bounce **find(struct member *member, uint64_t offset)
{
	struct bounce **link = &member->damage.bounces;

	while (*link && (*link)->offset < offset)
		link = &(*link)->next;
	return link;
}

void bounce_add(struct member *member, uint64_t offset)
{
	struct bounce *bounce = bounce_allocate(member->align);
	struct bounce **link;

	if (!bounce) {
		wait_for_memory();
		return;
	}
	bounce->offset = round_down(offset, member->align);
	bounce->written = false;
	pthread_mutex_lock(&member->damage.bounces_mutex);
	link = find(member, bounce->offset);
	if (member_load(member, bounce->offset, bounce->bytes, member->align)) {
		/* The flag is set first, so that lock-free I/O that meets the page starts again. */
		damage_set_bouncing(&member->damage, true);
		cover(member, bounce);
		/* The page may be listed already: clearing poison maps the file over it. */
		if (!*link || (*link)->offset != bounce->offset) {
			bounce->next = *link;
			*link = bounce;
			bounce = NULL;
		}
	} else if (damage_strike(&member->damage)) {
		damage_kill(&member->damage, "keeps failing");
	}
	pthread_mutex_unlock(&member->damage.bounces_mutex);
	bounce_free(bounce);
}

/*
 * The tripwire loads the member's last byte without the lock of its row, which a bounce page needs.
 * The diagnosis has disarmed that load, so a thread that faults there twice running wants the byte
 * itself, and has the lock.
 */
static bool may_be_the_canary(const struct fault *fault)
{
	uintptr_t self = (uintptr_t)pthread_self();
	_Atomic uintptr_t *last = &fault->member->damage.at_canary;

	if (fault->offset != fault->member->bytes - 1)
		return false;
	if (atomic_exchange(last, self) != self)
		return true;
	atomic_store(last, 0);
	return false;
}

void member_note_fault(const struct fault *fault)
{
	struct member *member = fault->member;

	if (!member_diagnose(fault) || fault->offset < member->data_offset ||
	    fault->offset >= member_data_end(member) || may_be_the_canary(fault))
		return;
	if (member->access == MEMBER_WRITE && member->rows_share_pages)
		damage_kill(&member->damage, OUT_OF_SPACE);
	else
		bounce_add(member, fault->offset);
}

uint64_t bounce_next(struct member *member, uint64_t offset)
{
	const struct bounce *bounce;
	uint64_t next;

	if (!member_has_bounces(member))
		return UINT64_MAX;
	pthread_mutex_lock(&member->damage.bounces_mutex);
	bounce = *find(member, round_down(offset, member->align));
	next = bounce ? bounce->offset : UINT64_MAX;
	pthread_mutex_unlock(&member->damage.bounces_mutex);
	return next;
}

/* Stores only the blocks that differ: an unchanged one, as after a read, needs no space. */
static bool write_back(struct member *member, const struct bounce *bounce)
{
	char block[BLOCK_BYTES];
	struct pending pending;
	bool stored = false;
	bool whole = true;

	pending_init(&pending);
	for (uint64_t at = 0; whole && at < member->align; at += BLOCK_BYTES) {
		uint64_t offset = bounce->offset + at;

		if (!member_load(member, offset, block, BLOCK_BYTES)) {
			damage_add(&member->damage, offset, BLOCK_BYTES);
		} else if (memcmp(block, bounce->bytes + at, BLOCK_BYTES) != 0) {
			whole = member_store_once(member, offset, bounce->bytes + at, BLOCK_BYTES,
						  &pending);
			stored = true;
		}
	}
	/* The bytes are durable before the cell that names their row is reused. */
	return !stored || (pending_fence(&pending, FENCE_BOUNCE) && whole);
}

static bool give_back(struct member *member, struct bounce *bounce)
{
	if (!member_load(member, bounce->offset, bounce->bytes, member->align))
		return true; /* the file's own page is mapped again, and is bad */
	if (!member_uncover_page(member, bounce->offset) &&
	    (member->access != MEMBER_WRITE || !bounce->written || write_back(member, bounce)))
		return true;
	cover(member, bounce);
	return false;
}

bool bounce_remove(struct member *member, uint64_t offset, bool written)
{
	struct bounce **link;
	struct bounce *bounce;
	bool stays = false;

	pthread_mutex_lock(&member->damage.bounces_mutex);
	link = find(member, offset);
	bounce = *link;
	if (bounce && bounce->offset == offset) {
		bounce->written |= written;
		stays = !give_back(member, bounce);
		if (!stays) {
			*link = bounce->next;
			bounce_free(bounce);
			damage_set_bouncing(&member->damage, member->damage.bounces != NULL);
		}
	}
	pthread_mutex_unlock(&member->damage.bounces_mutex);
	return !stays;
}
