/* SPDX-License-Identifier: BSD-3-Clause */
/* Moving a store's pending blocks to its volume. The caller holds the store's lock for writing. */
#ifndef SQLITE_FLUSH_H
#define SQLITE_FLUSH_H

#include "store.h"

/* Whether the volume has a journal or WAL, so that the database there need not be consistent. */
static inline bool is_journalled(const struct store *store)
{
	return store->files[FILE_JOURNAL].stored_length || store->files[FILE_WAL].stored_length ||
	       store->files[FILE_WAL].length;
}

/* Makes a file durable as SQLite sees it, after whatever has to go before it. */
int flush_file(struct store *store, enum file_kind kind);

/* Makes room in an overlay for so many blocks, in the middle of a transaction. */
int flush_for_room(struct store *store, enum file_kind kind, unsigned blocks);

#endif
