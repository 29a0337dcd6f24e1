// SPDX-License-Identifier: BSD-3-Clause
#include "choices.h"

#include <stdlib.h>
#include <string.h>

#include "benchmark.h"
#include "cli/message.h"
#include "cli/names.h"
#include "workers.h"

#define LINE_BYTES 64

/* A kind of value: its parser, or else its words and how to list them. */
struct kind {
	bool (*parse)(const char *option, const char *text, uint64_t *value);
	const char *hint;
	struct {
		const char *text;
		uint64_t value;
	} words[4];
};

static bool parse_item(const char *option, const char *text, const struct kind *kind,
		       uint64_t *value)
{
	if (kind->parse)
		return kind->parse(option, text, value);
	for (unsigned i = 0; kind->words[i].text; i++) {
		*value = kind->words[i].value;
		if (!strcasecmp(text, kind->words[i].text))
			return true;
	}
	complain("--%s: '%s' is not %s", option, text, kind->hint);
	return false;
}

static bool parse_list(const char *option, const char *text, struct choices *choices,
		       const struct kind *kind)
{
	char *copy = must_have(strdup(text)), *rest = copy;
	bool good = true;

	while (good && rest) {
		good = choices->count < MAX_CHOICES;
		if (good)
			good = parse_item(option, strsep(&rest, ","), kind,
					  &choices->values[choices->count++]);
		else
			complain("--%s takes at most %d values", option, MAX_CHOICES);
	}
	free(copy);
	return good;
}

static bool parse_count(const char *option, const char *text, unsigned most, unsigned *count)
{
	char *end;
	long long value = strtoll(text, &end, 10);

	if (*end || value < 1 || value > most) {
		complain("--%s: '%s' is not a number from 1 to %u", option, text, most);
		return false;
	}
	*count = (unsigned)value;
	return true;
}

static bool one_level(const char *option, const char *text, uint64_t *value)
{
	enum pmraid_level level;

	if (!parse_level(option, text, &level))
		return false;
	*value = level;
	return true;
}

static bool one_size(const char *option, const char *text, uint64_t *value)
{
	if (!parse_size(option, text, value))
		return false;
	if (*value && *value <= WORKING_SET_UNIT_BYTES && *value % LINE_BYTES == 0)
		return true;
	complain("--%s: '%s' is not a multiple of 64 from 64 B to 1 MiB", option, text);
	return false;
}

static bool one_thread_count(const char *option, const char *text, uint64_t *value)
{
	unsigned count;

	if (!parse_count(option, text, MAX_THREADS, &count))
		return false;
	*value = count;
	return true;
}

bool parse_levels(const char *option, const char *text, void *target)
{
	return parse_list(option, text, target, &(struct kind){ .parse = one_level });
}

bool parse_sizes(const char *option, const char *text, void *target)
{
	return parse_list(option, text, target, &(struct kind){ .parse = one_size });
}

bool parse_threads(const char *option, const char *text, void *target)
{
	return parse_list(option, text, target, &(struct kind){ .parse = one_thread_count });
}

bool parse_patterns(const char *option, const char *text, void *target)
{
	static const struct kind kind = {
		.hint = "random or sequential",
		.words = { { "random", false }, { "sequential", true } },
	};

	return parse_list(option, text, target, &kind);
}

bool parse_operations(const char *option, const char *text, void *target)
{
	static const struct kind kind = {
		.hint = "read, write or mixed",
		.words = { { "read", OPERATION_READ },
			   { "write", OPERATION_WRITE },
			   { "mixed", OPERATION_MIXED } },
	};

	return parse_list(option, text, target, &kind);
}

bool parse_flags(const char *option, const char *text, void *target)
{
	static const struct kind kind = {
		.hint = "default, fresh or atomic",
		.words = { { "default", 0 },
			   { "fresh", PMRAID_WRITE_FRESH },
			   { "atomic", PMRAID_WRITE_ATOMIC } },
	};

	return parse_list(option, text, target, &kind);
}

bool parse_rounds(const char *option, const char *text, void *target)
{
	return parse_count(option, text, MAX_ROUNDS, target);
}

bool parse_processes(const char *option, const char *text, void *target)
{
	return parse_count(option, text, MAX_PROCESSES, target);
}

bool parse_members(const char *option, const char *text, void *target)
{
	return parse_count(option, text, PMRAID_MAX_MEMBERS, target);
}

bool parse_page_bytes(const char *option, const char *text, void *target)
{
	const uint64_t *bytes = target;

	if (!parse_size(option, text, target))
		return false;
	if (*bytes >= 512 && *bytes <= 64 * KIB && !(*bytes & (*bytes - 1)))
		return true;
	complain("--%s: '%s' is not a power of two from 512 to 64K; give a size such as 4K", option,
		 text);
	return false;
}
