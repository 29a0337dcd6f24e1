/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid://VOLUME?PARAMETER=VALUE&... */
#ifndef ROCKSDB_URI_H
#define ROCKSDB_URI_H

#include <vector>

#include "format.h"

namespace pmraid_rocksdb
{

struct Request {
	std::vector<std::string> members; /* as for pmraid_open() */
	uint64_t flags = 0, timeout_ms = 0;
	Mode mode = Mode::write;
};

Status parse_uri(const std::string &uri, Request *request);

} // namespace pmraid_rocksdb

#endif
