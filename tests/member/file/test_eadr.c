/* SPDX-License-Identifier: BSD-3-Clause */
/* The data path on a pretended machine whose caches are persistent, so that nothing is flushed. */
#include "member/file/backing.h"
#include "model.h"

/* Between them, these use every operation of a kernel. */
static const struct shape shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_1, .members = 3 },
	{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = 16 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 8 * KIB },
};

static unsigned unflushed;

int real_probe(struct member *member, int fd) __asm__("__real_probe_file");
int probe_with_eadr(struct member *member, int fd) __asm__("__wrap_probe_file");

int probe_with_eadr(struct member *member, int fd)
{
	int err;

	member->backing->caches_persist = true;
	err = real_probe(member, fd);
	unflushed += !err && !member->flush;
	return err;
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
	return RUN_FOR_SHAPES(io_without_cache_flushes_matches_the_model, shapes);
}
