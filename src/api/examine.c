/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_examine(): describing one member from its own superblock. */
#include <stdio.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "assemble/scan.h"
#include "base/sized.h"
#include "member/reserve.h"
#include "member/sigbus.h"
#include "meta/superblock_io.h"
#include "volume/volume.h"

static void describe_role(const struct superblock *superblock, struct pmraid_examination *found)
{
	const struct state *state = &superblock->state;
	const uint8_t *uuid = superblock->owner.uuid;

	/* A member that is in no slot and is not a spare has been replaced. */
	found->state = superblock->owner.spare ? PMRAID_MEMBER_SPARE : PMRAID_MEMBER_FAILED;
	found->slot = PMRAID_NO_SLOT;
	for (unsigned index = 0; index < state->slot_count; index++) {
		const struct slot_state *slot = &state->slots[index];
		bool joins = slot->joining && same_uuid(slot->joiner, uuid);
		const struct zone_shape *zone = &state->zones[zone_of_slot(state, index)];

		found->failed_slots |= slot->failed ? bit(index) : 0;
		if (!joins && !same_uuid(slot->holder, uuid))
			continue;
		found->slot = index;
		found->state = joins	      ? PMRAID_MEMBER_REBUILDING
			       : slot->failed ? PMRAID_MEMBER_FAILED
					      : PMRAID_MEMBER_ACTIVE;
		found->data_offset = zone->data_offset;
		found->data_bytes = zone->data_bytes;
	}
}

static void describe_reservation(struct member *member, struct pmraid_examination *found)
{
	struct reservation reservation;

	if (member->bytes < RESERVATION_END)
		return;
	reservation_load(member, &reservation);
	(void)snprintf(found->reserved_for, sizeof(found->reserved_for), "%s",
		       reservation.initiator);
}

/* Keeps the error and its message, unless a rescue would know the member. */
static int explain_absence(struct member *member, int rc)
{
	struct superblock *copy;

	if ((rc != -ENODATA && rc != -EBADMSG) || superblock_read_wiped(member, &copy))
		return rc;
	free(copy);
	return refuse(rc,
		      "%s has no superblock that is valid, but it has a rescue copy; 'pmraid "
		      "recover --force' can bring its volume back",
		      member->path);
}

static int describe(struct member *member, struct pmraid_examination *found)
{
	struct superblock *superblock;
	int copies = superblock_read(member, &superblock);
	const struct state *state;

	if (copies < 0)
		return explain_absence(member, copies);
	state = &superblock->state;
	memset(found, 0, sizeof(*found));
	found->format_version = FORMAT_VERSION;
	found->valid_copies = (unsigned)copies;
	found->in_use = state->in_use;
	found->level = state->level;
	found->placement = state->placement;
	found->persistence = member->persistence;
	found->node = member->node;
	found->member_count = state->slot_count;
	found->size_bytes = state_bytes(state);
	found->chunk_bytes = state->zones[0].chunk_bytes;
	found->page_bytes = state->page_bytes;
	found->checksum_bytes = state_sums_bytes(state);
	found->epoch = state->epoch_number;
	found->epoch_id = state->epoch_id;
	found->created = state->created;
	uuid_unparse_lower(state->uuid, found->volume_uuid);
	uuid_unparse_lower(member->uuid, found->member_uuid);
	memcpy(found->name, state->name, strlen(state->name));
	(void)snprintf(found->path, sizeof(found->path), "%s", member->path);
	describe_role(superblock, found);
	describe_reservation(member, found);
	free(superblock);
	return 0;
}

int pmraid_examine(const char *member, struct pmraid_examination *found)
{
	ENTER_LIBRARY();
	struct pmraid_examination ours;
	const struct kernel *kernel;
	struct member *opened;
	char *path;
	int rc = check_names(&member, 1);

	if (!rc)
		rc = kernel_select(&kernel);
	if (!rc)
		rc = member_resolve(member, &path);
	if (rc)
		return rc;
	sigbus_install();
	rc = member_open(path, MEMBER_INSPECT,
			 &(struct connect_opts){ .timeout_ms = DEFAULT_TIMEOUT_MS }, &opened);
	free(path);
	if (rc)
		return rc;
	opened->kernel = kernel;
	rc = describe(opened, &ours);
	member_close(opened);
	return rc ? rc : sized_write(found, &ours, sizeof(ours), "pmraid_examination");
}
