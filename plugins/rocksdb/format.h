/* SPDX-License-Identifier: BSD-3-Clause */
/* Telling whether a volume has the file system, is empty, or holds something else. */
#ifndef ROCKSDB_FORMAT_H
#define ROCKSDB_FORMAT_H

#include <cstdint>

#include "status.h"

namespace pmraid_rocksdb
{

enum class Mode {
	write,	/* formats an empty volume */
	read,	/* changes nothing */
	salvage /* reads, and leaves out what is damaged */
};

/* Gives the file system's salt, after formatting the volume if that is called for. */
Status find_or_format(struct pmraid *vol, Mode mode, uint64_t *salt);

/* EUCLEAN, with the remedy. */
Status damage(const std::string &what);

/* BLOCK_BYTES of the table, in which every slot is free. */
void encode_empty_block(uint64_t salt, uint64_t address, uint64_t next, char *bytes);

} // namespace pmraid_rocksdb

#endif
