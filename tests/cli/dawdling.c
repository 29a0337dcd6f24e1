/* SPDX-License-Identifier: BSD-3-Clause */
/* Linked into pmraid in front of the library, so that the work that an open resumes ends first. */
#include <libpmraid.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(pmraid_open) __real_pmraid_open, __wrap_pmraid_open;

int __wrap_pmraid_open(struct pmraid **vol, const char *const members[], size_t count,
		       const struct pmraid_open_opts *opts)
{
	int err = __real_pmraid_open(vol, members, count, opts);

	return err || opts->flags & PMRAID_OPEN_INSPECT ? err : pmraid_wait(*vol, -1);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
