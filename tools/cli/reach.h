/* SPDX-License-Identifier: BSD-3-Clause */
/* How every command reaches members that may be remote. */
#ifndef CLI_REACH_H
#define CLI_REACH_H

#include <libpmraid.h>

#include "options.h"

#define TIMEOUT_OPTION                                                                             \
	VALUE_OPTION("timeout", "SECONDS", parse_timeout, NULL,                                    \
		     "to wait for a remote member's server (default 5)")

bool parse_timeout(const char *option, const char *text, void *target);

/* pmraid_open() and pmraid_create(), with the --timeout that was given. */
int reach_open(struct pmraid **vol, const char *const members[], size_t count,
	       const struct pmraid_open_opts *opts);
int reach_create(struct pmraid **vol, const char *const members[], size_t count,
		 const struct pmraid_create_opts *opts);

/*
 * A URI is not for the file system. Nor is it for pmraid_examine() while the volume is open, since
 * its server may admit only one client.
 */
bool is_uri(const char *member);

#endif
