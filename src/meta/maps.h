/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writable maps, and the map records that make them safe on a mirror.
 *
 * A record covers every range that a writable map holds, and every range that is stale: one whose
 * copies may differ though no map need be there, because of a crash, an unmap or a new primary. The
 * resync takes stale ranges away, and the records are then trimmed to what is left.
 */
#ifndef META_MAPS_H
#define META_MAPS_H

#include "meta/observer.h"
#include "volume/map_list.h"

/*
 * Starts a map's hold, whose range is set. On a mirror that range is durably recorded, and where it
 * had no primary it gets the copy nearest the map's node. Return: 0; -EBUSY if a member that the
 * map would show is being replaced, or if a backup is running; or an epoch's error.
 */
int meta_add_hold(struct pmraid *vol, struct map *map);

/* Whether there is a writable map. Once a backup has its claim, no other can begin. */
bool meta_has_holds(struct pmraid *vol);

/* A map that the program was given `was_used`: its stores count as writes, and its range is stale.
 */
void meta_drop_hold(const struct pinned *pin, struct map_hold *hold, bool was_used);

/* Marks a hold as revoked, which makes its range stale. It is safe in a signal handler. */
void meta_revoke_hold(const struct pinned *pin, struct map_hold *hold);

struct resync_need {
	uint64_t stale_bytes;
	bool due; /* there is a stale range, or the records may need trimming */
};

struct resync_need meta_resync_need(struct pmraid *vol);

/*
 * Takes up to `most` stale bytes, the first from an offset on. Return: an empty range if there are
 * none. It needs the repair lock, as does the trimming, which would take them for resynced.
 */
struct range meta_take_stale(struct pmraid *vol, uint64_t from, uint64_t most);

/* Gives back a range that could not be resynced. */
void meta_return_stale(struct pmraid *vol, struct range range);

/* Drops what is neither held nor stale from the records, in an epoch if there is any such. */
int meta_trim_records(struct pmraid *vol);

#endif
