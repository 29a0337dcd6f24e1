/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying files and whole directories between a store and the kernel's file systems. */
#ifndef ROCKSDB_COPY_H
#define ROCKSDB_COPY_H

#include <functional>

#include "store.h"

namespace pmraid_rocksdb
{

/* Is asked before each step of a long job, which gives its failure and ends. */
using Proceed = std::function<Status()>;

inline Status always()
{
	return {};
}

/* Puts the path in front of a failure's message. */
Status about(const std::string &path, Status status);

/* @path and all below it, each directory before its children, and named by absolute paths. */
Status walk(Store &store, const std::string &path, std::vector<Attributes> *found);
Status remove_tree(Store &store, const std::string &path, const Proceed &proceed = always);

/*
 * Neither overwrites anything, and both are durable when they return. A copy out goes on past a
 * file that cannot be read, of which it leaves nothing and tells @skipped. Either is called
 * NAME.partial until it has ended, and a failure removes that.
 */
Status copy_out(Store &store, const std::string &from, const std::string &to,
		const std::function<void(const Status &)> &skipped,
		const Proceed &proceed = always);
Status copy_in(Store &store, const std::string &from, const std::string &to,
	       const Proceed &proceed = always);

} // namespace pmraid_rocksdb

#endif
