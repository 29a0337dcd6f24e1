/* SPDX-License-Identifier: BSD-3-Clause */
/* The RocksDB file system in a trial: each pair is a `story` and a `recover`. */
#ifndef CRASH_ENGINES_ROCKSDB_BOOTS_H
#define CRASH_ENGINES_ROCKSDB_BOOTS_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The store alone. The `script` is the name of a story in store_stories.cpp. */
void store_story(struct boot *boot);
void store_recover(struct boot *boot);

/* RocksDB itself, with its background threads, on the file system. There is no `script`. */
void database_story(struct boot *boot);
void database_recover(struct boot *boot);

#ifdef __cplusplus
}
#endif

#endif
