/* SPDX-License-Identifier: BSD-3-Clause */
#include "margin.h"

#include <stdio.h>
#include <sys/param.h>

#include "message.h"
#include "operand.h"
#include "report.h"
#include "size.h"

struct margin {
	uint64_t replacement_bytes; /* the smallest member that fits any slot */
	uint64_t least_bytes;	    /* that is unused at the end of a member */
};

static struct margin margin_of(const struct description *volume)
{
	struct margin margin = { 0, UINT64_MAX };

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];
		uint64_t used = member->data_offset + member->data_bytes;

		margin.replacement_bytes = MAX(margin.replacement_bytes, used);
		if (member->size_bytes)
			margin.least_bytes = MIN(margin.least_bytes, member->size_bytes - used);
	}
	return margin;
}

void margin_print(const struct description *volume, uint64_t limit_bytes)
{
	struct margin margin = margin_of(volume);

	if (!limit_bytes && !description_inactive_slots(volume))
		return;
	printf("\nA replacement needs %s.\n", size_exact(margin.replacement_bytes).text);
	if (limit_bytes && margin.least_bytes)
		printf("That leaves a margin of at least %s on each member.\n",
		       size_short(margin.least_bytes).text);
}

void margin_add(struct json_object *object, const struct description *volume, uint64_t limit_bytes)
{
	struct margin margin = margin_of(volume);

	report_add_known(object, "limit_bytes", limit_bytes, limit_bytes != 0);
	report_add_number(object, "replacement_bytes", margin.replacement_bytes);
	report_add_number(object, "margin_bytes", margin.least_bytes);
}

void margin_warn(const struct description *volume, uint64_t limit_bytes)
{
	uint64_t slots = 0;

	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (volume->members[i].size_bytes && volume->members[i].size_bytes <= limit_bytes)
			slots |= UINT64_C(1) << i;
	if (slots)
		complain("warning: %s: no larger than the --limit of %s, so it leaves no margin "
			 "there; for one, give a smaller limit",
			 slots_text(slots).text, size_short(limit_bytes).text);
}

void margin_warn_of_unused_size(const struct description *volume, const bool is_new[],
				uint64_t bytes)
{
	uint64_t differing = 0;
	bool any_new = false;

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];

		any_new |= is_new[i];
		if (!is_new[i] && member->path[0] && !is_uri(member->path) &&
		    member->size_bytes != bytes)
			differing |= UINT64_C(1) << i;
	}
	if (bytes && !any_new)
		complain("warning: every member exists and keeps its size, so --size is ignored; "
			 "--limit uses only a part of each");
	else if (bytes && differing)
		complain("warning: %s: a member that exists keeps its size, so --size is ignored "
			 "there",
			 slots_text(differing).text);
}
