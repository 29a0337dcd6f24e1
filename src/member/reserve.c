/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/reserve.h"

#include <limits.h>
#include <unistd.h>

#include "base/system.h"
#include "format/bytes.h"
#include "format/superblock.h"
#include "member/load.h"
#include "member/store.h"

int initiator_of_host(char name[INITIATOR_BYTES])
{
	char host[HOST_NAME_MAX + 1] = "";

	if (gethostname(host, sizeof(host) - 1) || !initiator_is_valid(host))
		return refuse(
			-EINVAL,
			"this host's name, '%s', is not up to 63 letters, digits, dots, hyphens "
			"and underscores; add &initiator=NAME to the URI, or rename the host",
			host);
	memcpy(name, host, INITIATOR_BYTES);
	return 0;
}

static uint64_t offset_of(unsigned copy)
{
	return RESERVATION_OFFSET + copy * RESERVATION_SPACING;
}

/* Part of the member's UUID, and never 0; or 0 if the member has no superblock. */
static uint64_t id_of_superblock(struct member *member)
{
	char prefix[SUPERBLOCK_PREFIX_BYTES];

	for (unsigned copy = 0; copy < 2; copy++)
		if (member_load(member, superblock_offset(copy), prefix, sizeof(prefix)) &&
		    !memcmp(prefix, SUPERBLOCK_MAGIC, sizeof(SUPERBLOCK_MAGIC) - 1))
			return get64(prefix + SUPERBLOCK_MEMBER_UUID_OFFSET) | 1;
	return 0;
}

void reservation_load(struct member *member, struct reservation *reservation)
{
	/*
	 * A handle may have a member open that is not yet reserved. So that it still sees a
	 * takeover after a restart of the target, that member gets the same id each time.
	 */
	uint64_t id = id_of_superblock(member);

	*reservation = (struct reservation){ .tenure.id = id ? id : random_id() };
	/*
	 * Whole copies differ only if a store was cut short. Nobody was told of that, so either
	 * will do.
	 */
	for (unsigned copy = 2; copy--;) {
		char bytes[RESERVATION_BYTES];
		struct reservation found;

		if (member_load(member, offset_of(copy), bytes, sizeof(bytes)) &&
		    reservation_decode(bytes, &found))
			*reservation = found;
	}
}

static bool holds(struct member *member, unsigned copy, const char bytes[RESERVATION_BYTES])
{
	char there[RESERVATION_BYTES];

	return member_load(member, offset_of(copy), there, sizeof(there)) &&
	       !memcmp(there, bytes, sizeof(there));
}

static bool is_whole(struct member *member, unsigned copy)
{
	char there[RESERVATION_BYTES];

	return member_load(member, offset_of(copy), there, sizeof(there)) &&
	       reservation_decode(there, &(struct reservation){ 0 });
}

/*
 * A crash may have left this copy a word short of a whole takeover. The next one has the same
 * generation, so a second crash could finish the first.
 */
static void spoil_torn_copy(struct member *member, unsigned copy)
{
	if (!is_whole(member, copy) && !holds(member, copy, zeros))
		member_spoil(member, offset_of(copy) + RESERVATION_CRC_OFFSET);
}

bool reservation_store(struct member *member, const struct reservation *reservation)
{
	/* The copy that counts is overwritten last. */
	unsigned first = is_whole(member, 0);
	char bytes[RESERVATION_BYTES];
	struct pending pending;

	reservation_encode(bytes, reservation);
	pending_init(&pending);
	if (!holds(member, first, bytes)) {
		member_flush(member, offset_of(!first), sizeof(bytes), &pending);
		/* What a killed takeover wrote there is durable before this copy is touched. */
		pending_fence(&pending, FENCE_RESERVED);
	}
	for (unsigned i = 0; i < 2; i++) {
		unsigned copy = i ^ first;

		spoil_torn_copy(member, copy);
		if (holds(member, copy, bytes))
			member_flush(member, offset_of(copy), sizeof(bytes), &pending);
		else
			member_store(member, offset_of(copy), bytes, sizeof(bytes), &pending);
		/* One copy is durable before the other is touched, and both before any answer. */
		pending_fence(&pending, FENCE_RESERVED);
	}
	return !damage_is_fatal(&member->damage);
}

int reservation_take_over(struct member *member, struct reservation *reservation,
			  const char initiator[INITIATOR_BYTES])
{
	if (member->bytes < METADATA_BYTES ||
	    (!*reservation->initiator && !id_of_superblock(member)))
		return refuse(
			-ENODATA,
			"%.768s is not a member of a volume, so there is nothing to take over; "
			"check the name",
			member->path);
	reservation->tenure.generation++;
	memcpy(reservation->initiator, initiator, INITIATOR_BYTES);
	if (reservation_store(member, reservation))
		return 0;
	return refuse(-EIO, "%.768s %s; check it", member->path, member->damage.cause);
}
