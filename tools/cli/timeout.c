/* SPDX-License-Identifier: BSD-3-Clause */
#include "timeout.h"

#include <string.h>

#include "duration.h"
#include "message.h"
#include "text.h"

static uint64_t timeout_ms;

bool parse_timeout(const char *option, const char *text, void *target)
{
	(void)target;
	if (duration_parse(text, &timeout_ms))
		return true;
	complain("--%s: '%s' " DURATION_REFUSAL, option, text);
	return false;
}

bool timeout_is_split(const char *number, const char *unit)
{
	/*
	 * Not a lone "s", which may be a member. Units that are not accepted get a clear refusal.
	 */
	static const char *const units[] = { "ms",	"sec", "secs",	  "second",
					     "seconds", "min", "minutes", NULL };

	return !number[strspn(number, "0123456789.")] && text_is_among(unit, units);
}

static bool names_a_uri(const char *const members[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_uri(members[i]))
			return true;
	return false;
}

void timeout_warn_if_all_local(const char *const members[], size_t count)
{
	if (timeout_ms && !names_a_uri(members, count))
		complain("warning: no remote member is named, so --timeout is ignored");
}

void timeout_warn_if_held(const char *const members[], size_t count)
{
	if (timeout_ms && names_a_uri(members, count))
		complain("warning: the application that holds the volume keeps its own timeout, so "
			 "--timeout is ignored");
}

int open_with_timeout(struct pmraid **vol, const char *const members[], size_t count,
		      const struct pmraid_open_opts *opts)
{
	struct pmraid_open_opts timed = *opts;

	timed.timeout_ms = timeout_ms;
	return pmraid_open(vol, members, count, &timed);
}

int create_with_timeout(struct pmraid **vol, const char *const members[], size_t count,
			const struct pmraid_create_opts *opts)
{
	struct pmraid_create_opts timed = *opts;

	timed.timeout_ms = timeout_ms;
	return pmraid_create(vol, members, count, &timed);
}

int plan_with_timeout(struct pmraid_rescue **plan, const char *const members[], size_t count,
		      const struct pmraid_rescue_opts *opts)
{
	struct pmraid_rescue_opts timed = *opts;

	timed.timeout_ms = timeout_ms;
	return pmraid_rescue_plan(plan, members, count, &timed);
}

int take_over_with_timeout(const char *member)
{
	const struct pmraid_takeover_opts opts = { .sz = sizeof(opts), .timeout_ms = timeout_ms };

	return pmraid_takeover(member, &opts);
}
