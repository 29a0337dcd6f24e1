/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The volume's end of a backup, in the process that holds it:
 *
 *   copy it all > copy what was written meanwhile > ... > close the gate > read the rest > open it
 *
 * It does no file I/O, and each step is short, so the service thread can take them. One thread at
 * a time may use a source, and it holds no lock.
 */
#ifndef BACKUP_SOURCE_H
#define BACKUP_SOURCE_H

#include "backup/parcel.h"
#include "volume/volume.h"

struct source;

/* `flags` are PMRAID_BACKUP_*. Gives the size of the image. */
int source_open(struct pmraid *vol, uint64_t flags, struct source **source, uint64_t *size);

/*
 * Fills a parcel with about `most_bytes`, or with all that is left. It may be empty and not the
 * last, and the next step should then wait a little. After an error or the last parcel, the volume
 * is free of the backup, and no step may follow. The parcel is only stored to.
 */
int source_step(struct source *source, struct parcel *parcel, uint64_t most_bytes);

/* Accepts NULL. */
void source_close(struct source *source);

#endif
