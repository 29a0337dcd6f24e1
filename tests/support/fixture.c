/* SPDX-License-Identifier: BSD-3-Clause */
#include "fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void name_members(struct fixture *fix)
{
	for (unsigned slot = 0; slot < PMRAID_MAX_MEMBERS; slot++) {
		char name[16];

		(void)snprintf(name, sizeof(name), "member%u", slot);
		fix->paths[slot] = path_join(fix->dir.text, name);
		fix->members[slot] = fix->paths[slot].text;
	}
}

int fixture_setup(void **state)
{
	static uint64_t tests_begun;
	const struct shape *shape = *state;
	struct fixture *fix = must_alloc(sizeof(*fix));

	*state = fix;
	if (shape)
		fix->shape = *shape;
	fix->rng = rng_stream(tests_begun++);
	fix->dir = scratch_make(NULL);
	name_members(fix);
	return 0;
}

void fixture_skip(void **state)
{
	(void)state;
	skip();
}

static void drop_model(struct fixture *fix)
{
	if (fix->model)
		munmap(fix->model, fix->size);
	fix->model = NULL;
}

int fixture_teardown(void **state)
{
	struct fixture *fix = *state;
	int result = pmraid_close(fix->vol);

	drop_model(fix);
	scratch_remove(fix->dir.text);
	free(fix);
	return result;
}

int run_for_shapes(const char *name, CMUnitTestFunction test, const struct shape *shapes,
		   size_t count)
{
	static const char *const levels[] = { "none", "0", "linear", "1", "4", "5", "6", "10" };
	struct CMUnitTest *tests = must_alloc(count * sizeof(*tests));
	struct path *names = must_alloc(count * sizeof(*names));
	size_t used = 0;
	int failed;

	for (const struct shape *shape = shapes; shape < shapes + count; shape++) {
		if (test_is_quick() && !shape->quick)
			continue;
		(void)snprintf(names[used].text, sizeof(names[used].text),
			       "%s: level %s, %u%s members, chunk %" PRIu64 "K, page %" PRIu64 "%s",
			       name, levels[shape->level], shape->members,
			       shape->unequal ? " unequal" : "", shape->chunk_bytes / KIB,
			       shape->page_bytes, shape->checksums ? ", checksums" : "");
		tests[used] = (struct CMUnitTest){ names[used].text, test, fixture_setup,
						   fixture_teardown, (void *)shape };
		used++;
	}
	failed = _cmocka_run_group_tests(name, tests, used, NULL, NULL);
	free(names);
	free(tests);
	return failed;
}

void fixture_use_devices(struct fixture *fix)
{
	const char *list = getenv("PMRAID_TEST_DEVICES");

	if (!list || !*list)
		return;
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		size_t len;

		list += strspn(list, " ");
		len = strcspn(list, " ");
		if (!len)
			skip();
		(void)snprintf(fix->paths[slot].text, SCRATCH_PATH_BYTES, "%.*s", (int)len, list);
		list += len;
	}
	fix->on_devices = true;
}

void fixture_use_directory(struct fixture *fix, const char *parent)
{
	struct path dir = scratch_make(parent);

	scratch_remove(fix->dir.text);
	fix->dir = dir;
	name_members(fix);
}

static void prepare_files(struct fixture *fix)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		/*
		 * The smallest member is not the first, and the others are no whole number of
		 * chunks.
		 */
		uint64_t extra = (slot + 2) % 3 * (5 * MIB + 12 * KIB);

		if (!fix->members[slot])
			continue;
		unlink(fix->members[slot]);
		if (fix->shape.unequal)
			file_resize(fix->members[slot], MEMBER_BYTES + extra);
	}
}

