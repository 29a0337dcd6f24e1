/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/bounce.h"

#include <stdlib.h>
#include <time.h>

#include "member/media.h"
#include "member/space.h"

#define MEMORY_WAIT_NS 10000000

/* A step of a write cannot be given up, and a lack of memory is no fault of the member's. */
static void wait_for_memory(void)
{
	DEFER_CANCELLATION();

	nanosleep(&(struct timespec){ .tv_nsec = MEMORY_WAIT_NS }, NULL);
}

static void cover(struct member *member, const struct standin *standin)
{
	int err;

	while ((err = member_cover_page(member, standin->offset, standin->bytes)) == -ENOMEM)
		wait_for_memory();
	if (err)
		damage_kill(&member->damage, OUT_OF_SPACE);
}

/* Where the list has the first stand-in at or after `offset`. Needs `standins_mutex`. */
static struct standin **find(struct member *member, uint64_t offset)
{
	struct standin **link = &member->damage.standins;

	while (*link && (*link)->offset < offset)
		link = &(*link)->next;
	return link;
}

void standin_add(struct member *member, uint64_t offset)
{
	struct standin *standin = malloc(sizeof(*standin) + member->align);
	struct standin **link;

	if (!standin) {
		wait_for_memory();
		return;
	}
	standin->offset = round_down(offset, member->align);
	standin->written = false;
	pthread_mutex_lock(&member->damage.standins_mutex);
	link = find(member, standin->offset);
	if (member_load(member, standin->offset, standin->bytes, member->align)) {
		/* First, so that I/O without a lock that meets the stand-in starts again. */
		damage_set_standing_in(&member->damage, true);
		cover(member, standin);
		/* Clearing poison maps the file again over a stand-in that is still listed. */
		if (!*link || (*link)->offset != standin->offset) {
			standin->next = *link;
			*link = standin;
			standin = NULL;
		}
	} else if (damage_strike(&member->damage)) {
		damage_kill(&member->damage, "keeps failing");
	}
	pthread_mutex_unlock(&member->damage.standins_mutex);
	free(standin);
}

uint64_t standin_next(struct member *member, uint64_t offset)
{
	const struct standin *standin;
	uint64_t next;

	if (!member_has_standins(member))
		return UINT64_MAX;
	pthread_mutex_lock(&member->damage.standins_mutex);
	standin = *find(member, round_down(offset, member->align));
	next = standin ? standin->offset : UINT64_MAX;
	pthread_mutex_unlock(&member->damage.standins_mutex);
	return next;
}

/* A block that is unchanged, as after a read, needs no space. */
static bool write_back(struct member *member, const struct standin *standin)
{
	char block[BLOCK_BYTES];
	struct batch batch;
	bool stored = false;
	bool whole = true;

	batch_init(&batch);
	for (uint64_t at = 0; whole && at < member->align; at += BLOCK_BYTES) {
		uint64_t offset = standin->offset + at;

		if (!member_load(member, offset, block, BLOCK_BYTES)) {
			damage_add(&member->damage, offset, BLOCK_BYTES);
		} else if (memcmp(block, standin->bytes + at, BLOCK_BYTES) != 0) {
			whole = member_store_once(member, offset, standin->bytes + at, BLOCK_BYTES,
						  &batch);
			stored = true;
		}
	}
	/* The bytes are durable before the cell that names their row is reused. */
	return !stored || (batch_fence(&batch, FENCE_STANDIN) && whole);
}

static bool give_back(struct member *member, struct standin *standin)
{
	if (!member_load(member, standin->offset, standin->bytes, member->align))
		return true; /* it is the file's page again, and is bad */
	if (!member_uncover_page(member, standin->offset) &&
	    (member->access != MEMBER_WRITE || !standin->written || write_back(member, standin)))
		return true;
	cover(member, standin);
	return false;
}

bool standin_remove(struct member *member, uint64_t offset, bool written)
{
	struct standin **link;
	struct standin *standin;
	bool stays = false;

	pthread_mutex_lock(&member->damage.standins_mutex);
	link = find(member, offset);
	standin = *link;
	if (standin && standin->offset == offset) {
		standin->written |= written;
		stays = !give_back(member, standin);
		if (!stays) {
			*link = standin->next;
			free(standin);
			damage_set_standing_in(&member->damage, member->damage.standins != NULL);
		}
	}
	pthread_mutex_unlock(&member->damage.standins_mutex);
	return !stays;
}
