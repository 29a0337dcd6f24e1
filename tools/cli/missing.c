/* SPDX-License-Identifier: BSD-3-Clause */
#include "missing.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "newfile.h"
#include "report.h"
#include "suggest.h"

#define KEYWORD "missing"

bool missing_is_keyword(const char *word)
{
	return !strcmp(word, KEYWORD);
}

bool missing_check_spelling(const char *word)
{
	struct suggestion nearest = { .typed = word };

	suggest_consider(&nearest, KEYWORD);
	if (!nearest.best || nearest.distance > 1 || !newfile_is_bare(word))
		return true;
	complain("'%s' would become a member file; write " KEYWORD
		 " for an empty slot, or ./%s for a file",
		 word, word);
	return false;
}

void missing_print(const struct description *volume)
{
	uint64_t empty = description_inactive_slots(volume);

	if (empty)
		puts("\nAn empty slot shows as failed until it is filled:");
	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (empty & UINT64_C(1) << i)
			printf("  pmraid replace --slot %u --with MEMBER VOLUME\n", i);
}

void missing_warn(const struct description *volume)
{
	uint64_t empty = description_inactive_slots(volume);

	if (!empty)
		return;
	complain("warning: %s: empty, so the volume is degraded%s", slots_text(empty).text,
		 volume->info.tolerates_now ? "" : ", and one failure may lose its data");
	if (!access(KEYWORD, F_OK))
		complain("warning: the file '" KEYWORD
			 "' is left alone; to make it a member, write ./" KEYWORD);
}

void missing_add(struct json_object *object, const struct description *volume)
{
	report_add_slots(object, "empty_slots", description_inactive_slots(volume));
}
