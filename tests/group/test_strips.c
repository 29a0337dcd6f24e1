/* SPDX-License-Identifier: BSD-3-Clause */
/* Page strips: where their bytes lie, what a page costs, and what is refused. */
#include <errno.h>
#include <string.h>

#include "model.h"
#include "rows.h"

#define FRESH PMRAID_WRITE_FRESH
#define ATOMIC PMRAID_WRITE_ATOMIC
#define EACH PMRAID_WRITE_ATOMIC_EACH
#define LEAST_PAGE_BYTES 512
#define MOST_PAGE_BYTES (64 * KIB)
#define HEADER_BYTES 64 /* of a record in the write log */

#define SHAPE(name, count, chunk, page)                                                            \
	{ .level = PMRAID_LEVEL_##name,                                                            \
	  .members = (count),                                                                      \
	  .chunk_bytes = (chunk),                                                                  \
	  .page_bytes = (page),                                                                    \
	  .quick = (count) == 4 }

static const struct shape shapes[] = {
	SHAPE(4, 3, 32 * KIB, 64 * KIB), /* one page to a row */
	SHAPE(5, 4, 16 * KIB, 4 * KIB),	 /* the last fragment is short, and a row has a tail */
	SHAPE(5, 5, 0, 4 * KIB),	 /* no padding */
	SHAPE(6, 7, 4 * KIB, 512),	 /* one member of each row has only padding */
};

static void assert_geometry(struct pmraid *vol, const struct shape *shape)
{
	struct pmraid_info info = volume_info(vol);
	struct striping striping = zone_striping(vol, 0);

	assert_int_equal(info.page_bytes, shape->page_bytes);
	assert_true(!shape->chunk_bytes || info.chunk_bytes == shape->chunk_bytes);
	assert_int_equal(zone_info(vol, 0).fragment_bytes, striping.fragment_bytes);
	assert_int_equal(zone_info(vol, 0).row_bytes, striping.row_bytes);
	assert_int_equal(info.size_bytes,
			 member_info(vol, 0).data_bytes / info.chunk_bytes * striping.row_bytes);
}

/* Writes of each kind, beside rubbish in the padding, at both ends of the volume. */
static void write_and_check_rows(struct fixture *fix, uint64_t len, unsigned operations)
{
	assert_geometry(fix->vol, &fix->shape);
	model_write(fix, len, 0, FRESH);
	model_write(fix, len, fix->size - len, 0);
	rows_spoil_padding(fix, 0, len, 0);
	model_run(fix, operations);
	rows_check(fix, 0, len, 0);
	rows_check(fix, 0, len, fix->size - len);
}

static void members_hold_the_strips_and_their_parity(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;

	fixture_create(fix);
	write_and_check_rows(fix, (fix->shape.members + 1) * zone_info(fix->vol, 0).row_bytes,
			     test_rounds(200));
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_geometry(fix->vol, &fix->shape);
	assert_ok(pmraid_examine(fix->members[1], &found));
	assert_int_equal(found.page_bytes, fix->shape.page_bytes);
}

static void check_extent(struct fixture *fix, const struct striping *striping, uint64_t offset)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct striped_byte byte = striping_find(striping, offset);

	assert_ok(pmraid_locate(fix->vol, offset, &extent));
	assert_int_equal(extent.offset, offset);
	assert_int_equal(extent.len, byte.run);
	assert_int_equal(extent.slot, byte.slot);
	assert_int_equal(extent.node,
			 fix->away & SLOT(byte.slot) ? -1 : member_info(fix->vol, byte.slot).node);
}

static void locate_names_the_fragment(void **state)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct fixture *fix = *state;
	struct striping striping;

	fixture_create(fix);
	striping = zone_striping(fix->vol, 0);
	for (unsigned degraded = 0; degraded < 2; degraded++) {
		check_extent(fix, &striping, 0);
		check_extent(fix, &striping, fix->size - 1);
		for (unsigned i = 0; i < test_rounds(500); i++)
			check_extent(fix, &striping, rng_below(&fix->rng, fix->size));
		assert_refused(pmraid_locate(fix->vol, fix->size, &extent), ERANGE);
		fixture_take_away(fix, 0);
	}
}

static struct shape shape_of(unsigned members, uint64_t page_bytes, unsigned turn)
{
	static const enum pmraid_level levels[] = { PMRAID_LEVEL_5, PMRAID_LEVEL_4,
						    PMRAID_LEVEL_6 };

	return (struct shape){ .level = levels[turn % (members > 3 ? 3 : 2)],
			       .members = members,
			       .page_bytes = page_bytes };
}

static void every_page_size_and_member_count_has_its_geometry(void **state)
{
	struct fixture *fix = *state;
	unsigned turn = 0;

	for (unsigned members = 3; members <= PMRAID_MAX_MEMBERS; members++) {
		for (uint64_t page = LEAST_PAGE_BYTES; page <= MOST_PAGE_BYTES; page *= 2) {
			fix->shape = shape_of(members, page, turn++);
			assert_ok(fixture_try_create(fix, PMRAID_CREATE_DRY_RUN));
			assert_geometry(fix->vol, &fix->shape);
		}
	}
}

