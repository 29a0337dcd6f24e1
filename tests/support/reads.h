/* SPDX-License-Identifier: BSD-3-Clause */
/* Batches for pmraid_readv(), whose buffers are checked against a fixture's model. */
#ifndef SUPPORT_READS_H
#define SUPPORT_READS_H

#include "model.h"

#define MOST_READS 256

/* Starts zeroed. Each buffer lies between margins, and all is filled with a pattern at first. */
struct reads {
	size_t count;
	struct pmraid_read_iov iov[MOST_READS];
};

void reads_add(struct reads *reads, size_t len, uint64_t offset);
/* Adds @count extents of @len bytes, @stride apart from @offset on. */
void reads_add_strided(struct reads *reads, size_t count, size_t len, uint64_t offset,
		       uint64_t stride);
/* Adds extents of all lengths and alignments within the volume's first @span_bytes. */
void reads_add_random(struct reads *reads, struct rng *rng, size_t count, uint64_t span_bytes);

/* The first @count buffers hold the model's bytes, and no margin has changed. */
void reads_compare(const struct fixture *fix, const struct reads *reads, size_t count);
void assert_reads_untouched(const struct reads *reads);
/* Frees the buffers, and leaves the batch empty. */
void reads_clear(struct reads *reads);

/* Reads the batch, which must match the model, and clears it. */
void reads_check(struct fixture *fix, struct reads *reads);
/* reads_check() of a random batch. */
void reads_check_random(struct fixture *fix, uint64_t span_bytes);

#endif
