/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying files and whole directories between a store and the kernel's file systems. */
#ifndef ROCKSDB_COPY_H
#define ROCKSDB_COPY_H

#include <functional>

#include "store.h"

namespace pmraid_rocksdb
{

/* Puts the path in front of a failure's message. */
Status about(const std::string &path, Status status);

/* @path and all below it, each directory before its children, and named by absolute paths. */
Status walk(Store &store, const std::string &path, std::vector<Attributes> *found);
Status remove_tree(Store &store, const std::string &path);

/*
 * Neither overwrites anything, and both are durable when they return. A copy out goes on past a
 * file that cannot be read, of which it leaves nothing and tells @skipped. Either is called
 * NAME.partial until it has ended.
 */
Status copy_out(Store &store, const std::string &from, const std::string &to,
		const std::function<void(const Status &)> &skipped);
Status copy_in(Store &store, const std::string &from, const std::string &to);

} // namespace pmraid_rocksdb

#endif
