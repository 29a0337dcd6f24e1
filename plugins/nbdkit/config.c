// SPDX-License-Identifier: BSD-3-Clause
#include "config.h"

#include <nbdkit-plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/duration.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Such as dax0.0 or namespace1.0, which the library looks up wherever it runs. */
static bool is_device_name(const char *name)
{
	int end = 0;

	(void)sscanf(name, "dax%*[0-9].%*[0-9]%n", &end);
	(void)sscanf(name, "namespace%*[0-9].%*[0-9]%n", &end);
	return end && !name[end];
}

static bool is_relative_path(const char *name)
{
	return name[0] != '/' && !strstr(name, "://") && !starts_with(name, "name=") &&
	       !starts_with(name, "uuid=") && !is_device_name(name);
}

/* nbdkit leaves the working directory when it goes into the background. */
static const char *anchor(const char *name)
{
	const char *kept;
	char *absolute;

	if (!is_relative_path(name))
		return nbdkit_strdup_intern(name);
	absolute = nbdkit_absolute_path(name);
	if (!absolute)
		return NULL;
	kept = nbdkit_strdup_intern(absolute);
	free(absolute);
	return kept;
}

/* `name` is NULL after a failure that has been logged. */
static int add_member(struct config *config, const char *name)
{
	const char **grown;

	if (!name)
		return -1;
	grown = reallocarray(config->members, config->count + 1, sizeof(*grown));
	if (!grown) {
		nbdkit_error("out of memory");
		return -1;
	}
	grown[config->count++] = name;
	config->members = grown;
	return 0;
}

static int set_flag(bool *flag, const char *key, const char *value)
{
	int parsed = nbdkit_parse_bool(value);

	if (parsed < 0) {
		nbdkit_error("give %s=true or %s=false", key, key);
		return -1;
	}
	*flag = parsed;
	return 0;
}

static int set_timeout(struct config *config, const char *value)
{
	if (duration_parse(value, &config->timeout_ms))
		return 0;
	nbdkit_error("timeout=%s " DURATION_REFUSAL, value);
	return -1;
}

int config_set(struct config *config, const char *key, const char *value)
{
	if (!value[0]) {
		nbdkit_error("%s= is empty; give it a value", key);
		return -1;
	}
	if (!strcmp(key, "volume"))
		return add_member(config, anchor(value));
	/* To nbdkit, a bare name=db is a parameter of its own. */
	if (!strcmp(key, "name") || !strcmp(key, "uuid"))
		return add_member(config, nbdkit_printf_intern("%s=%s", key, value));
	if (!strcmp(key, "readonly"))
		return set_flag(&config->readonly, key, value);
	if (!strcmp(key, "degraded"))
		return set_flag(&config->degraded, key, value);
	if (!strcmp(key, "atomic"))
		return set_flag(&config->atomic, key, value);
	if (!strcmp(key, "timeout"))
		return set_timeout(config, value);
	nbdkit_error(
		"there is no parameter '%s'; use volume, name, uuid, readonly, degraded, atomic "
		"or timeout",
		key);
	return -1;
}

/* -r, alone or among options that take no value, or its long forms, which may be cut short. */
static bool is_readonly_option(const char *word)
{
	if (starts_with(word, "--re"))
		return starts_with("--readonly", word) || starts_with("--read-only", word);
	return word[0] == '-' && word[1 + strspn(word + 1, "46fnosv")] == 'r';
}

/*
 * nbdkit tells a plugin of -r only when a client connects, which is too late to choose the lock.
 * If it is missed here, nbdkit still refuses the writes.
 */
static bool server_is_readonly(void)
{
	FILE *words = fopen("/proc/self/cmdline", "re");
	bool found = false;
	char *word = NULL;
	size_t room = 0;

	if (!words)
		return false;
	while (!found && getdelim(&word, &room, '\0', words) > 0 && strcmp(word, "--"))
		found = is_readonly_option(word);
	free(word);
	(void)fclose(words);
	return found;
}

int config_finish(struct config *config)
{
	if (!config->count) {
		nbdkit_error(
			"no volume is named; give its directory, name=NAME, uuid=UUID, or each "
			"of its members");
		return -1;
	}
	config->readonly |= server_is_readonly();
	return 0;
}

void config_free(struct config *config)
{
	free(config->members);
}
