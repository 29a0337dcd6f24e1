/* SPDX-License-Identifier: BSD-3-Clause */
#include "text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "message.h"

size_t text_char_len(const char *text, size_t available)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t len = 0;
	uint32_t code;

	while (bytes[0] & (0x80U >> len))
		len++;
	if (!len)
		return 1;
	if (len == 1 || len > 4 || len > available)
		return 0;
	code = bytes[0] & (0x7fU >> len);
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < least[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return len;
}

bool text_is_control(const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;

	return bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

bool text_is_plain(const char *text, size_t len)
{
	for (size_t at = 0, step; at < len; at += step) {
		bool layout = text[at] == '\t' || text[at] == '\n' || text[at] == '\r';

		step = text_char_len(text + at, len - at);
		if (!step || (text_is_control(text + at) && !layout))
			return false;
	}
	return true;
}

bool text_is_among(const char *word, const char *const words[])
{
	while (*words && strcasecmp(word, *words) != 0)
		words++;
	return *words != NULL;
}

void text_print(FILE *out, const char *text, size_t len)
{
	for (size_t at = 0; at < len;) {
		size_t step = text_char_len(text + at, len - at);

		if (step && !text_is_control(text + at)) {
			fwrite(text + at, 1, step, out);
			at += step;
		} else {
			fprintf(out, "\\x%02x", (unsigned char)text[at++]);
		}
	}
}

char *text_to_utf8(const char *text)
{
	static const char replacement[] = "\xef\xbf\xbd";
	size_t len = strlen(text);
	char *copy = must_have(calloc(len + 1, sizeof(replacement)));
	char *end = copy;

	for (size_t at = 0; at < len;) {
		size_t step = text_char_len(text + at, len - at);

		end = step ? mempcpy(end, text + at, step) : stpcpy(end, replacement);
		at += step ? step : 1;
	}
	return copy;
}
