/* SPDX-License-Identifier: BSD-3-Clause */
#include "rescued.h"

#include <errno.h>
#include <string.h>

#include "tamper.h"

int try_plan(struct fixture *fix, const char *winner, struct pmraid_rescue **plan)
{
	const struct pmraid_rescue_opts opts = { .sz = sizeof(opts), .winner = winner };
	const char *members[PMRAID_MAX_MEMBERS];
	size_t count = 0;

	fixture_close(fix);
	for (unsigned slot = fix->shape.members; slot--;)
		if (!(fix->away & SLOT(slot)))
			members[count++] = fix->members[slot];
	return pmraid_rescue_plan(plan, members, count, &opts);
}

struct pmraid_rescue *must_plan(struct fixture *fix)
{
	struct pmraid_rescue *plan;

	assert_ok(try_plan(fix, NULL, &plan));
	return plan;
}

struct pmraid_rescue_info plan_info(const struct pmraid_rescue *plan)
{
	struct pmraid_rescue_info info = { .sz = sizeof(info) };

	assert_ok(pmraid_rescue_get_info(plan, &info));
	return info;
}

struct pmraid_rescue_member plan_member(const struct pmraid_rescue *plan, const char *path)
{
	struct pmraid_rescue_member member = { .sz = sizeof(member) };

	for (unsigned i = 0; !pmraid_rescue_get_member(plan, i, &member); i++)
		if (!strcmp(strrchr(member.path, '/'), strrchr(path, '/')))
			return member;
	fail_test("the plan does not mention %s", path);
}

bool plan_loses(const struct pmraid_rescue *plan, uint64_t offset)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };

	return !pmraid_rescue_next_lost(plan, offset, &lost) && lost.offset == offset;
}

static void check_between(struct fixture *fix, uint64_t start, uint64_t end)
{
	static char bytes[256 * KIB];

	for (size_t len; start < end; start += len) {
		len = end - start < sizeof(bytes) ? end - start : sizeof(bytes);
		assert_ok(pmraid_read(fix->vol, bytes, len, start));
		model_compare(fix, bytes, len, start);
	}
}

struct pmraid_rescue_info apply_and_check(struct fixture *fix, struct pmraid_rescue *plan)
{
	struct pmraid_rescue_info info = plan_info(plan);
	uint64_t(*ranges)[2] = must_alloc((info.range_count + 1) * sizeof(*ranges));
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	uint64_t at = 0;
	char byte;

	assert_true(info.needed);
	for (unsigned i = 0; i < info.range_count; i++) {
		assert_ok(pmraid_rescue_next_lost(plan, lost.offset + lost.len, &lost));
		ranges[i][0] = lost.offset;
		ranges[i][1] = lost.len;
	}
	assert_refused(pmraid_rescue_next_lost(plan, lost.offset + lost.len, &lost), ENOENT);
	assert_ok(pmraid_rescue_apply(plan));
	pmraid_rescue_free(plan);
	fixture_open(fix, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).lost_bytes, info.lost_bytes);
	for (unsigned i = 0; i < info.range_count; i++) {
		check_between(fix, at, ranges[i][0]);
		at = ranges[i][0] + ranges[i][1];
		assert_refused(pmraid_read(fix->vol, &byte, 1, ranges[i][0]), EIO);
		assert_refused(pmraid_read(fix->vol, &byte, 1, at - 1), EIO);
	}
	check_between(fix, at, fix->size);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).state, info.empty_slots & SLOT(slot)
									    ? PMRAID_MEMBER_FAILED
									    : PMRAID_MEMBER_ACTIVE);
	free(ranges);
	return info;
}

void restore(struct fixture *fix)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };

	while (!pmraid_next_lost(fix->vol, 0, &lost))
		assert_ok(
			pmraid_write(fix->vol, fix->model + lost.offset, lost.len, lost.offset, 0));
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		if (member_info(fix->vol, slot).state != PMRAID_MEMBER_ACTIVE)
			replace_member(fix, slot);
	fix->away = 0;
	assert_whole(fix);
}

void wipe_slots(struct fixture *fix, uint64_t mask)
{
	fixture_close(fix);
	for_each_bit (slot, mask)
		write_zeros(fix->members[slot], MIB, 0);
}

struct path copy_while_closed(struct fixture *fix, unsigned slot)
{
	struct path copy;

	fixture_close(fix);
	copy = fixture_copy_member(fix, slot, "copy");
	fixture_open(fix, 0);
	return copy;
}
