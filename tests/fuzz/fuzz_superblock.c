// SPDX-License-Identifier: BSD-3-Clause
/* The input is one copy of a superblock. What decodes must encode to bytes that mean the same. */
#include <errno.h>
#include <stdlib.h>

#include "fuzz.h"

static void check_round_trip(const struct superblock *first)
{
	static char bytes[2][SUPERBLOCK_BYTES];
	static struct superblock second;
	size_t len = superblock_encode(bytes[0], &first->owner, &first->state);

	require(len <= SUPERBLOCK_BYTES);
	require(!superblock_decode(bytes[0], len, &second));
	require(second.owner.sequence == first->owner.sequence);
	require(second.state.epoch_id == first->state.epoch_id);
	require(state_bytes(&second.state) == state_bytes(&first->state));
	require(superblock_encode(bytes[1], &second.owner, &second.state) == len);
	require(!memcmp(bytes[0], bytes[1], len));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct superblock superblock;
	char *bytes = malloc(size + !size); /* no longer, so that a read past the end is caught */
	int rc;

	require(bytes);
	memcpy(bytes, data, size);
	seal_superblock(bytes, size);
	rc = superblock_decode(bytes, size, &superblock);
	require(!rc || rc == -ENODATA || rc == -EBADMSG || rc == -ENOTSUP);
	if (!rc) {
		fuzz_reached("decoded");
		check_round_trip(&superblock);
	}
	free(bytes);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	return mutate_mostly_in_place(data, size, max_size, seed);
}
