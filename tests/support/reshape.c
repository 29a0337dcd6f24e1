/* SPDX-License-Identifier: BSD-3-Clause */
#include "reshape.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "model.h"

int try_grow(struct fixture *fix, uint64_t member_bytes, unsigned added, uint64_t flags)
{
	struct pmraid_grow_opts opts = { .sz = sizeof(opts),
					 .flags = flags,
					 .member_bytes = member_bytes,
					 .members =
						 added ? fix->members + fix->shape.members : NULL,
					 .member_count = added };

	return pmraid_grow(fix->vol, &opts);
}

void finish_grow(struct fixture *fix)
{
	void *model;

	assert_ok(pmraid_wait(fix->vol, -1));
	assert_true(pmraid_size(fix->vol) > fix->size);
	model = mremap(fix->model, fix->size, pmraid_size(fix->vol), MREMAP_MAYMOVE);
	assert_true(model != MAP_FAILED);
	fix->model = model;
	fix->size = pmraid_size(fix->vol);
	fix->shape.members = volume_info(fix->vol).member_count;
}

void grow(struct fixture *fix, uint64_t member_bytes, unsigned added)
{
	assert_ok(try_grow(fix, member_bytes, added, 0));
	finish_grow(fix);
}

void note_attached(struct fixture *fix, unsigned slot, const char *path)
{
	struct path copy;

	(void)snprintf(copy.text, sizeof(copy.text), "%s", path);
	memmove(&fix->paths[slot + 1], &fix->paths[slot],
		(PMRAID_MAX_MEMBERS - slot - 1) * sizeof(struct path));
	fix->paths[slot] = copy;
	fix->shape.members++;
}

struct path note_detached(struct fixture *fix, unsigned slot)
{
	struct path gone = fix->paths[slot];

	memmove(&fix->paths[slot], &fix->paths[slot + 1],
		(PMRAID_MAX_MEMBERS - slot - 1) * sizeof(struct path));
	fix->shape.members--;
	return gone;
}

void model_check_all(struct fixture *fix)
{
	for (uint64_t at = 0; at < fix->size; at += MIB)
		model_check(fix, fix->size - at < MIB ? fix->size - at : MIB, at);
}
