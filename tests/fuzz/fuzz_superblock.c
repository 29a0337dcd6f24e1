// SPDX-License-Identifier: BSD-3-Clause
/*
 * The input is one copy of a superblock. What decodes must encode to bytes that mean the same, and
 * what is refused as too new must give a whole sentence that is safe to print.
 */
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
	require(second.state.maps.count == first->state.maps.count);
	require(superblock_encode(bytes[1], &second.owner, &second.state) == len);
	require(!memcmp(bytes[0], bytes[1], len));
}

static void check_refusal(const char *bytes, size_t size)
{
	char text[UNSUPPORTED_TEXT_BYTES + 1];

	superblock_describe_unsupported(bytes, size, text, sizeof(text));
	require(strlen(text) < UNSUPPORTED_TEXT_BYTES && strstr(text, PMRAID_VERSION));
	for (const char *at = text; *at; at++)
		require(*at >= ' ' && *at <= '~');
	if (strstr(text, "uses the feature") == text && !strstr(text, " bit "))
		fuzz_reached("named");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct superblock superblock;
	char *bytes = malloc(size + !size); /* exact, so that a read past the end is caught */
	int rc;

	require(bytes);
	memcpy(bytes, data, size);
	seal_superblock(bytes, size);
	rc = superblock_decode(bytes, size, &superblock);
	require(!rc || rc == -ENODATA || rc == -EBADMSG || rc == -ENOTSUP);
	if (!rc) {
		fuzz_reached("decoded");
		if (superblock.state.maps.count)
			fuzz_reached("mapped");
		check_round_trip(&superblock);
	}
	if (rc == -ENOTSUP)
		check_refusal(bytes, size);
	free(bytes);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	return mutate_mostly_in_place(data, size, max_size, seed);
}
