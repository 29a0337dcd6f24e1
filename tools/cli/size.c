/* SPDX-License-Identifier: BSD-3-Clause */
#include "size.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "message.h"
#include "paste.h"

#define DIGITS "0123456789"
#define MIN_CHUNK_BYTES (4 * KIB)
#define MAX_CHUNK_BYTES GIB
#define MIN_PAGE_BYTES 512

static const char prefixes[] = "KMGTPE";

struct size {
	uint64_t bytes;
	bool scaled;  /* it has a unit above bytes */
	bool rounded; /* a fraction of a byte was dropped */
};

static const char *skip_word(const char *text, const char *word)
{
	return strncasecmp(text, word, strlen(word)) ? text : text + strlen(word);
}

/* The power of two that a unit stands for, or -1. */
static int unit_shift(const char *text)
{
	const char *prefix;

	text = paste_skip_spaces(text);
	prefix = *text ? strchr(prefixes, toupper((unsigned char)*text)) : NULL;
	if (prefix)
		text = skip_word(text + 1, "i");
	text = skip_word(skip_word(skip_word(text, "bytes"), "byte"), "b");
	if (*paste_skip_spaces(text))
		return -1;
	return prefix ? 10 * (int)(prefix - prefixes + 1) : 0;
}

bool size_is_split(const char *number, const char *unit)
{
	int shift = unit_shift(unit);

	if (number[strspn(number, DIGITS ".")])
		return false;
	/* A lone b, e or p is far more likely to be a member. */
	return (shift >= 10 && shift <= 40) || !strcasecmp(unit, "bytes");
}

/* Long multiplication from the last digit, so that no number of digits loses precision. */
static uint64_t scale_fraction(const char *digits, size_t count, uint64_t unit, bool *rounded)
{
	uint64_t carry = 0;

	while (count--) {
		carry += (uint64_t)(digits[count] - '0') * unit;
		*rounded |= carry % 10 != 0;
		carry /= 10;
	}
	return carry;
}

/* Returns NULL, or what is wrong with the text. */
static const char *scan_size(const char *text, struct size *size)
{
	const char *whole = paste_skip_spaces(text);
	size_t whole_len = strspn(whole, DIGITS);
	const char *fraction = whole + whole_len + (whole[whole_len] == '.');
	size_t fraction_len = strspn(fraction, DIGITS);
	int shift = unit_shift(fraction + fraction_len);
	uint64_t units = 0;

	if (paste_skip_dashes(whole) != whole)
		return "is negative; a size is 0 or more";
	if (whole_len && strchr(whole, ','))
		return "has a comma; use a point for a fraction, as in 1.5G, and no separators";
	if (whole_len + fraction_len == 0 || shift < 0)
		return "is not a size; give bytes, or a number with K, M, G or T, as in 64K or "
		       "1.5G";
	for (size_t i = 0; i < whole_len; i++)
		if (__builtin_mul_overflow(units, 10, &units) ||
		    __builtin_add_overflow(units, whole[i] - '0', &units) ||
		    units > (uint64_t)INT64_MAX >> shift)
			return "is too large; a size must be below 8 EiB";
	size->scaled = shift > 0;
	size->bytes = (units << shift) +
		      scale_fraction(fraction, fraction_len, UINT64_C(1) << shift, &size->rounded);
	return NULL;
}

static bool read_size(const char *option, const char *text, bool may_round, struct size *size)
{
	const char *problem = scan_size(text, size);

	if (!problem && size->rounded && !(may_round && size->scaled))
		problem = "is not a whole number of bytes";
	if (problem)
		complain("--%s: '%s' %s", option, text, problem);
	return !problem;
}

bool parse_size(const char *option, const char *text, void *target)
{
	struct size size = { 0 };

	if (!read_size(option, text, false, &size))
		return false;
	*(uint64_t *)target = size.bytes;
	return true;
}

bool size_is_valid(const char *text)
{
	struct size size = { 0 };

	return !scan_size(text, &size);
}

/* A copy to free, without the "/s" that the tools themselves print after a rate. */
static char *without_per_second(const char *text)
{
	const char *slash = strchr(text, '/');
	bool has = slash && (!strcasecmp(slash, "/s") || !strcasecmp(slash, "/sec"));

	return must_have(strndup(text, has ? (size_t)(slash - text) : strlen(text)));
}

