/* SPDX-License-Identifier: BSD-3-Clause */
#include "parameters.h"

#include <string.h>

#include "cli/suggest.h"
#include "failure.h"

enum use {
	OURS,	      /* request.c refuses a bad value */
	THEIR_WORD,   /* SQLite checks the value, and takes the last if there are several */
	THEIR_SWITCH, /* SQLite takes a bad value for off */
	THEIR_NUMBER,
	THEIR_PATH
};

/* SQLite's are those that the sources of 3.40 and 3.53 read. */
static const struct parameter {
	const char *key;
	enum use use;
} known[] = {
	{ "degraded", OURS },
	{ "prefault", OURS },
	{ "timeout", OURS },
	{ "cache", THEIR_WORD },
	{ "mode", THEIR_WORD },
	{ "vfs", THEIR_WORD },
	{ "8_3_names", THEIR_SWITCH },
	{ "immutable", THEIR_SWITCH },
	{ "nolock", THEIR_SWITCH },
	{ "psow", THEIR_SWITCH },
	{ "rbu_memory", THEIR_SWITCH },
	{ "readonly_shm", THEIR_SWITCH },
	{ "reserve", THEIR_NUMBER },
	{ "exclusive", THEIR_SWITCH },
	{ "modeof", THEIR_PATH },
};

#define KNOWN_END (known + sizeof(known) / sizeof(known[0]))

/* SQLite gives the default for a value that it does not understand. */
bool parameter_is_switch(const char *name, const char *key)
{
	return !sqlite3_uri_parameter(name, key) ||
	       sqlite3_uri_boolean(name, key, 0) == sqlite3_uri_boolean(name, key, 1);
}

static void report_unknown(const char *key)
{
	struct suggestion nearest = { .typed = key };

	for (const struct parameter *parameter = known; parameter < KNOWN_END; parameter++)
		suggest_consider(&nearest, parameter->key);
	if (nearest.best)
		warning("unknown URI parameter '%s' is ignored; did you mean '%s'?", key,
			nearest.best);
	else
		warning("unknown URI parameter '%s' is ignored; this VFS adds only degraded, "
			"prefault and timeout to SQLite's",
			key);
}

static bool came_before(const char *name, int index)
{
	for (int i = 0; i < index; i++)
		if (!strcmp(sqlite3_uri_key(name, i), sqlite3_uri_key(name, index)))
			return true;
	return false;
}

static void report_known(const char *name, int index, const struct parameter *parameter)
{
	const char *key = parameter->key, *value = sqlite3_uri_parameter(name, key);

	if (came_before(name, index))
		warning("URI parameter '%s' is given more than once; only the %s counts", key,
			parameter->use == THEIR_WORD ? "last" : "first");
	else if (parameter->use == THEIR_SWITCH && !parameter_is_switch(name, key))
		warning("%s=%s is neither on nor off, and is ignored; give 1 or 0", key, value);
	else if (parameter->use == THEIR_NUMBER &&
		 sqlite3_uri_int64(name, key, 0) != sqlite3_uri_int64(name, key, 1))
		warning("%s=%s is not a number, and is ignored", key, value);
}

void parameters_report(const char *name)
{
	const char *key;

	for (int index = 0; (key = sqlite3_uri_key(name, index)); index++) {
		const struct parameter *parameter = known;

		while (parameter < KNOWN_END && strcmp(parameter->key, key) != 0)
			parameter++;
		if (parameter == KNOWN_END)
			report_unknown(key);
		else
			report_known(name, index, parameter);
	}
}
