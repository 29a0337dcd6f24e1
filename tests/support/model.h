/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * I/O that keeps a fixture's model in step with its volume. To stay quick, random I/O and checks
 * keep to a few windows: the volume's ends, and around the edges of chunks, rows and zones.
 */
#ifndef SUPPORT_MODEL_H
#define SUPPORT_MODEL_H

#include "fixture.h"

/* Writes random bytes, from a buffer of any alignment. */
void model_write(struct fixture *fix, size_t len, uint64_t offset, unsigned flags);
/* Reads a range, which must match the model; the bytes around the buffer must not change. */
void model_check(struct fixture *fix, size_t len, uint64_t offset);
/* Compares @bytes with the model's at @offset. */
void model_compare(const struct fixture *fix, const void *bytes, size_t len, uint64_t offset);

/* Random reads, writes, batches of both, and zeroing in the windows, with each write flag. */
void model_run(struct fixture *fix, unsigned operations);
void model_check_windows(struct fixture *fix);
/* Checks the windows read-only without each further member that can be spared. Ends closed. */
void model_check_redundancy(struct fixture *fix);

#endif