static void use_whole_and_degraded(struct fixture *fix, struct shape shape)
{
	fix->shape = shape;
	fixture_create(fix);
	write_and_check_rows(fix, 256 * KIB, 40);
	/* These slots have the first fragments of row 0, whatever the level. */
	fixture_take_away(fix, shape.level == PMRAID_LEVEL_6 ? 1 : 0);
	if (shape.level == PMRAID_LEVEL_6)
		fixture_take_away(fix, 2);
	model_run(fix, 20);
	model_check_windows(fix);
}

/* A wide volume is slow to make, so the usual run gives each page size one count, by the seed. */
static void every_page_size_and_member_count_holds_its_data(void **state)
{
	static const unsigned counts[] = { 3, 4, 6, 8, 10, 13, 19, 64 };
	struct fixture *fix = *state;
	unsigned turn = (unsigned)rng_below(&fix->rng, 3 * COUNT_OF(counts));

	for (uint64_t page = LEAST_PAGE_BYTES; page <= MOST_PAGE_BYTES; page *= 2, turn++) {
		use_whole_and_degraded(fix, shape_of(counts[turn % COUNT_OF(counts)], page, turn));
		for (unsigned members = 3; test_is_long() && members <= PMRAID_MAX_MEMBERS;
		     members += members < 12 ? 1 : 13)
			use_whole_and_degraded(fix, shape_of(members, page, turn + members));
	}
}

/* Writes @count pages, @stride apart, twice. Return: what the second time cost. */
static struct pmraid_costs cost_of(struct fixture *fix, size_t count, uint64_t offset,
				   uint64_t stride, unsigned flags)
{
	struct pmraid_costs before = { .sz = sizeof(before) }, after = before;
	size_t page = fix->shape.page_bytes;
	struct pmraid_iov iov[8];

	for (size_t i = 0; i < count; i++, offset += stride) {
		rng_fill(&fix->rng, fix->model + offset, page);
		iov[i] = (struct pmraid_iov){ offset, fix->model + offset, page };
	}
	for (unsigned pass = 0; pass < 2; pass++) {
		assert_ok(pmraid_get_thread_costs(&before));
		assert_ok(count > 1 ? pmraid_writev(fix->vol, iov, count, flags)
				    : pmraid_write(fix->vol, iov->buf, page, iov->offset, flags));
		assert_ok(pmraid_get_thread_costs(&after));
	}
	for (size_t i = 0; i < count; i++)
		model_check(fix, page, iov[i].offset);
	after.fences -= before.fences;
	after.stored_bytes -= before.stored_bytes;
	return after;
}

static void assert_same_cost(struct pmraid_costs got, struct pmraid_costs expected)
{
	assert_int_equal(got.fences, expected.fences);
	assert_int_equal(got.stored_bytes, expected.stored_bytes);
}

static void assert_atomic_pages_are_free(struct fixture *fix)
{
	uint64_t page = fix->shape.page_bytes;
	uint64_t row = zone_info(fix->vol, 0).row_bytes;
	struct pmraid_costs one = cost_of(fix, 1, page, 0, 0);

	assert_int_equal(one.fences, 2);
	assert_same_cost(cost_of(fix, 1, page, 0, ATOMIC), one);
	assert_same_cost(cost_of(fix, 1, page, 0, ATOMIC | FRESH), one);
	assert_same_cost(cost_of(fix, 1, page, 0, EACH), one);
	for (uint64_t stride = page; stride <= page + row; stride += row) {
		struct pmraid_costs many = cost_of(fix, 8, 0, stride, 0);

		assert_same_cost(cost_of(fix, 8, 0, stride, EACH), many);
		assert_same_cost(cost_of(fix, 8, 0, stride, EACH | FRESH), many);
	}
}

static void an_atomic_page_takes_no_lane(void **state)
{
	struct fixture *fix = *state;
	uint64_t page = fix->shape.page_bytes;

	fixture_create(fix);
	assert_atomic_pages_are_free(fix);
	/* A lane has two fences of its own. */
	assert_true(cost_of(fix, 1, page / 2, 0, ATOMIC).fences >= 4);
	assert_true(cost_of(fix, 2, 0, 2 * page, ATOMIC).fences >= 4);
	fixture_take_away(fix, 0);
	assert_atomic_pages_are_free(fix);
}

static void a_page_is_stored_twice_and_a_fresh_one_once(void **state)
{
	struct fixture *fix = *state;
	uint64_t strip, headers = (uint64_t)fix->shape.members * HEADER_BYTES;

	fixture_create(fix);
	strip = fix->shape.members * zone_info(fix->vol, 0).fragment_bytes;
	assert_in_range(cost_of(fix, 1, 0, 0, 0).stored_bytes, 2 * strip, 2 * strip + headers);
	assert_in_range(cost_of(fix, 1, 0, 0, FRESH).stored_bytes, strip, strip + headers);
}

static uint64_t total(struct pmraid_traffic traffic)
{
	return traffic.local_bytes + traffic.remote_bytes;
}

