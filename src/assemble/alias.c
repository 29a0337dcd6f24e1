/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/alias.h"

#include "assemble/scan.h"
#include "base/system.h"
#include "member/media.h"

static void store_word(struct member *member, uint64_t word)
{
	struct pending pending;

	pending_init(&pending);
	member_store(member, TOKEN_OFFSET, &word, sizeof(word), &pending);
	/* The word has reached the member before it is looked for through another name. */
	pending_fence(&pending, FENCE_CLAIMED);
}

static bool load_word(struct member *member, uint64_t *word)
{
	return !member_is_planned(member) && member_load(member, TOKEN_OFFSET, word, sizeof(*word));
}

/* Each member that has no lock gets a random word in turn, which no other may then have. */
int check_distinct(struct member *const members[], unsigned count)
{
	int rc = 0;

	for (unsigned i = 0; !rc && i < count; i++) {
		uint64_t mark = random_id();
		uint64_t saved, found;

		if (members[i]->caps & MEMBER_LOCKED || !load_word(members[i], &saved))
			continue;
		store_word(members[i], mark);
		for (unsigned other = 0; !rc && other < count; other++)
			if (other != i && load_word(members[other], &found) && found == mark)
				rc = refuse_twice(members[i]->path, members[other]->path);
		store_word(members[i], saved);
	}
	return rc;
}
