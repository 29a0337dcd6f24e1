# SPDX-License-Identifier: BSD-3-Clause
pmraid_bench_exe = executable('pmraid-bench',
  'benchmark.c',
  'layout.c',
  'machine.c',
  'main.c',
  'recovery.c',
  'reporter_json.c',
  'reporter_table.c',
  'runner.c',
  'scratch.c',
  'subject_pmraid.c',
  'subject_raw.c',
  'victim.c',
  'workload.c',
  include_directories: include_directories('..'),
  link_with: cli_lib,
  dependencies: [cli_deps, dependency('libpmem2'), dependency('threads')],
  install: true)

if get_option('tests').allowed()
  test('bench', find_program('test-bench'), args: pmraid_bench_exe, suite: 'bench', timeout: 120)
endif
