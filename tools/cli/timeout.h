/* SPDX-License-Identifier: BSD-3-Clause */
/* The --timeout option, for members that are remote, and the calls that apply it. */
#ifndef CLI_TIMEOUT_H
#define CLI_TIMEOUT_H

#include <libpmraid.h>

#include "operand.h"
#include "options.h"

#define TIMEOUT_OPTION                                                                             \
	{ "timeout",	 "SECONDS", "to wait for a remote member's server (default 5)",            \
	  parse_timeout, NULL,	    timeout_is_split,                                              \
	  false }

bool parse_timeout(const char *option, const char *text, void *target);
bool timeout_is_split(const char *number, const char *unit);

/* Warns if --timeout was given, and none of @members is a URI. */
void timeout_warn_if_all_local(const char *const members[], size_t count);
/* For a volume that an application holds: warns if --timeout was given with a URI in @members. */
void timeout_warn_if_held(const char *const members[], size_t count);

/* The library's calls of these names, with the --timeout that was given. */
int open_with_timeout(struct pmraid **vol, const char *const members[], size_t count,
		      const struct pmraid_open_opts *opts);
int create_with_timeout(struct pmraid **vol, const char *const members[], size_t count,
			const struct pmraid_create_opts *opts);
int plan_with_timeout(struct pmraid_rescue **plan, const char *const members[], size_t count,
		      const struct pmraid_rescue_opts *opts);
int take_over_with_timeout(const char *member);

#endif