int fixture_try_create(struct fixture *fix, uint64_t flags)
{
	struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = flags | (fix->on_devices ? PMRAID_CREATE_FORCE : 0) |
			 (fix->shape.checksums ? PMRAID_CREATE_CHECKSUMS : 0),
		.level = fix->shape.level,
		.chunk_bytes = fix->shape.chunk_bytes,
		.member_bytes = MEMBER_BYTES,
		.page_bytes = fix->shape.page_bytes,
	};
	void *model;
	int result;

	fixture_close(fix);
	drop_model(fix);
	fix->away = 0;
	fix->corrupted = false;
	if (!fix->on_devices)
		prepare_files(fix);
	result = pmraid_create(&fix->vol, fix->members, fix->shape.members, &opts);
	if (result)
		return result;
	fix->size = pmraid_size(fix->vol);
	/* Only the pages that a test touches cost anything. */
	model = mmap(NULL, fix->size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (model == MAP_FAILED)
		fail_test("cannot map a model of %" PRIu64 " bytes", fix->size);
	fix->model = model;
	return 0;
}

void fixture_create(struct fixture *fix)
{
	assert_ok(fixture_try_create(fix, 0));
}

void fixture_create_as(struct fixture *fix, enum pmraid_level level, unsigned members,
		       uint64_t chunk_bytes)
{
	fix->shape =
		(struct shape){ .level = level, .members = members, .chunk_bytes = chunk_bytes };
	fixture_create(fix);
}

int open_members(struct pmraid **vol, const char *const members[], size_t count, uint64_t flags)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = flags };

	return pmraid_open(vol, members, count, &opts);
}

int fixture_try_open(struct fixture *fix, uint64_t flags)
{
	const char *shuffled[PMRAID_MAX_MEMBERS] = { 0 };
	size_t count = 0;

	fixture_close(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		size_t place = rng_below(&fix->rng, count + 1);

		if (fix->away & SLOT(slot))
			continue;
		shuffled[count++] = shuffled[place];
		shuffled[place] = fix->members[slot];
	}
	return open_members(&fix->vol, shuffled, count, flags);
}

void fixture_open(struct fixture *fix, uint64_t flags)
{
	assert_ok(fixture_try_open(fix, flags));
	assert_int_equal(pmraid_size(fix->vol), fix->size);
}

static void assert_no_false_alarm(struct fixture *fix)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		if (member_info(fix->vol, slot).checksum_errors)
			fail_test("slot %u has failed a checksum, though nothing was corrupted",
				  slot);
}

void fixture_close(struct fixture *fix)
{
	struct pmraid *vol = fix->vol;

	if (vol && fix->shape.checksums && !fix->corrupted)
		assert_no_false_alarm(fix);
	fix->vol = NULL;
	assert_ok(pmraid_close(vol));
}

void fixture_take_away(struct fixture *fix, unsigned slot)
{
	fix->away |= SLOT(slot);
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
}

bool shape_survives(const struct shape *shape, uint64_t lost)
{
	unsigned count = (unsigned)__builtin_popcountll(lost);

	switch (shape->level) {
	case PMRAID_LEVEL_1:
		return count < shape->members;
	case PMRAID_LEVEL_4:
	case PMRAID_LEVEL_5:
		return count <= 1;
	case PMRAID_LEVEL_6:
		return count <= 2;
	case PMRAID_LEVEL_10:
		return (lost & (lost >> 1) & UINT64_C(0x5555555555555555)) == 0;
	default:
		return count == 0;
	}
}

struct path fixture_copy_member(struct fixture *fix, unsigned slot, const char *name)
{
	struct path copy = path_join(fix->dir.text, name);

	file_copy(fix->members[slot], copy.text);
	return copy;
}

struct pmraid_info volume_info(struct pmraid *vol)
{
	struct pmraid_info info = { .sz = sizeof(info) };

	assert_ok(pmraid_get_info(vol, &info));
	return info;
}

struct pmraid_zone_info zone_info(struct pmraid *vol, unsigned zone)
{
	struct pmraid_zone_info info = { .sz = sizeof(info) };

	assert_ok(pmraid_zone_get_info(vol, zone, &info));
	return info;
}

struct pmraid_member_info member_info(struct pmraid *vol, unsigned slot)
{
	struct pmraid_member_info info = { .sz = sizeof(info) };

	assert_ok(pmraid_member_get_info(vol, slot, &info));
	return info;
}
