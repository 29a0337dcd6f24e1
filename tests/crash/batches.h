/* SPDX-License-Identifier: BSD-3-Clause */
/* The workloads of batches, whose pieces may share their fences. */
#ifndef CRASH_BATCHES_H
#define CRASH_BATCHES_H

#include "workloads.h"

/* Starts the epoch of a handle's first write, which other workloads crash. */
bool begin_writing(struct life *life);
/* begin_writing(), and then the batch. */
bool write_flight(struct life *life, struct flight flight);

/* SHAPE_SCATTERED, for members that are large enough to have rows that share a cell. */
struct flight scattered_over_one_cell(struct life *life);

void write_scattered(struct life *life);
void write_joined(struct life *life);
void write_uneven(struct life *life);
void write_whole_rows(struct life *life);
void write_fresh_batch(struct life *life);
void write_atomic_rounds(struct life *life);
void write_each_atomically(struct life *life);
void fill_lanes_with_extents(struct life *life);
void fill_lanes_with_bytes(struct life *life);
void write_batches_and_readd(struct life *life);
void write_batch_beside_a_rebuild(struct life *life);

bool has_more_than_a_lane(const struct layout_case *layout, uint64_t away);

#endif
