/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Makes pmraid-ublk drop its writes, so that compare-nbd.sh can time the driver and the queues
 * alone.
 */
#include <libpmraid.h>

int __wrap_pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
			 unsigned flags);

int __wrap_pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
			 unsigned flags)
{
	(void)vol;
	(void)iov;
	(void)count;
	(void)flags;
	return 0;
}
