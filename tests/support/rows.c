/* SPDX-License-Identifier: BSD-3-Clause */
#include "rows.h"

#include <inttypes.h>
#include <string.h>

#include "model.h"
#include "sums.h"

#define LINE_BYTES 64

/* A zone, and room for the chunks of one of its rows. */
struct rows {
	struct fixture *fix;
	struct pmraid_zone_info zone;
	struct striping striping;
	uint64_t data_offset;
	uint8_t *bytes;
};

struct striping zone_striping(struct pmraid *vol, unsigned zone)
{
	struct pmraid_info info = volume_info(vol);

	return striping_of(info.level, zone_info(vol, zone).member_count, info.chunk_bytes,
			   info.page_bytes);
}

static const char *path_of(const struct rows *rows, uint64_t row, unsigned chunk)
{
	return rows->fix
		->members[rows->zone.first_slot + striping_slot(&rows->striping, row, chunk)];
}

static void visit_rows(struct fixture *fix, unsigned zone, uint64_t len, uint64_t offset,
		       void (*visit)(const struct rows *rows, uint64_t row))
{
	struct rows rows = { .fix = fix,
			     .zone = zone_info(fix->vol, zone),
			     .striping = zone_striping(fix->vol, zone) };
	size_t each = rows.striping.chunk_bytes;
	uint64_t start = offset - rows.zone.offset;

	rows.data_offset = member_info(fix->vol, rows.zone.first_slot).data_offset;
	rows.bytes = must_alloc(rows.striping.members * each);
	for (uint64_t row = start / rows.striping.row_bytes;
	     row * rows.striping.row_bytes < start + len; row++) {
		for (unsigned chunk = 0; chunk < rows.striping.members; chunk++)
			file_read(path_of(&rows, row, chunk), rows.bytes + chunk * each, each,
				  rows.data_offset + row * each);
		visit(&rows, row);
	}
	free(rows.bytes);
}

static void check_row(const struct rows *rows, uint64_t row)
{
	const struct striping *striping = &rows->striping;
	size_t each = striping->chunk_bytes;
	uint8_t *expected = must_alloc(striping->members * each);

	for (size_t at = 0; at < striping->data_members * each; at += LINE_BYTES) {
		int64_t offset =
			striping_offset(striping, (unsigned)(at / each), row * each + at % each);

		if (offset >= 0)
			model_compare(rows->fix, rows->bytes + at, LINE_BYTES,
				      rows->zone.offset + (uint64_t)offset);
	}
	memcpy(expected, rows->bytes, striping->data_members * each);
	striping_set_parity(striping, expected);
	if (memcmp(expected, rows->bytes, striping->members * each) != 0)
		fail_test("row %" PRIu64 " has the wrong parity", row);
	free(expected);
}

void rows_check(struct fixture *fix, unsigned zone, uint64_t len, uint64_t offset)
{
	visit_rows(fix, zone, len, offset, check_row);
}

static void spoil_row(const struct rows *rows, uint64_t row)
{
	size_t each = rows->striping.chunk_bytes;

	striping_spoil_padding(&rows->striping, rows->bytes, &rows->fix->rng);
	for (unsigned chunk = 0; chunk < rows->striping.members; chunk++)
		file_write(path_of(rows, row, chunk), rows->bytes + chunk * each, each,
			   rows->data_offset + row * each);
	for (unsigned i = 0; rows->fix->shape.checksums && i < rows->striping.members; i++) {
		struct table table = table_of(rows->fix, rows->zone.first_slot + i);

		table_rewrite(&table, each, row * each);
	}
}

void rows_spoil_padding(struct fixture *fix, unsigned zone, uint64_t len, uint64_t offset)
{
	visit_rows(fix, zone, len, offset, spoil_row);
}
