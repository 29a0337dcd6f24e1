/* SPDX-License-Identifier: BSD-3-Clause */
/* What the fuzzers share: checks, checksums put right, and counts of how far inputs got. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "format/record.h"
#include "format/superblock.h"

/* libFuzzer's interface. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* A byte put in or taken out moves every later field, and such an input is seldom valid. */
static inline size_t mutate_mostly_in_place(uint8_t *data, size_t size, size_t max_size,
					    unsigned seed)
{
	size_t start, len;

	if (seed % 4 == 0 || !size)
		return LLVMFuzzerMutate(data, size, max_size);
	start = round_down(seed / 4 % size, 8);
	len = min64(size - start, 8);
	LLVMFuzzerMutate(data + start, len, len);
	return size;
}

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* Counts an input that got to @stage. At exit each is printed as "reached STAGE COUNT". */
void fuzz_reached(const char *stage);

struct record_key fuzz_key(uint64_t seed);

/* Each puts the checksum right, if the lengths are such that there can be one. */
void seal_superblock(char *bytes, size_t room);
void seal_cell(const struct record_key *key, char cell[CELL_BYTES]);
void seal_lane(const struct record_key *key, char lane[LANE_BYTES]);

#endif
