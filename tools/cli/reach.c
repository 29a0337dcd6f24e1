/* SPDX-License-Identifier: BSD-3-Clause */
#include "reach.h"

#include <string.h>

#include "duration.h"
#include "message.h"

static uint64_t timeout_ms;

bool parse_timeout(const char *option, const char *text, void *target)
{
	(void)target;
	if (duration_parse(text, &timeout_ms))
		return true;
	complain("--%s: '%s' " DURATION_REFUSAL, option, text);
	return false;
}

int reach_open(struct pmraid **vol, const char *const members[], size_t count,
	       const struct pmraid_open_opts *opts)
{
	struct pmraid_open_opts timed = *opts;

	timed.timeout_ms = timeout_ms;
	return pmraid_open(vol, members, count, &timed);
}

int reach_create(struct pmraid **vol, const char *const members[], size_t count,
		 const struct pmraid_create_opts *opts)
{
	struct pmraid_create_opts timed = *opts;

	timed.timeout_ms = timeout_ms;
	return pmraid_create(vol, members, count, &timed);
}

bool is_uri(const char *member)
{
	size_t scheme = strspn(member, "abcdefghijklmnopqrstuvwxyz+");

	return scheme && !strncmp(member + scheme, "://", strlen("://"));
}
