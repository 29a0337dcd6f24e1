/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/spares.h"

#include "meta/private.h"
#include "meta/superblock_io.h"

struct spare_list meta_spares(struct pmraid *vol)
{
	return vol->meta->now->spares;
}

int meta_add_spare(struct pmraid *vol, struct member *member)
{
	struct meta *meta = vol->meta;
	struct spare_list *spares = &meta->now->spares;
	struct pending pending;
	bool alive;

	member->spare = true;
	member->data_offset = METADATA_BYTES;
	pending_init(&pending);
	meta_lock(meta);
	for (unsigned copy = 0; copy < 2; copy++)
		superblock_write(member, &meta->now->state, meta->encoded, &pending);
	/* Both superblocks are durable before the call says that the member is a spare. */
	pending_fence(&pending, FENCE_CREATED);
	alive = is_alive(member);
	if (alive)
		spares->at[spares->count++] = member;
	meta_unlock(meta);
	return alive ? 0 : refuse(-EIO, "%s %s; use another", member->path, member->damage.cause);
}

void meta_take_spare(struct pmraid *vol, const struct member *spare)
{
	struct meta *meta = vol->meta;
	struct spare_list *spares = &meta->now->spares;
	unsigned kept = 0;

	meta_lock(meta);
	for (unsigned i = 0; i < spares->count; i++)
		if (spares->at[i] != spare)
			spares->at[kept++] = spares->at[i];
	spares->count = kept;
	meta_unlock(meta);
}
