# SPDX-License-Identifier: BSD-3-Clause
rescued_lib = static_library('rescued', 'rescued.c', dependencies: support_dep)

foreach name : ['stale', 'wiped', 'logs']
  test('rescue-' + name,
    executable('test_' + name, 'test_' + name + '.c', link_with: rescued_lib,
      dependencies: injury_test),
    env: get_option('b_sanitize') == 'thread' ? ['PMRAID_TEST_QUICK=1'] : [],
    suite: 'rescue',
    timeout: 300)
endforeach

test('rescue-doubt', executable('test_doubt', 'test_doubt.c', dependencies: internal_test),
  suite: 'rescue', timeout: 120)

test('rescue-command',
  executable('test_command', 'test_command.c', link_with: cli_harness,
    c_args: cli_test_args + ['-DHAS_REMOTE=@0@'.format(libnbd_dep.found().to_int())],
    dependencies: cli_test_deps),
  depends: pmraid_exe, suite: 'rescue', timeout: 180)
