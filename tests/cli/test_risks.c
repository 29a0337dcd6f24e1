/* SPDX-License-Identifier: BSD-3-Clause */
/* Warnings that need hardware, on the kinds of member that pretend.c makes of files. */
#include <stdio.h>

#include "application.h"

#define TOOL "pmraid-pretend "
#define MIRROR TOOL "create --level 1 --size 32M "
#define VOLATILE ": volatile memory, which loses its data"
#define UNARMED ": its module is not armed\n"

static void a_member_that_is_less_than_the_others_draws_a_warning(void **state)
{
	(void)state;
	fill_volume("1", "dax0 dax1");
	run(0, TOOL "replace --slot 1 --with v/dax2 v");
	assert_string_equal(err, "");
	run(0, TOOL "replace --slot 1 --with v/memmap v");
	assert_has(err, "warning: slot 1: a memmap= region");
	run(0, TOOL "replace --slot 1 --with v/disk v");
	assert_has(err, "warning: slot 1: not on a DAX mount");
	run(0, TOOL "replace --slot 1 --with v/ram --json v");
	assert_int_equal(count_of(err, "warning: slot 1" VOLATILE), 1);
	run(0, "pmraid fail --slot 1 v && " TOOL "re-add v");
	assert_has(err, "warning: slot 1" VOLATILE);
	run(0, TOOL "spare --add v/spare v");
	assert_has(err, "/v/spare" VOLATILE);
	run(0, TOOL "detail v");
	assert_has(err, "/v/spare" VOLATILE);
	/* The last durable member goes, and after that there is nothing left to lose. */
	run(0, TOOL "replace --slot 0 --with v/ram2 v");
	assert_has(err, "warning: slot 0" VOLATILE);
	run(0, TOOL "replace --slot 0 --with v/ram3 v");
	assert_string_equal(err, "");
}

static void a_caveat_is_shown_and_warned_of(void **state)
{
	(void)state;
	run(0, MIRROR "v/unarmed0 v/dax v/unarmed1");
	assert_int_equal(count_of(err, "warning: slots 0, 2" UNARMED), 1);
	run(0, TOOL "replace --slot 0 --with v/unarmed2 v");
	assert_has(err, "warning: slot 0" UNARMED);
	run(0, TOOL "spare --add v/unarmed3 v");
	assert_has(err, "/v/unarmed3" UNARMED);
	run(0, TOOL "detail v");
	assert_has(out, "Caveat       slots 0, 2" UNARMED);
	assert_has(out, "/v/unarmed3" UNARMED);
	run(0, TOOL "detail --json v");
	assert_has(json_text("/members/0/caveat"), "not armed");
	assert_null(json_at("/members/1/caveat"));
	assert_has(json_text("/spares/0/caveat"), "not armed");
}

static void a_name_that_is_taken_draws_a_warning(void **state)
{
	char uuid[64];

	(void)state;
	run(0, "mkdir pmem && " MIRROR "--json --name db pmem/dax0 pmem/dax1");
	assert_string_equal(err, "");
	snprintf(uuid, sizeof(uuid), "%s", json_text("/uuid"));
	run(0, MIRROR "--dry-run --name db2 pmem/dax2 pmem/dax3");
	assert_string_equal(err, "");
	run(0, TOOL "create --level 1 --dry-run --force --name db pmem/dax1 pmem/dax0");
	assert_string_equal(err, "");
	/* What is left of a volume that is only partly overwritten keeps the name. */
	run(0, MIRROR "--dry-run --force --name db pmem/dax0 pmem/dax2");
	assert_has(err, "/pmem/dax1, is named db too");
	run(0, MIRROR "--name db pmem/dax2 pmem/dax3");
	assert_has(err, uuid);
	assert_int_equal(count_of(err, "\n"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OFFLINE_AND_LIVE(a_member_that_is_less_than_the_others_draws_a_warning),
		CLI_TEST(a_caveat_is_shown_and_warned_of),
		CLI_TEST(a_name_that_is_taken_draws_a_warning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
