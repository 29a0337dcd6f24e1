/* SPDX-License-Identifier: BSD-3-Clause */
#include "errands.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "images.h"
#include "members.h"

bool errand_expect(struct errand *errand, int rc, const char *what)
{
	if (rc)
		world_fail(errand, "%s gave %d: %s", what, rc, pmraid_errormsg());
	return !errand->broken[0];
}

size_t errand_name_devices(const struct errand *errand, const char *names[])
{
	size_t count = 0;
	unsigned device;

	for_each_bit (device, errand->named)
		names[count++] = device_name(device, errand->variant->layout.remote & bit(device));
	return count;
}

bool errand_create(struct errand *errand)
{
	const struct errand_variant *variant = errand->variant;
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_NO_THREAD | (variant->checksums ? PMRAID_CREATE_CHECKSUMS : 0),
		.level = variant->layout.level,
		.chunk_bytes = variant->layout.chunk_bytes,
		.member_bytes = DEVICE_BYTES,
		.page_bytes = variant->layout.page_bytes
	};
	const char *names[DEVICES];

	rng_fill(&errand->rng, errand->head, HEAD_BYTES);
	/* The close retires the write's records, so that no recovery goes over those rows. */
	if (!errand_expect(
		    errand,
		    pmraid_create(&errand->vol, names, errand_name_devices(errand, names), &opts),
		    "create") ||
	    !errand_expect(errand, pmraid_write(errand->vol, errand->head, HEAD_BYTES, 0, 0),
			   "a write"))
		return false;
	errand_expect(errand, pmraid_close(errand->vol), "a close");
	errand->vol = NULL;
	return errand_open(errand, &errand->vol);
}

bool errand_open(struct errand *errand, struct pmraid **vol)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_NO_THREAD };
	const char *names[DEVICES];

	return errand_expect(errand,
			     pmraid_open(vol, names, errand_name_devices(errand, names), &opts),
			     "an open");
}

bool errand_check_head(struct errand *errand, struct pmraid *vol)
{
	static char bytes[HEAD_BYTES];

	if (errand_expect(errand, pmraid_read(vol, bytes, HEAD_BYTES, 0), "a read") &&
	    memcmp(bytes, errand->head, HEAD_BYTES) != 0)
		world_fail(errand, "the volume's bytes are wrong");
	return !errand->broken[0];
}

static void crash(struct errand *errand, uint64_t image)
{
	bool *kept = image_choose(recorder_run(), &errand->rng, image);
	struct run run;

	errand->killed = image == IMAGE_ALL;
	errand->states++;
	run_begin(&run, kept, errand->killed ? UINT64_MAX : 0);
	errand->kind->check(errand);
	run_undo(&run);
	free(kept);
}

static void crash_here(void *arg, bool at_fence)
{
	struct errand *errand = arg;
	uint64_t end = at_fence && !SANITIZED ? errand->kind->images : IMAGE_RANDOM + 1;

	for (uint64_t image = 0; image < end && !errand->broken[0]; image++)
		crash(errand, image);
	((struct run *)recorder_run())->countdown = 1 + rng_below(&errand->rng, 400);
}

void errand_crashes(struct errand *errand, bool crashes)
{
	recorder_reset(errand->medium, errand->variant->layout.remote,
		       crashes ? errand->omission : (struct omission){ 0 });
	errand->run.thread++;
	errand->run.on_point = crashes ? crash_here : NULL;
	errand->run.arg = errand;
}

void errand_crashes_again(struct errand *errand, bool crashes)
{
	struct run *run = (struct run *)recorder_run();

	run->on_point = crashes ? crash_here : NULL;
	run->arg = errand;
}

void errand_point(struct errand *errand)
{
	crash_here(errand, true);
}

void errand_cut(struct errand *errand, void (*next)(struct errand *errand, const void *arg),
		const void *arg)
{
	bool *kept = image_choose(recorder_run(), &errand->rng, rng_below(&errand->rng, 3));
	struct run run;

	run_begin(&run, kept, 0);
	next(errand, arg);
	run_undo(&run);
	free(kept);
}

/* Return: NULL, or what went wrong. */
static const char *run_errand(const struct errand_kind *kind, uint64_t number,
			      struct omission omission, uint64_t *states)
{
	static struct errand errand;
	static char report[2 * sizeof(errand.broken)];
	const struct errand_variant *variant = &kind->variants[number % kind->variant_count];

	errand = (struct errand){ .kind = kind,
				  .variant = variant,
				  .number = number,
				  .medium = (enum medium)(number / kind->variant_count %
							  MEDIUM_COUNT),
				  .omission = omission,
				  .rng = rng_stream(2 * number),
				  .named = low_bits(variant->layout.members) };
	recorder_reset(errand.medium, variant->layout.remote, (struct omission){ 0 });
	members_reset(variant->layout.remote, METADATA_BYTES + HUGE_PAGE_BYTES, 2 * number + 1);
	run_begin(&errand.run, NULL, 0);
	kind->run(&errand);
	errand.run.on_point = NULL;
	handle_discard(errand.vol);
	run_undo(&errand.run);
	*states += errand.states;
	(void)snprintf(report, sizeof(report),
		       "errand %" PRIu64 " of seed %" PRIu64 " (variant %td, medium %d): %s",
		       number, test_seed(), variant - kind->variants, errand.medium, errand.broken);
	return errand.broken[0] ? report : NULL;
}

static void run_or_fail(const struct errand_kind *kind, uint64_t number, uint64_t *states)
{
	const char *broken = run_errand(kind, number, (struct omission){ 0 }, states);

	if (broken)
		fail_test("%s", broken);
}

void errands_show_need(const struct errand_kind *kind, enum fence_site site, const char *name)
{
	struct omission omission = { site, OMIT_BOTH };
	const char *broken = NULL;
	uint64_t number = 0, states = 0;

	while (!broken && number < PROOF_ROUNDS * kind->variant_count)
		broken = run_errand(kind, number++, omission, &states);
	assert_non_null(broken);
	print_message("without %s: %s\n", name, broken);
	run_or_fail(kind, number - 1, &states); /* so it is the fence that makes the difference */
}

void errands_test(const struct errand_kind *kind)
{
	uint64_t rounds = SANITIZED ? 1 : (test_is_long() ? 20 : 1) * MEDIUM_COUNT;
	uint64_t states = 0;

	for (uint64_t number = 0; number < rounds * kind->variant_count; number++)
		run_or_fail(kind, number, &states);
	print_message("%" PRIu64 " states\n", states);
	assert_true(states > rounds * kind->variant_count);
	if (!SANITIZED)
		errands_show_need(kind, kind->needed, "its fence");
}
