/* SPDX-License-Identifier: BSD-3-Clause */
#include "history.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "message.h"
#include "report.h"
#include "size.h"

static void append(struct history_text *out, const char *amount, const char *what)
{
	size_t len = strlen(out->text);

	snprintf(out->text + len, sizeof(out->text) - len, "%s%s %s", len ? ", " : "", amount,
		 what);
}

struct history_text history_scrub(const struct pmraid_info *info)
{
	struct history_text out = { "" };

	if (!info->scrubbed)
		return out;
	if (!format_time(out.text, sizeof(out.text), info->scrubbed))
		snprintf(out.text, sizeof(out.text), "at an unknown time");
	if (!info->scrub_mismatched_bytes)
		append(&out, "nothing", "mismatched");
	else
		append(&out, size_short(info->scrub_mismatched_bytes).text,
		       info->unrepaired_bytes ? "mismatched" : "mismatched and repaired");
	return out;
}

struct history_text history_errors(const struct pmraid_member_info *member)
{
	struct history_text out = { "" };

	if (member->checksum_errors)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 " checksum error%s",
			 member->checksum_errors, member->checksum_errors == 1 ? "" : "s");
	if (member->poison_repaired_bytes)
		append(&out, size_short(member->poison_repaired_bytes).text, "of poison repaired");
	if (member->wrong_bytes)
		append(&out, size_short(member->wrong_bytes).text, "proved wrong");
	return out;
}

void history_print(const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;

	if (!volume->planned)
		report_field("Last scrub", "%s",
			     info->scrubbed ? history_scrub(info).text : "never");
	if (info->unrepaired_bytes)
		report_field("Unrepaired", "%s", size_exact(info->unrepaired_bytes).text);
	for (unsigned i = 0; i < info->member_count; i++) {
		struct history_text errors = history_errors(&volume->members[i]);

		if (errors.text[0])
			report_field("Errors", "slot %u: %s", i, errors.text);
	}
}

void history_add_scrub(struct json_object *object, const struct pmraid_info *info)
{
	char when[64];

	report_add_string(object, "scrubbed", format_time(when, sizeof(when), info->scrubbed));
	report_add_known(object, "scrub_mismatched_bytes", info->scrub_mismatched_bytes,
			 info->scrubbed != 0);
	report_add_number(object, "unrepaired_bytes", info->unrepaired_bytes);
}

void history_add_errors(struct json_object *object, const struct description *volume,
			const struct pmraid_member_info *member)
{
	bool placed = member->slot != PMRAID_NO_SLOT;

	report_add_known(object, "checksum_errors", member->checksum_errors,
			 placed && volume->info.checksum_bytes);
	report_add_bool(object, "unreliable", member->unreliable);
	report_add_known(object, "poison_repaired_bytes", member->poison_repaired_bytes, placed);
	report_add_known(object, "wrong_bytes", member->wrong_bytes, placed);
}

void history_warn_of_mismatch(const struct description *volume, const char *consequence)
{
	if (volume->info.unrepaired_bytes && !volume->info.checksum_bytes)
		complain(
			"warning: a scrub has left %s mismatched, so %s; 'pmraid scrub' says where",
			size_short(volume->info.unrepaired_bytes).text, consequence);
}
