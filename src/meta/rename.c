/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/rename.h"

#include <errno.h>
#include <uuid/uuid.h>

#include "meta/private.h"
#include "meta/superblock_io.h"

struct naming {
	const char *name;
	bool new_uuid;
};

static int record_naming(struct meta *meta, struct state *next, void *arg)
{
	const struct naming *naming = arg;

	(void)meta;
	if (naming->name) {
		memset(next->name, 0, sizeof(next->name));
		memcpy(next->name, naming->name, strlen(naming->name));
	}
	if (naming->new_uuid)
		uuid_generate_random(next->uuid);
	return 0;
}

/* Epochs do not reach spares. One that keeps the old name is still found, by the volume's UUID. */
static void tell_spares(struct meta *meta)
{
	const struct spare_list *spares = &meta->now->spares;

	pending_init(&meta->pending);
	for (unsigned i = 0; i < spares->count; i++)
		superblock_flush_found(spares->at[i], &meta->pending);
	/* What a killed rename wrote is durable before the older copy is overwritten. */
	pending_fence(&meta->pending, FENCE_EPOCH_FOUND);
	for (unsigned i = 0; i < spares->count; i++)
		superblock_write(spares->at[i], &meta->now->state, meta->encoded, &meta->pending);
	/* The superblock is durable before a later call overwrites the other copy. */
	pending_fence(&meta->pending, FENCE_CREATED);
}

int meta_rename(struct pmraid *vol, const char *name, bool new_uuid)
{
	struct meta *meta = vol->meta;
	int rc;

	if (!name && !new_uuid)
		return refuse(-EINVAL,
			      "nothing is to change; give a name, or PMRAID_RENAME_NEW_UUID");
	if (name && !name_is_valid(name))
		return refuse(-EINVAL,
			      "a name is at most %d bytes of UTF-8, without control characters",
			      PMRAID_NAME_BYTES - 1);
	if (new_uuid && meta->now->spares.count)
		return refuse(-EBUSY,
			      "a spare cannot change its UUID in one step with the members; "
			      "remove it with pmraid spare, and add it again afterwards");
	meta_lock(meta);
	rc = epoch_commit(meta, record_naming, &(struct naming){ name, new_uuid });
	if (!rc && meta->now->spares.count)
		tell_spares(meta);
	meta_unlock(meta);
	return rc;
}
