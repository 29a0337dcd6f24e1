# SPDX-License-Identifier: BSD-3-Clause
sqlite_dep = dependency('sqlite3', version: '>=3.33', required: get_option('sqlite'))

sqlite_vfs_sources = files(
  'failure.c',
  'file.c',
  'flush.c',
  'layout.c',
  'locks.c',
  'overlay.c',
  'pages.c',
  'parameters.c',
  'pragma.c',
  'request.c',
  'room.c',
  'search.c',
  'shared.c',
  'store.c',
  'vfs.c',
  'waiting.c',
  'wal.c',
  '../../tools/cli/suggest.c',
)

if sqlite_dep.found()
  # It calls whichever SQLite loads it, so it takes only the headers.
  sqlite_vfs = shared_module('pmraid-sqlite', sqlite_vfs_sources,
    dependencies: [pmraid_dep, dependency('threads'),
      sqlite_dep.partial_dependency(compile_args: true, includes: true)],
    include_directories: include_directories('../../tools'),
    gnu_symbol_visibility: 'hidden',
    install: true)
endif
