// SPDX-License-Identifier: BSD-3-Clause
#include "config.h"

#include <nbdkit-plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/duration.h"
#include "cli/operand.h"

enum setting {
	SETTING_READONLY,
	SETTING_DEGRADED,
	SETTING_ATOMIC,
	SETTING_TIMEOUT,
	SETTING_COUNT
};

static const char *const keys[SETTING_COUNT] = { "readonly", "degraded", "atomic", "timeout" };

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Whether a name is a device's, such as dax0.0, which does not depend on the working directory. */
static bool is_device_name(const char *name)
{
	int end = 0;

	(void)sscanf(name, "dax%*[0-9].%*[0-9]%n", &end);
	(void)sscanf(name, "namespace%*[0-9].%*[0-9]%n", &end);
	return end && !name[end];
}

static bool is_relative_path(const char *name)
{
	return name[0] != '/' && !strstr(name, "://") && !is_search(name) && !is_device_name(name);
}

/*
 * Makes a path absolute, as nbdkit leaves the working directory when it goes into the background.
 */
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

static int set_atomic(struct config *config, const char *value)
{
	int parsed;

	if (!strcasecmp(value, "blocks")) {
		config->atomic = ATOMIC_BLOCKS;
		return 0;
	}
	parsed = nbdkit_parse_bool(value);
	if (parsed < 0) {
		nbdkit_error("give atomic=blocks, atomic=true or atomic=false");
		return -1;
	}
	config->atomic = parsed ? ATOMIC_REQUESTS : ATOMIC_WORDS;
	return 0;
}

static int set_timeout(struct config *config, const char *value)
{
	if (duration_parse(value, &config->timeout_ms))
		return 0;
	nbdkit_error("timeout=%s " DURATION_REFUSAL, value);
	return -1;
}

/* A key without its value would pass for an absent member, and "readonly" serve writes. */
static int add_volume_word(struct config *config, const char *word)
{
	static const char *const examples[SETTING_COUNT] = { "true", "true",
							     "blocks or atomic=true", "SECONDS" };

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		if (!strcasecmp(word, keys[setting]) && access(word, F_OK)) {
			nbdkit_error("'%s' is no member; write %s=%s, or ./%s for a file", word,
				     keys[setting], examples[setting], word);
			return -1;
		}
	}
	return add_member(config, anchor(word));
}

static bool was_given(const struct config *config, enum setting setting)
{
	return config->given & 1U << setting;
}

static int set(struct config *config, enum setting setting, const char *value)
{
	if (was_given(config, setting))
		nbdkit_error("warning: %s= is given twice, and the earlier is ignored",
			     keys[setting]);
	config->given |= 1U << setting;
	if (setting == SETTING_TIMEOUT)
		return set_timeout(config, value);
	if (setting == SETTING_ATOMIC)
		return set_atomic(config, value);
	return set_flag(setting == SETTING_READONLY ? &config->readonly : &config->degraded,
			keys[setting], value);
}

int config_set(struct config *config, const char *key, const char *value)
{
	if (!value[0]) {
		nbdkit_error("%s= is empty; give it a value", key);
		return -1;
	}
	if (!strcmp(key, "volume"))
		return add_volume_word(config, value);
	/* To nbdkit, a bare name=db is a parameter of its own. */
	if (!strcmp(key, "name") || !strcmp(key, "uuid"))
		return add_member(config, nbdkit_printf_intern("%s=%s", key, value));
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (!strcmp(key, keys[setting]))
			return set(config, setting, value);
	nbdkit_error(
		"there is no parameter '%s'; use volume, name, uuid, readonly, degraded, atomic "
		"or timeout",
		key);
	return -1;
}

/*
 * Whether a word is -r, alone or among options that take no value, or a prefix of its long forms.
 */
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

static void warn_of_idle_settings(const struct config *config)
{
	bool remote = false;

	for (size_t i = 0; i < config->count; i++)
		remote = remote || is_uri(config->members[i]);
	if (was_given(config, SETTING_TIMEOUT) && !remote)
		nbdkit_error("warning: no remote member is named, so timeout= counts only for one "
			     "that is added later");
	if (config->atomic != ATOMIC_WORDS && config->readonly)
		nbdkit_error("warning: the server is read-only, so atomic=%s has no writes to "
			     "act on",
			     config->atomic == ATOMIC_BLOCKS ? "blocks" : "true");
}

int config_finish(struct config *config)
{
	if (!config->count) {
		nbdkit_error(
			"no volume is named; give its directory, name=NAME, uuid=UUID, or each "
			"of its members");
		return -1;
	}
	if (!config->readonly && server_is_readonly()) {
		if (was_given(config, SETTING_READONLY))
			nbdkit_error("warning: nbdkit has -r, so readonly=false is ignored");
		config->readonly = true;
	}
	warn_of_idle_settings(config);
	return 0;
}

void config_free(struct config *config)
{
	free(config->members);
}
