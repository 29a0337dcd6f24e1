# SPDX-License-Identifier: BSD-3-Clause
harness_sources = files('avx2_gfni_emulated.c', 'avx512_emulated.c', 'avx512_gfni_emulated.c',
  'harness.c')

# -Wno-psabi: SIMDe passes 64-byte vectors by value between static functions.
kernel_harness = static_library('kernel-harness', harness_sources,
  c_args: '-Wno-psabi',
  include_directories: src_include,
  dependencies: support_dep)

foreach name : ['loops', 'races', 'select']
  test('kernel-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      link_with: kernel_harness,
      dependencies: [support_dep, internal_dep, dependency('libxxhash')]),
    suite: 'kernel',
    timeout: 300)
endforeach

test('kernel-recorded',
  executable('test_recorded', 'test_recorded.c', harness_sources,
    base_sources, kernel_sources,
    c_args: ['-DPMRAID_RECORD', '-Wno-psabi'],
    include_directories: src_include,
    dependencies: support_dep),
  suite: 'kernel',
  timeout: 300)