bool rate_is_split(const char *number, const char *unit)
{
	char *size_unit = without_per_second(unit);
	bool split = size_is_split(number, size_unit);

	/* A network's units are refused, which is better than to run at so many bytes a second. */
	if (!fnmatch("[kmg]bps", size_unit, FNM_CASEFOLD) ||
	    !fnmatch("[kmg]bit", size_unit, FNM_CASEFOLD))
		split = size_is_split(number, "M");
	free(size_unit);
	return split;
}

bool parse_rate(const char *option, const char *text, void *target)
{
	char *amount = without_per_second(text);
	struct size size = { 0 };
	bool valid = read_size(option, amount, false, &size);

	free(amount);
	if (!valid)
		return false;
	/* md and LVM take a bare number for KiB, and people tend to mean MiB. */
	if (!size.scaled && size.bytes && size.bytes < MIB)
		complain("warning: --%s %s is only %s a second; did you mean %" PRIu64 "%c?",
			 option, text, size_short(size.bytes).text, size.bytes,
			 size.bytes < 10000 ? 'M' : 'K');
	*(uint64_t *)target = size.bytes;
	return true;
}

static bool is_chunk(uint64_t bytes)
{
	return bytes >= MIN_CHUNK_BYTES && bytes <= MAX_CHUNK_BYTES && !(bytes & (bytes - 1));
}

bool parse_chunk_size(const char *option, const char *text, void *target)
{
	struct size size = { 0 };

	if (!read_size(option, text, false, &size))
		return false;
	if (is_chunk(size.bytes)) {
		*(uint64_t *)target = size.bytes;
		return true;
	}
	if (!size.scaled && size.bytes < MIN_CHUNK_BYTES && is_chunk(size.bytes * MIN_CHUNK_BYTES))
		complain("--%s: %s is below the smallest chunk, 4K; did you mean %" PRIu64 "%c?",
			 option, size_short(size.bytes).text, size.bytes,
			 is_chunk(size.bytes * KIB) ? 'K' : 'M');
	else
		complain("--%s: '%s' is not a power of two from 4K to 1G", option, text);
	return false;
}

static bool is_page(uint64_t bytes)
{
	return bytes >= MIN_PAGE_BYTES && bytes <= MAX_PAGE_BYTES && !(bytes & (bytes - 1));
}

bool parse_page_size(const char *option, const char *text, void *target)
{
	struct size size = { 0 };

	if (!read_size(option, text, false, &size))
		return false;
	if (is_page(size.bytes)) {
		*(uint64_t *)target = size.bytes;
		return true;
	}
	if (!size.bytes)
		complain("--%s: a page cannot be 0 bytes; for no page strips, leave the option out",
			 option);
	else if (size.bytes < MIN_PAGE_BYTES && !size.scaled && is_page(size.bytes * KIB))
		complain("--%s: %s is below the smallest page, 512; did you mean %" PRIu64 "K?",
			 option, size_short(size.bytes).text, size.bytes);
	else
		complain("--%s: '%s' is not a power of two from 512 to 64K", option, text);
	return false;
}

bool parse_member_size(const char *option, const char *text, void *target)
{
	struct size size = { 0 };

	if (!read_size(option, text, true, &size))
		return false;
	if (size.bytes >= MIN_MEMBER_BYTES) {
		*(uint64_t *)target = size.bytes;
		return true;
	}
	if (!size.scaled && size.bytes && size.bytes <= 4 * KIB)
		complain("--%s: %s is below the smallest member, 32M; did you mean %" PRIu64 "%c?",
			 option, size_short(size.bytes).text, size.bytes,
			 size.bytes * MIB >= MIN_MEMBER_BYTES ? 'M' : 'G');
	else
		complain("--%s: '%s' is below the smallest member; give 32M or more", option, text);
	return false;
}

struct size_text size_short(uint64_t bytes)
{
	struct size_text out;
	unsigned power = 0;
	uint64_t unit = KIB;

	if (bytes < KIB) {
		snprintf(out.text, sizeof(out.text), "%" PRIu64 " byte%s", bytes,
			 bytes == 1 ? "" : "s");
		return out;
	}
	for (; bytes / unit >= KIB; power++)
		unit *= KIB;
	snprintf(out.text, sizeof(out.text), "%.*f %ciB", bytes % unit ? 1 : 0,
		 (double)bytes / (double)unit, prefixes[power]);
	return out;
}

struct size_text size_exact(uint64_t bytes)
{
	struct size_text out = size_short(bytes);
	size_t len = strlen(out.text);

	if (bytes >= KIB)
		snprintf(out.text + len, sizeof(out.text) - len, " (%" PRIu64 " bytes)", bytes);
	return out;
}
