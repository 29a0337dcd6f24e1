/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * RocksDB's files on a libpmraid volume, with no kernel file system beneath.
 *
 * Loading the library registers pmraid:// with RocksDB, for Env::CreateFromUri() and the tools'
 * --fs_uri or --env_uri. A program that links it should call NewFileSystem(), as a linker may drop
 * a library of which nothing is called.
 */
#ifndef LIBPMRAID_ROCKSDB_H
#define LIBPMRAID_ROCKSDB_H

#include <rocksdb/file_system.h>

#include <memory>
#include <string>

struct pmraid;

namespace pmraid_rocksdb
{

/*
 * Opens the file system at @uri, for rocksdb::NewCompositeEnv(). An empty volume is formatted.
 * All that a process opens on one volume show the same files.
 *
 * @uri: pmraid://VOLUME[?PARAMETER=VALUE[&...]]. VOLUME is a directory of members, name=NAME,
 * uuid=UUID, or members with commas between them. The parameters are degraded=1, prefault=1,
 * readonly=1, salvage=1 and timeout=SECONDS.
 *
 * Return: OK; InvalidArgument for a bad URI or a volume that holds other data; Corruption;
 * NotSupported for a newer layout; IOError if the volume cannot be opened.
 */
__attribute__((visibility("default"))) rocksdb::Status
NewFileSystem(const std::string &uri, std::shared_ptr<rocksdb::FileSystem> *result);

/*
 * The volume under @fs or under what that wraps, or nullptr if there is none. It is for the calls
 * of libpmraid.h that describe, repair, grow and back up a volume, and that give its events. Do not
 * write to it or close it. It lasts as long as @fs, so an exit does not close it.
 */
__attribute__((visibility("default"))) struct pmraid *GetVolume(const rocksdb::FileSystem &fs);

} // namespace pmraid_rocksdb

#endif
