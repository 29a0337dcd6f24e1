# SPDX-License-Identifier: BSD-3-Clause
harness_sources = files('avx2_gfni_emulated.c', 'avx512_emulated.c', 'avx512_gfni_emulated.c',
  'harness.c')

# -Wno-psabi: SIMDe passes 64-byte vectors by value between static functions. -O1: it is slow to
# compile, and the code that it yields is never the product's.
harness_args = ['-Wno-psabi', '-O1']

kernel_harness = static_library('kernel-harness', harness_sources,
  c_args: harness_args,
  include_directories: src_include,
  dependencies: support_dep)

foreach name : ['loops', 'races', 'select']
  test('cpu-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      link_with: kernel_harness,
      dependencies: [support_dep, internal_dep, dependency('libxxhash')]),
    suite: 'cpu',
    timeout: 300)
endforeach

# The kernels with a recorder at the persistence seam. The crash simulator links them too.
recorded_kernels = static_library('kernels-recorded', base_sources, cpu_sources,
  c_args: '-DPMRAID_RECORD',
  include_directories: [public_include, src_include],
  dependencies: library_deps)

recorded_harness = static_library('kernel-harness-recorded', harness_sources,
  c_args: ['-DPMRAID_RECORD', harness_args],
  include_directories: src_include,
  dependencies: support_dep)

foreach name : ['recorded', 'spread']
  test('cpu-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      c_args: '-DPMRAID_RECORD',
      link_with: [recorded_harness, recorded_kernels],
      include_directories: src_include,
      dependencies: [support_dep, dependency('libxxhash')]),
    suite: ['cpu', 'crash'],
    timeout: 300)
endforeach
