/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeping room for the pages that a WAL's checkpoint will add to the database. */
#ifndef SQLITE_WAL_H
#define SQLITE_WAL_H

#include "store.h"

/*
 * Gets ready for a write to the WAL. One with no room for its checkpoint would never go. Frames of
 * existing pages need none, so rows can be deleted on a full volume. Return: an SQLite code.
 */
int wal_admit(struct store *store, const char *buf, size_t len, uint64_t offset);

#endif
