/* SPDX-License-Identifier: BSD-3-Clause */
#include "places.h"

struct place place;
static unsigned descriptors;

static int enter(const char *parent)
{
	place.dir = scratch_make(parent);
	place.file = path_join(place.dir.text, "caf\xc3\xa9 1");
	descriptors = count_descriptors();
	return 0;
}

int enter_tmpfs(void **state)
{
	(void)state;
	return enter("/dev/shm");
}

int enter_disk(void **state)
{
	(void)state;
	return enter("/var/tmp");
}

int leave_place(void **state)
{
	(void)state;
	scratch_remove(place.dir.text);
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(count_mappings(place.dir.text), 0);
	return 0;
}

struct member *must_make(const char *path)
{
	struct member *member = NULL;

	assert_ok(member_make(path, FILE_BYTES, NULL, &member));
	return member;
}

struct member *must_open(const char *path, enum member_access access)
{
	struct member *member = NULL;

	assert_ok(member_open(path, access, NULL, &member));
	return member;
}
