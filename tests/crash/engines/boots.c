/* SPDX-License-Identifier: BSD-3-Clause */
#include "boots.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "images.h"
#include "members.h"

/* NOLINTBEGIN(misc-no-recursion): a recovery is crashed in its turn, once. */

#define IMAGES_THOROUGH 2
#define MOST_STORES_BETWEEN_POINTS 400
#define NOT_YET SIZE_MAX

struct point {
	struct bookmark bookmark;
	size_t oldest, newest; /* the digests that a crash here may leave */
	const char *step;
	bool in_repair;
};

struct boot *this_boot;

static void *lengthen(void *array, size_t count, size_t each)
{
	void *longer = realloc(array, (count + 1) * each);

	if (!longer)
		abort();
	return longer;
}

struct brief *boot_brief(struct boot *boot)
{
	return &boot->brief;
}

bool boot_is_well(const struct boot *boot)
{
	return !boot->trial->broken[0];
}

void boot_fail(struct boot *boot, const char *format, ...)
{
	struct trial *trial = boot->trial;
	char cause[sizeof(trial->broken) / 2];
	va_list args;

	if (!boot_is_well(boot))
		return;
	va_start(args, format);
	(void)vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	trial->broken_depth = boot->depth;
	(void)snprintf(trial->broken, sizeof(trial->broken),
		       "%s; after %u crashes, the last in \"%.200s\", on members %s, in \"%.200s\"",
		       cause, boot->depth, boot->crashed_in, boot->brief.members, boot->brief.step);
}

static void add_point(struct boot *boot, size_t newest)
{
	boot->points = lengthen(boot->points, boot->point_count, sizeof(*boot->points));
	boot->points[boot->point_count++] =
		(struct point){ run_bookmark(), boot->acknowledged, newest, boot->brief.step,
				boot->repaired && !boot->found };
}

static void start_a_sample(struct boot *boot)
{
	boot->sample_start = boot->point_count;
	boot->sample_seen = 0;
}

/* Keeps an even sample of the points since start_a_sample(), in their order. */
static void on_point(void *arg, bool at_fence)
{
	struct boot *boot = arg;
	struct trial *trial = boot->trial;
	size_t room = boot->depth ? 1 : trial->points_in_a_write;
	size_t victim;

	if (!boot->brief.crashes)
		return;
	boot->run.countdown = at_fence ? 1 + rng_below(&trial->rng, MOST_STORES_BETWEEN_POINTS) : 0;
	if (++boot->sample_seen > room) {
		victim = rng_below(&trial->rng, boot->sample_seen);
		if (victim >= room)
			return;
		victim += boot->sample_start;
		free(boot->points[victim].bookmark.pending);
		memmove(&boot->points[victim], &boot->points[victim + 1],
			(--boot->point_count - victim) * sizeof(*boot->points));
	}
	add_point(boot, NOT_YET);
}

void boot_enter_write(struct boot *boot)
{
	boot->run.thread++; /* so that no write's fence makes up for an earlier one's */
	boot->repaired |= !boot->found;
	start_a_sample(boot);
}

void boot_leave_write(struct boot *boot)
{
	if (boot->brief.crashes)
		add_point(boot, NOT_YET);
	start_a_sample(boot);
}

void boot_allow(struct boot *boot, uint64_t digest)
{
	boot->digests = lengthen(boot->digests, boot->digest_count, sizeof(digest));
	boot->digests[boot->digest_count++] = digest;
}

void boot_acknowledge(struct boot *boot, uint64_t digest)
{
	bool ends_a_write = !boot->sample_seen;

	boot_allow(boot, digest);
	boot->acknowledged = boot->digest_count - 1;
	for (size_t i = boot->point_count; i && boot->points[i - 1].newest == NOT_YET; i--) {
		boot->points[i - 1].newest = boot->acknowledged;
		/* The end of the last write is the same state, of which more is now asked. */
		if (ends_a_write)
			free(boot->points[--boot->point_count].bookmark.pending);
		ends_a_write = false;
	}
	if (boot->brief.crashes)
		add_point(boot, boot->acknowledged);
	start_a_sample(boot);
}

bool boot_found(struct boot *boot, uint64_t digest)
{
	struct counts *counts = boot->trial->counts;
	uint64_t oldest = boot->digests[0], newest = boot->digests[boot->digest_count - 1];
	bool allowed = false;

	for (size_t i = 0; i < boot->digest_count; i++)
		allowed |= boot->digests[i] == digest;
	if (!allowed)
		boot_fail(boot, "the contents are %s",
			  oldest == newest ? "not those that were acknowledged"
					   : "neither those acknowledged nor those in flight");
	counts->found_old += oldest != newest && digest == oldest;
	counts->found_new += oldest != newest && digest == newest;
	counts->repairs += boot->repaired;
	boot->found = true;
	boot_acknowledge(boot, digest);
	return boot_is_well(boot);
}

bool boot_grow(struct boot *boot)
{
	uint64_t before = pmraid_size(boot->brief.vol);

	if (pmraid_grow(boot->brief.vol, NULL) || pmraid_wait(boot->brief.vol, -1))
		boot_fail(boot, "the grow failed: %s", pmraid_errormsg());
	else if (pmraid_size(boot->brief.vol) <= before)
		boot_fail(boot, "the volume has not grown");
	return boot_is_well(boot);
}

/* As for run_begin(). */
struct outage {
	const bool *kept;
	uint64_t powered;
};

