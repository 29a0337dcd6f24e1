/* SPDX-License-Identifier: BSD-3-Clause */
#include "checksums.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "text.h"

#define NEEDS_NO_QUOTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%"
#define MOST_TYPED_BYTES 1024

static void print_for_shell(FILE *out, const char *word)
{
	if (word[0] == '-')
		fputs("./", out);
	if (word[0] && !word[strspn(word, NEEDS_NO_QUOTES)]) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\'", out);
		fputc(*word, out);
	}
	fputc('\'', out);
}

/* The end of a command that opens the volume, to free. What a message would alter is "VOLUME". */
static char *arguments_for(const struct description *volume, const char *const operands[],
			   size_t count)
{
	char *text;
	size_t len;
	FILE *out = must_have(open_memstream(&text, &len));

	if (description_slots_in(volume, PMRAID_MEMBER_MISSING) ||
	    description_slots_in(volume, PMRAID_MEMBER_STALE))
		fputs("--degraded ", out);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? " " : "", out);
		print_for_shell(out, operands[i]);
	}
	must_have(fclose(out) ? NULL : text);
	if (len <= MOST_TYPED_BYTES && text_is_plain(text, len) && !strpbrk(text, "\t\r\n"))
		return text;
	free(text);
	return must_have(strdup("VOLUME"));
}

void checksums_warn_of_unreliable(const struct description *volume, const char *const operands[],
				  size_t count)
{
	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];
		char *arguments;

		if (!member->unreliable || member->state != PMRAID_MEMBER_ACTIVE ||
		    member->rebuilding_path[0])
			continue;
		arguments = arguments_for(volume, operands, count);
		complain(
			"warning: slot %u (%s) keeps failing its checksums; unless stray stores in "
			"the application are the cause, replace it: pmraid replace --slot %u "
			"--with "
			"NEW_MEMBER %s",
			i, member->path, i, arguments);
		free(arguments);
	}
}

void checksums_warn_of_errors(const struct description *before, const struct description *now,
			      const char *const operands[], size_t count)
{
	bool any = false;
	char *arguments;

	for (unsigned i = 0; i < now->info.member_count; i++) {
		const struct pmraid_member_info *member = &now->members[i];
		uint64_t errors = description_new_checksum_errors(before, member);

		if (errors)
			complain("warning: slot %u (%s) failed its checksum in %" PRIu64
				 " %s%s; no wrong bytes were used",
				 i, member->path, errors,
				 now->info.page_bytes ? "fragment" : "block",
				 errors == 1 ? "" : "s");
		any |= errors != 0;
	}
	if (!any || now->info.state == PMRAID_STATE_FAILED)
		return;
	arguments = arguments_for(now, operands, count);
	/* A repair would give up bytes that an absent member may still hold. */
	if (description_inactive_slots(now))
		complain("bring back the absent members if you can; then, to check every block and "
			 "repair what has a good copy: pmraid scrub --repair %s",
			 arguments);
	else
		complain("to check every block, and repair what has a good copy: pmraid scrub "
			 "--repair %s",
			 arguments);
	free(arguments);
	checksums_warn_of_unreliable(now, operands, count);
}
