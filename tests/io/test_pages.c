/* SPDX-License-Identifier: BSD-3-Clause */
/* Poison where a page is larger than a block. The size of a page is pretended. */
#include "fake_files.h"
#include "member/media.h"

#undef for_each_bit /* the tests have their own macro of this name */
#include "injury.h"

#define INSIDE_HUGE_PAGE 0x105000

static struct member *members[PMRAID_MAX_MEMBERS];

/* A volume asks for the health of each member as it gives it a slot. */
static void note_member(struct member *member, struct member_health *health)
{
	(void)health;
	members[member->slot] = member;
}

static struct member *start_on_huge_pages(struct fixture *fix)
{
	fix->shape = (struct shape)UNSTRIPED(1, 2);
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	members[0]->align = HUGE_PAGE_BYTES;
	return members[0];
}

static void a_fault_at_the_head_of_a_huge_page_finds_the_block_inside(void **state)
{
	struct fixture *fix = *state;
	struct member *member = start_on_huge_pages(fix);
	uint64_t bad = member->data_offset + INSIDE_HUGE_PAGE;

	poison_file(fix->members[0], bad);
	member_note_fault(&(struct fault){ member, member->data_offset, BLOCK_BYTES });
	assert_int_equal(damage_next(&member->damage, 0), bad);
	assert_int_equal(damage_bad_bytes(&member->damage), BLOCK_BYTES);
	assert_whole(fix);
}

static void a_fault_in_a_huge_page_of_metadata_clears_only_the_bad_block(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;
	struct member *member = start_on_huge_pages(fix);

	poison_file(fix->members[0], INSIDE_HUGE_PAGE);
	member_note_fault(&(struct fault){ member, 0, HUGE_PAGE_BYTES });
	assert_int_equal(poisoned_pages(), 0);
	assert_ok(pmraid_examine(fix->members[0], &found));
	assert_int_equal(found.valid_copies, 2);
	assert_whole(fix);
}

int main(void)
{
	const struct CMUnitTest huge[] = {
		FIXTURE_TEST(a_fault_at_the_head_of_a_huge_page_finds_the_block_inside),
		FIXTURE_TEST(a_fault_in_a_huge_page_of_metadata_clears_only_the_bad_block),
	};

	fake_file_ops.read_health = note_member;
	sigbus_setup();
	return cmocka_run_group_tests(huge, NULL, NULL) != 0;
}
