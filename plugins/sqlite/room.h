/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Room for a store's files on a volume that may grow at any moment. The caller holds the store's
 * lock, and for writing unless the store is const.
 */
#ifndef SQLITE_ROOM_H
#define SQLITE_ROOM_H

#include "store.h"

/* Writes a header with the stored lengths and this layout, which then is the store's. */
int record_layout(struct store *store, const struct layout *layout);

/* What a database and a journal or WAL of these lengths would leave of the whole volume. */
int64_t room_left(const struct store *store, uint64_t database_bytes, uint64_t side_bytes);

/*
 * SQLITE_FULL unless a database and a journal or WAL of these lengths fit. It may move the journal
 * or WAL to make them fit, so no place in one may be kept across the call.
 */
int need_room(struct store *store, uint64_t database_bytes, uint64_t side_bytes);

#endif
