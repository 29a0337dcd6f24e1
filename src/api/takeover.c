/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_takeover(). */
#include <inttypes.h>
#include <stdlib.h>

#include "base/sized.h"
#include "cpu/kernel.h"
#include "member/guard.h"
#include "member/reserve.h"
#include "member/sigbus.h"

/* For a member whose target is not running. */
static int take_over_here(struct member *member)
{
	struct reservation reservation;
	char host[INITIATOR_BYTES];
	int rc = initiator_of_host(host);

	if (!rc)
		rc = kernel_select(&member->kernel);
	if (rc)
		return rc;
	member->data_offset = METADATA_BYTES;
	reservation_load(member, &reservation);
	return reservation_take_over(member, &reservation, host);
}

static int take_over(const char *path, uint64_t timeout_ms)
{
	unsigned caps = member_caps_of(path);
	struct member *member;
	int rc;

	if (!(caps & (MEMBER_MAPPED | MEMBER_RESERVED)))
		return refuse(
			-ENOTSUP,
			"%.768s cannot be taken over, as its server cannot shut a writer out; "
			"fence "
			"the old primary by other means, or serve the member with pmraid-target",
			path);
	sigbus_install();
	rc = member_open(path, MEMBER_WRITE,
			 &(struct connect_opts){ .timeout_ms = timeout_ms, .takeover = true },
			 &member);
	if (rc == -EBUSY && caps & MEMBER_MAPPED)
		return refuse(rc,
			      "%.768s is in use; if that is by its pmraid-target, give the "
			      "member's rdma:// URI, or stop the target first",
			      path);
	if (rc)
		return rc;
	if (caps & MEMBER_MAPPED)
		rc = take_over_here(member);
	member_close(member);
	return rc;
}

int pmraid_takeover(const char *member, const struct pmraid_takeover_opts *opts)
{
	ENTER_LIBRARY();
	struct pmraid_takeover_opts ours;
	char *path;
	int rc = sized_read(&ours, sizeof(ours), opts, "pmraid_takeover_opts");

	if (!rc && ours.flags)
		rc = refuse(-EINVAL, "unknown takeover flags %#" PRIx64 "; give 0", ours.flags);
	if (!rc)
		rc = check_timeout(&ours.timeout_ms);
	if (!rc)
		rc = member_resolve(member, &path);
	if (rc)
		return rc;
	rc = take_over(path, ours.timeout_ms);
	free(path);
	return rc;
}
