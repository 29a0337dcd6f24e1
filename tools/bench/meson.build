# SPDX-License-Identifier: BSD-3-Clause
bench_peers = [dependency('libpmem2'), dependency('libpmem'), dependency('libisal')]
bench_args = []
foreach name : ['libpmemobj', 'libpmemblk']
  peer = dependency(name, required: false)
  if peer.found()
    bench_peers += peer
    bench_args += '-DHAVE_' + name.to_upper()
  endif
endforeach

pmraid_bench_exe = executable('pmraid-bench',
  'benchmark.c',
  'catalogue.c',
  'choices.c',
  'layout.c',
  'machine.c',
  'main.c',
  'mapping.c',
  'overhead.c',
  'pass.c',
  'recovery.c',
  'reporter_json.c',
  'reporter_table.c',
  'runner.c',
  'scratch.c',
  'subject_isal.c',
  'subject_pmdk.c',
  'subject_pmraid.c',
  'subject_raw.c',
  'victim.c',
  'workload.c',
  include_directories: include_directories('..'),
  link_with: cli_lib,
  dependencies: [cli_deps, bench_peers, dependency('threads')],
  c_args: bench_args,
  install: true)

if get_option('tests').allowed()
  test('bench', find_program('test-bench'), args: pmraid_bench_exe, suite: 'bench', timeout: 120)
endif