static void begin(struct boot *boot, struct outage outage)
{
	char *name = boot->brief.members;

	_Static_assert(sizeof(boot->brief.members) / 2 >= DEVICES, "a name is one digit");
	for (unsigned device = 0; device < boot->trial->kind->layout.members; device++) {
		if (boot->absent & bit(device))
			continue;
		if (name != boot->brief.members)
			*name++ = ',';
		name = stpcpy(name, device_name(device, false));
	}
	boot->brief.script = boot->trial->script;
	boot->brief.degraded = boot->absent;
	boot->brief.may_be_full = boot->trial->fills;
	boot->brief.rng = rng_stream(rng_next(&boot->trial->rng));
	boot->brief.step = "the open";
	run_begin(&boot->run, outage.kept, outage.powered);
	boot->run.on_point = on_point;
	boot->run.arg = boot;
	this_boot = boot;
}

static void end(struct boot *boot);

static void recover(const struct boot *parent, const struct point *point, struct outage outage,
		    uint64_t loss)
{
	struct trial *trial = parent->trial;
	struct boot boot = { .trial = trial,
			     .depth = parent->depth + 1,
			     .absent = parent->absent | loss,
			     .crashed_in = point->step };

	for (size_t i = point->oldest; i <= min64(point->newest, parent->digest_count - 1); i++)
		boot_allow(&boot, parent->digests[i]);
	boot.brief.goes_on = boot.brief.crashes =
		!parent->depth && !rng_below(&trial->rng, trial->deepen);
	trial->counts->states++;
	trial->counts->kills += outage.powered != 0;
	trial->counts->losses += loss != 0;
	trial->counts->second_crashes += parent->depth;
	trial->counts->crashed_repairs += point->in_repair;
	begin(&boot, outage);
	boot.run.listing = boot.brief.crashes;
	trial->recover(&boot);
	if (!boot.found)
		boot_fail(&boot, "the recovery found nothing");
	end(&boot);
}

/* Tries no loss and every tolerated one; or one of those, and more often a loss than none. */
static void crash(const struct boot *boot, const struct point *point, struct outage outage)
{
	struct trial *trial = boot->trial;
	const struct layout_case *layout = &trial->kind->layout;
	uint64_t losses[1 << DEVICES];
	size_t count = 0;

	for (uint64_t loss = 0; loss <= low_bits(layout->members); loss++)
		if (!(loss & boot->absent) && layout_tolerates(layout, boot->absent | loss))
			losses[count++] = loss;
	if (!trial->thorough || boot->depth) {
		bool whole = count < 2 || !rng_below(&trial->rng, 3);

		recover(boot, point, outage,
			whole ? 0 : losses[1 + rng_below(&trial->rng, count - 1)]);
		return;
	}
	for (size_t i = 0; i < count && boot_is_well(boot); i++)
		recover(boot, point, outage, losses[i]);
}

static void crash_at(struct boot *boot, const struct point *point)
{
	struct trial *trial = boot->trial;
	bool several = trial->thorough && !boot->depth && point->bookmark.count;

	run_rewind(&point->bookmark);
	for (unsigned i = 0; i < (several ? IMAGES_THOROUGH : 1) && boot_is_well(boot); i++) {
		/* What was acknowledged must do without any store that is not yet durable. */
		uint64_t kind = point->oldest == point->newest && !i
					? IMAGE_NONE
					: rng_below(&trial->rng, 5 * (uint64_t)IMAGE_RANDOM);
		bool *kept = image_choose(&boot->run, &trial->rng, kind);
		bool killed = trial->only_kills ? !boot->depth
						: kind != IMAGE_NONE && !rng_below(&trial->rng, 5);

		crash(boot, point,
		      killed ? (struct outage){ NULL, low_bits(DEVICES) }
			     : (struct outage){ kept, 0 });
		free(kept);
	}
}

/* Crashes the boot at its points, from the last to the first, and undoes it. */
static void end(struct boot *boot)
{
	struct trial *trial = boot->trial;

	if (boot->brief.vol)
		boot_fail(boot, "the engine left the volume open");
	while (boot->point_count) {
		struct point *point = &boot->points[--boot->point_count];
		/* Of a recovery, the engine's own repair is what no story has. */
		unsigned thinning = !boot->depth || point->in_repair ? 1 : 3;

		if (boot_is_well(boot) && !rng_below(&trial->rng, thinning))
			crash_at(boot, point);
		free(point->bookmark.pending);
	}
	free(boot->points);
	free(boot->digests);
	run_undo(&boot->run);
}

static bool create(struct boot *boot)
{
	const struct trial *trial = boot->trial;
	const struct layout_case *layout = &trial->kind->layout;
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_NO_THREAD |
			 (trial->kind->checksums ? PMRAID_CREATE_CHECKSUMS : 0),
		.level = layout->level,
		.chunk_bytes = layout->chunk_bytes,
		.member_bytes = DEVICE_BYTES,
		.page_bytes = layout->page_bytes
	};
	const char *names[DEVICES];
	struct pmraid *vol;

	for (unsigned device = 0; device < layout->members; device++)
		names[device] = device_name(device, false);
	members_reset(0, METADATA_BYTES + trial->data_bytes, 2 * trial->number + 1);
	if (pmraid_create(&vol, names, layout->members, &opts) || pmraid_close(vol))
		boot_fail(boot, "no volume: %s", pmraid_errormsg());
	members_resize(METADATA_BYTES + trial->data_bytes + HUGE_PAGE_BYTES);
	return boot_is_well(boot);
}

bool trial_run(struct trial *trial)
{
	struct boot boot = { .trial = trial, .absent = trial->away, .crashed_in = "" };

	trial->rng = rng_stream(2 * trial->number);
	trial->counts->trials++;
	recorder_reset(trial->medium, 0, (struct omission){ 0 });
	begin(&boot, (struct outage){ NULL, 0 });
	boot.found = true;
	if (create(&boot))
		trial->story(&boot);
	end(&boot);
	this_boot = NULL;
	return !trial->broken[0];
}

/* NOLINTEND(misc-no-recursion) */
