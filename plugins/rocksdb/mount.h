/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The volumes that the process has open. A volume has one writer, so all its users share a store.
 */
#ifndef ROCKSDB_MOUNT_H
#define ROCKSDB_MOUNT_H

#include "store.h"
#include "uri.h"

namespace pmraid_rocksdb
{

struct Mount {
	struct pmraid *vol = nullptr;
	std::unique_ptr<Store> store;
	std::atomic<bool> lent{ false }; /* the program has `vol`, and a thread may be using it */
};

/* The volume is closed with the last copy of the last @result that shares it. */
Status mount(const Request &request, std::shared_ptr<Mount> *result);

} // namespace pmraid_rocksdb

#endif