static void counters_have_the_bytes_of_each_member(void **state)
{
	uint64_t reads[PMRAID_MAX_MEMBERS] = { 0 };
	struct fixture *fix = *state;
	uint64_t page = fix->shape.page_bytes;
	struct striping striping;
	uint64_t start, end;

	fixture_create(fix);
	striping = zone_striping(fix->vol, 0);
	model_write(fix, 3 * page, striping.row_bytes - page, 0);
	model_write(fix, page, 0, FRESH);
	model_write(fix, page, 0, ATOMIC);
	/* Within the second fragment of row 0. */
	model_write(fix, 24, striping.fragment_bytes + 8, 0);
	for (unsigned chunk = 0; chunk < striping.members; chunk++)
		assert_int_equal(
			total(member_info(fix->vol, striping_slot(&striping, 0, chunk)).writes),
			5 * striping.fragment_bytes +
				(chunk == 1 || chunk >= striping.data_members ? 24 : 0));

	start = 2 * striping.row_bytes - page - 77;
	end = 3 * striping.row_bytes + page / 2 + 1;
	model_check(fix, end - start, start);
	for (uint64_t offset = start; offset < end; offset++)
		reads[striping_find(&striping, offset).slot]++;
	for (unsigned slot = 0; slot < striping.members; slot++)
		assert_int_equal(total(member_info(fix->vol, slot).reads), reads[slot]);
}

static void assert_create_refused(struct fixture *fix, struct shape shape, const char *words)
{
	fix->shape = shape;
	assert_refused(fixture_try_create(fix, 0), EINVAL);
	assert_message_has(words);
	assert_false(file_exists(fix->members[0]));
}

static void strips_that_cannot_work_are_refused(void **state)
{
	static const uint64_t sizes[] = {
		1, 256, 511, 3 * KIB, 4097, 128 * KIB, (UINT64_C(1) << 32) + 4 * KIB, UINT64_MAX
	};
	static const struct shape levels[] = { SHAPE(0, 4, 0, 4 * KIB),
					       SHAPE(LINEAR, 4, 0, 4 * KIB),
					       SHAPE(1, 4, 0, 4 * KIB), SHAPE(10, 4, 0, 4 * KIB) };
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(levels); i++)
		assert_create_refused(fix, levels[i], "choose level 4, 5 or 6");
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		assert_create_refused(fix, (struct shape)SHAPE(5, 3, 0, sizes[i]),
				      "a power of two from 512 to 64 KiB");
	assert_create_refused(fix, (struct shape)SHAPE(5, 4, 16 * KIB, 64 * KIB), "32 KiB or more");
	assert_create_refused(fix, (struct shape)SHAPE(6, 4, 4 * KIB, 16 * KIB), "8 KiB or more");
}

static void strips_cannot_be_mapped(void **state)
{
	struct fixture *fix = *state;
	void *map;

	fix->shape = (struct shape)SHAPE(4, 3, 0, 4 * KIB);
	fixture_create(fix);
	assert_refused(pmraid_map(fix->vol, &map, 4 * KIB, 0, 0), ENOTSUP);
	assert_message_has("strips");
	assert_refused(pmraid_map(fix->vol, &map, 4 * KIB, 0, PMRAID_MAP_WRITE), ENOTSUP);
}

/* A program from before the option gives a shorter struct, with anything after it. */
static void without_the_option_there_are_no_strips(void **state)
{
	struct pmraid_create_opts opts = { .sz = offsetof(struct pmraid_create_opts, page_bytes),
					   .level = PMRAID_LEVEL_5,
					   .member_bytes = MEMBER_BYTES,
					   .page_bytes = 4 * KIB };
	struct pmraid_examination found = { .sz = sizeof(found), .page_bytes = 1 };
	struct fixture *fix = *state;

	assert_ok(pmraid_create(&fix->vol, fix->members, 3, &opts));
	assert_int_equal(volume_info(fix->vol).page_bytes, 0);
	assert_int_equal(zone_info(fix->vol, 0).fragment_bytes, 0);
	assert_ok(pmraid_examine(fix->members[0], &found));
	assert_int_equal(found.page_bytes, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SLOW_FIXTURE_TEST(every_page_size_and_member_count_has_its_geometry),
		SLOW_FIXTURE_TEST(every_page_size_and_member_count_holds_its_data),
		FIXTURE_TEST(strips_that_cannot_work_are_refused),
		FIXTURE_TEST(strips_cannot_be_mapped),
		FIXTURE_TEST(without_the_option_there_are_no_strips),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	failed += RUN_FOR_SHAPES(members_hold_the_strips_and_their_parity, shapes);
	failed += RUN_FOR_SHAPES(locate_names_the_fragment, shapes);
	failed += RUN_FOR_SHAPES(an_atomic_page_takes_no_lane, shapes);
	failed += RUN_FOR_SHAPES(a_page_is_stored_twice_and_a_fresh_one_once, shapes);
	failed += RUN_FOR_SHAPES(counters_have_the_bytes_of_each_member, shapes);
	return failed != 0;
}
