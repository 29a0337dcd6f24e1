/* SPDX-License-Identifier: BSD-3-Clause */
#include "loss.h"

#include <inttypes.h>
#include <stdio.h>

#include "message.h"
#include "report.h"
#include "size.h"

#define REMEDY                                                                                     \
	"write the ranges that 'pmraid detail' lists again, as from a backup; 'pmraid read "       \
	"--skip-lost' copies out all that survives"

struct loss_text loss_sentence(uint64_t lost_bytes)
{
	struct loss_text out;

	snprintf(out.text, sizeof(out.text),
		 "%s of data is lost, and no member has a copy; " REMEDY,
		 size_exact(lost_bytes).text);
	return out;
}

void loss_print(const struct description *volume)
{
	for (unsigned i = 0; i < volume->lost_count; i++)
		report_field("Lost", "%s at offset %" PRIu64, size_exact(volume->lost[i].len).text,
			     volume->lost[i].offset);
}

void loss_complain(const struct description *volume)
{
	if (volume->info.lost_bytes)
		complain("%s", loss_sentence(volume->info.lost_bytes).text);
}

void loss_add_total(struct json_object *object, uint64_t lost_bytes)
{
	report_add_number(object, "lost_bytes", lost_bytes);
	report_add_string(object, "remedy", lost_bytes ? REMEDY : NULL);
}

void loss_add(struct json_object *object, const struct description *volume)
{
	struct json_object *ranges = report_array();

	for (unsigned i = 0; i < volume->lost_count; i++) {
		struct json_object *range = report_object();

		report_add_number(range, "offset", volume->lost[i].offset);
		report_add_number(range, "len", volume->lost[i].len);
		report_append(ranges, range);
	}
	loss_add_total(object, volume->info.lost_bytes);
	report_add(object, "lost", ranges);
}
