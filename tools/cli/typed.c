/* SPDX-License-Identifier: BSD-3-Clause */
#include "typed.h"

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

char *typed_volume(const struct description *volume, const char *const operands[], size_t count)
{
	char *text;
	size_t len;
	FILE *out = must_have(open_memstream(&text, &len));

	if (volume && (description_slots_in(volume, PMRAID_MEMBER_MISSING) ||
		       description_slots_in(volume, PMRAID_MEMBER_STALE)))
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
