# SPDX-License-Identifier: BSD-3-Clause
if get_option('b_sanitize') == 'thread'
  subdir_done()
endif

engines_dep = declare_dependency(
  link_whole: static_library('engine-boots', 'boots.c', 'calls.c', 'plans.c',
    dependencies: simulator_dep.partial_dependency(compile_args: true, includes: true)),
  dependencies: [simulator_dep, dependency('libxxhash')])

# An engine is built from its own sources, with these calls going by way of calls.c.
engine_args = []
foreach call : ['open', 'close', 'read', 'readv', 'write', 'writev', 'zero']
  engine_args += '-Dpmraid_@0@=engine_@0@'.format(call)
endforeach

if sqlite_dep.found()
  # It finds the library in the program that loads it.
  simulated_vfs = shared_module('simulated-vfs', sqlite_vfs_sources,
    c_args: engine_args,
    dependencies: [dependency('threads'),
      sqlite_dep.partial_dependency(compile_args: true, includes: true)],
    include_directories: [public_include, include_directories('../../../tools')],
    gnu_symbol_visibility: 'hidden')
  test('crash-sqlite',
    executable('test_crash_sqlite', 'sqlite_boots.c', 'sqlite_stories.c', 'test_sqlite.c',
      c_args: '-DMODULE="@0@"'.format(simulated_vfs.full_path()),
      dependencies: [engines_dep, sqlite_dep], export_dynamic: true),
    depends: simulated_vfs, env: crash_env, suite: 'crash', timeout: 600, priority: 9)
endif

if rocksdb_dep.found()
  simulated_rocksdb_fs = static_library('simulated-rocksdb-fs', rocksdb_store_sources,
    rocksdb_fs_sources,
    cpp_args: [rocksdb_cpp_args, engine_args],
    override_options: rocksdb_options,
    include_directories: include_directories('../../../tools'),
    dependencies: [rocksdb_store_needs, rocksdb_dep])
  # The simulator's headers are for C alone, so the C++ is kept from its flags and folders.
  rocksdb_stories = static_library('rocksdb-stories',
    'database_story.cpp', 'store_session.cpp', 'store_stories.cpp',
    cpp_args: rocksdb_cpp_args,
    override_options: rocksdb_options,
    dependencies: [rocksdb_store_needs, rocksdb_dep,
      support_dep.partial_dependency(includes: true)])
  test('crash-rocksdb',
    executable('test_crash_rocksdb', 'test_rocksdb.c',
      link_with: [rocksdb_stories, simulated_rocksdb_fs], link_language: 'cpp',
      dependencies: [engines_dep, rocksdb_dep]),
    env: crash_env, suite: 'crash', timeout: 600, priority: 9)
endif
