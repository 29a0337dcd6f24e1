# SPDX-License-Identifier: BSD-3-Clause
cli_test_args = [
  '-DTOOLS_PATH="@0@:@1@"'.format(import('fs').parent(pmraid_exe.full_path()),
    meson.current_build_dir()),
  '-DMANUAL="@0@"'.format(meson.project_source_root() / 'doc/operations.md'),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
cli_test_deps = [cmocka_dep, cli_json_dep]
cli_harness = static_library('cli_harness', 'harness.c', 'application.c',
  c_args: cli_test_args, dependencies: cli_test_deps)

# The tool itself, on a machine whose files pretend to be other kinds of member.
pretend_wraps = []
foreach name : ['survey_take', 'member_get_info', 'spare_get_info', 'zone_get_info', 'examine']
  pretend_wraps += '-Wl,--wrap=pmraid_' + name
endforeach
pretend_exe = executable('pmraid-pretend', 'pretend.c',
  objects: pmraid_exe.extract_objects('pmraid.c'),
  link_args: pretend_wraps, link_with: cli_lib, dependencies: cli_deps)

dawdling_exe = executable('pmraid-dawdling', 'dawdling.c',
  objects: pmraid_exe.extract_objects('pmraid.c'),
  link_args: '-Wl,--wrap=pmraid_open', link_with: cli_lib, dependencies: cli_deps)

poisoned_exe = executable('poisoned-application', 'poisoned_application.c',
  link_with: injury_lib, dependencies: [support_dep, pmraid_dep])
displacing_exe = executable('displacing-application', 'displacing_application.c', dependencies: pmraid_dep)
mapping_exe = executable('mapping-application', 'mapping_application.c', dependencies: pmraid_dep)

cli_tests = ['usage', 'create', 'transfer', 'report', 'recover', 'repair', 'scrub', 'monitor',
             'discovery', 'words', 'risks', 'loss', 'accidents', 'trust', 'strips', 'checksums',
             'backup', 'shape']
if libnbd_dep.found()
  cli_tests += 'remote'
endif

foreach name : cli_tests
  test('cli_' + name,
    executable('test_cli_' + name, 'test_' + name + '.c',
      c_args: cli_test_args, link_with: cli_harness, dependencies: cli_test_deps),
    depends: [pmraid_exe, pmraid_create_exe, pretend_exe, dawdling_exe, poisoned_exe, displacing_exe],
    suite: 'cli', timeout: 180)
endforeach

test('cli_maps',
  executable('test_cli_maps', 'test_maps.c',
    c_args: cli_test_args, link_with: [cli_harness, injury_lib], dependencies: [cli_test_deps, support_dep, pmraid_dep]),
  depends: [pmraid_exe, mapping_exe], suite: 'cli', timeout: 180)

later_exe = executable('pmraid-later', 'later.c',
  objects: pmraid_exe.extract_objects('pmraid.c'),
  link_args: '-Wl,--wrap=time', link_with: cli_lib, dependencies: cli_deps)

test('cli_status',
  executable('test_cli_status', 'test_status.c',
    c_args: cli_test_args, link_with: cli_harness, dependencies: cli_test_deps),
  depends: [pmraid_exe, pretend_exe, later_exe, poisoned_exe, mapping_exe], suite: 'cli', timeout: 300)

if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  test('cli_promtool', find_program('test-promtool'), args: pmraid_exe, suite: 'cli', timeout: 360)
endif
