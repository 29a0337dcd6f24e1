# SPDX-License-Identifier: BSD-3-Clause
cli_test_args = [
  '-DTOOLS_DIR="@0@"'.format(import('fs').parent(pmraid_exe.full_path())),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
cli_test_deps = [cmocka_dep, cli_json_dep]
cli_harness = static_library('cli_harness', 'harness.c', 'holder.c',
  c_args: cli_test_args, dependencies: cli_test_deps)

cli_tests = ['usage', 'create', 'transfer', 'report', 'recover', 'repair', 'scrub', 'monitor',
             'discovery']
if libnbd_dep.found()
  cli_tests += 'remote'
endif

foreach name : cli_tests
  test('cli_' + name,
    executable('test_cli_' + name, 'test_' + name + '.c',
      c_args: cli_test_args, link_with: cli_harness, dependencies: cli_test_deps),
    depends: [pmraid_exe, pmraid_create_exe], suite: 'cli', timeout: 180)
endforeach
