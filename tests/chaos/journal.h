/* SPDX-License-Identifier: BSD-3-Clause */
/* The record of the writes beside a backup, and judging whether its image is of one instant. */
#ifndef CHAOS_JOURNAL_H
#define CHAOS_JOURNAL_H

#include "shared.h"

/* These two need the workers stopped. */
void journal_start(void);
void journal_stop(void);

/* These three need the mutex of the claims. They do nothing unless a journal is being kept. */
bool journal_has_room(void);
void journal_note_start(const struct flight *flight);
void journal_note_return(const struct flight *flight);

/* Reports a fault unless the volume had those bytes at an instant of the backup. Call it once. */
void journal_judge(const uint8_t *image);

#endif
