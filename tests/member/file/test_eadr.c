/* SPDX-License-Identifier: BSD-3-Clause */
/* The data path on a pretended machine whose caches are persistent, so that nothing is flushed. */
#include <stdatomic.h>

#include "fake_files.h"
#include "member/file/backing.h"
#include "model.h"

/* Between them, these shapes use every operation of a kernel. */
static const struct shape shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_1, .members = 3 },
	{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = 16 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 8 * KIB },
};

static atomic_uint unflushed; /* a create makes its members in parallel */

/* Probes the open file again, as one whose region says that the caches persist. */
static int probe_with_eadr(struct member *member)
{
	int err;

	backing_of(member)->caches_persist = true;
	err = probe_file(member, backing_of(member)->fd);
	unflushed += !err && !member->flush;
	return err;
}

static int open_with_eadr(struct member *member, const struct connect_opts *how)
{
	int err = file_ops.open(member, how);

	return err ? err : probe_with_eadr(member);
}

static int make_with_eadr(struct member *member, uint64_t bytes, const struct member *like)
{
	int err = file_ops.make(member, bytes, like);

	return err ? err : probe_with_eadr(member);
}

static void io_without_cache_flushes_matches_the_model(void **state)
{
	struct fixture *fix = *state;

	unflushed = 0;
	fixture_create(fix);
	assert_true(unflushed >= fix->shape.members);
	model_run(fix, test_rounds(120));
	model_check_windows(fix);
	model_check_redundancy(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		if (!shape_survives(&fix->shape, fix->away | SLOT(slot)))
			continue;
		fixture_take_away(fix, slot);
		model_run(fix, test_rounds(60));
		model_check_windows(fix);
	}
}

int main(void)
{
	fake_file_ops.open = open_with_eadr;
	fake_file_ops.make = make_with_eadr;
	return RUN_FOR_SHAPES(io_without_cache_flushes_matches_the_model, shapes);
}
