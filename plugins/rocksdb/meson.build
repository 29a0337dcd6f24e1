# SPDX-License-Identifier: BSD-3-Clause
rocksdb_dep = dependency('', required: false)

# Two compilers' sanitizers cannot share a process.
rocksdb_option = get_option('rocksdb')
if not add_languages('cpp', required: rocksdb_option, native: false)
  subdir_done()
endif
rocksdb_option = rocksdb_option.require(
  get_option('b_sanitize') == 'none' or meson.get_compiler('cpp').get_id() == cc.get_id(),
  error_message: 'with a sanitizer, CC and CXX must be of the same compiler')

rocksdb_dep = dependency('rocksdb', version: '>=7.8', include_type: 'system',
  required: rocksdb_option)
if not rocksdb_dep.found()
  subdir_done()
endif

rocksdb_cpp_args = ['-Wconversion', '-Wshadow']
rocksdb_options = ['cpp_std=c++17']

# The store has none of RocksDB's headers, and is linked with no particular build of the library.
rocksdb_store_sources = files('file.cpp', 'format.cpp', 'layout.cpp', 'load.cpp', 'space.cpp',
  'store.cpp', 'table.cpp')
rocksdb_store_needs = declare_dependency(
  include_directories: [public_include, include_directories('.')],
  dependencies: [dependency('threads'),
    dependency('libxxhash').partial_dependency(compile_args: true, includes: true)])
rocksdb_store = static_library('pmraid-rocksdb-store', rocksdb_store_sources,
  'copy.cpp', 'mount.cpp', 'uri.cpp',
  cpp_args: rocksdb_cpp_args,
  override_options: rocksdb_options,
  include_directories: include_directories('../../tools'),
  dependencies: rocksdb_store_needs,
  gnu_symbol_visibility: 'hidden',
  pic: true)
rocksdb_store_dep = declare_dependency(link_with: rocksdb_store, dependencies: rocksdb_store_needs)

# All of the library that is not in rocksdb_store_sources, for tests that link another libpmraid.
rocksdb_fs_sources = files('file_system.cpp', 'mount.cpp', 'uri.cpp')

# RocksDB keeps the factory for good, so the library is never unloaded.
rocksdb_fs = shared_library('pmraid-rocksdb', 'file_system.cpp',
  cpp_args: rocksdb_cpp_args,
  override_options: rocksdb_options,
  dependencies: [rocksdb_store_dep, pmraid_dep, rocksdb_dep],
  link_args: ['-Wl,-z,nodelete',
    '-Wl,--version-script=' + meson.current_source_dir() / 'libpmraid-rocksdb.map'],
  link_depends: 'libpmraid-rocksdb.map',
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true)
rocksdb_fs_dep = declare_dependency(link_with: rocksdb_fs,
  include_directories: include_directories('.'), dependencies: [pmraid_dep, rocksdb_dep])

rocksdb_tool = executable('pmraid-rocksdb', 'tool.cpp', '../../tools/cli/interrupt.c',
  cpp_args: rocksdb_cpp_args,
  include_directories: include_directories('../../tools'),
  override_options: rocksdb_options,
  dependencies: [rocksdb_store_dep, pmraid_dep],
  install: true)

install_headers('libpmraid-rocksdb.h')
import('pkgconfig').generate(
  name: 'libpmraid-rocksdb',
  description: 'A RocksDB file system on a libpmraid volume',
  libraries: ['-L${libdir}', '-lpmraid-rocksdb'],
  requires: ['libpmraid', 'rocksdb'])
