/* SPDX-License-Identifier: BSD-3-Clause */
/* How a call of the store ended. */
#ifndef ROCKSDB_STATUS_H
#define ROCKSDB_STATUS_H

#include <libpmraid.h>

#include <cerrno>
#include <string>

namespace pmraid_rocksdb
{

struct [[nodiscard]] Status {
	/* NOLINTBEGIN(misc-non-private-member-variables-in-classes): plain data */
	int error = 0;	     /* an errno; EUCLEAN for damaged metadata */
	std::string message; /* the cause and the remedy */
	/* NOLINTEND(misc-non-private-member-variables-in-classes) */

	bool ok() const
	{
		return !error;
	}
};

/*
 * For the result of a read or write of the volume. Only a full member (ENOSPC) is told apart, so
 * that no failure of the volume is taken for an answer about a file.
 */
inline Status io_status(int result)
{
	if (!result)
		return {};
	return { result == -ENOSPC ? ENOSPC : EIO, pmraid_errormsg() };
}

} // namespace pmraid_rocksdb

#endif
