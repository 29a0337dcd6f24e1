# SPDX-License-Identifier: BSD-3-Clause
if not sqlite_dep.found()
  subdir_done()
endif

sqlite_test_deps = [support_dep, pmraid_dep, sqlite_dep, dependency('threads'),
  dependency('libxxhash'), cc.find_library('dl', required: false)]
sqlite_harness = static_library('sqlite_harness', 'growth.c', 'harness.c', 'holder.c',
  c_args: '-DMODULE="@0@"'.format(sqlite_vfs.full_path()),
  dependencies: sqlite_test_deps)

foreach name : ['batches', 'crash', 'grow', 'limits', 'model', 'names', 'pages', 'readers',
  'search', 'threads', 'waiting']
  test('sqlite-' + name,
    executable('test_sqlite_' + name, 'test_' + name + '.c',
      link_with: sqlite_harness, dependencies: sqlite_test_deps, export_dynamic: true),
    depends: sqlite_vfs, suite: 'sqlite', timeout: 300)
endforeach

# A stock program cannot load a module that needs a sanitizer's runtime.
sqlite_shell = find_program('sqlite3', required: get_option('sqlite'))
if sqlite_shell.found() and get_option('b_sanitize') == 'none'
  test('sqlite-shell', find_program('shell.sh'),
    args: [sqlite_shell.full_path(), sqlite_vfs, pmraid_exe,
      libnbd_dep.found() ? 'with-remote' : 'without-remote'],
    suite: 'sqlite', timeout: 300)
  test('old_databases_still_work', find_program('old_databases.sh'),
    args: [sqlite_shell.full_path(), sqlite_vfs, pmraid_exe],
    suite: ['sqlite', 'compat'], timeout: 60)
  test('sqlite-release', find_program('release.sh'),
    args: [sqlite_shell.full_path(), sqlite_vfs, pmraid_exe, pmraid_shared,
      meson.project_source_root(), cc.cmd_array()],
    suite: ['sqlite', 'compat'], timeout: 300)
endif
