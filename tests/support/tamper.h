/* SPDX-License-Identifier: BSD-3-Clause */
/* Doing to a member what an operator's slip would, and waiting for the library to notice. */
#ifndef SUPPORT_TAMPER_H
#define SUPPORT_TAMPER_H

#include "injury.h"

/* The offset of the second superblock; the first is at 0. */
#define SUPERBLOCK_AT (64 * KIB)

/* Writes zeros over part of a file, as dd does. */
void write_zeros(const char *path, uint64_t len, uint64_t offset);

/* Copies as cp does, holes included, but the file keeps its size throughout. */
void copy_in_place(const char *from, const char *to);

/* Waits for an event of this type, and passes over any others. */
struct pmraid_event await_event(struct pmraid *vol, enum pmraid_event_type type);

struct heartbeat_words {
	uint64_t at[2];
};

struct heartbeat_words heartbeat_of(const char *path);
bool has_beaten_twice(const char *path, struct heartbeat_words before);
/* Waits until the heartbeat has gone up twice from the given value. */
void await_heartbeat(struct fixture *fix, unsigned slot, struct heartbeat_words before);
/* Makes a write, and waits for the two beats that follow it. */
void write_and_await_heartbeat(struct fixture *fix, unsigned slot);

/* Leaves the members as a killed process would, in a closed fixture. */
void close_as_if_killed(struct fixture *fix);

#endif
