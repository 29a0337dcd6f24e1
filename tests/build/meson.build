# SPDX-License-Identifier: BSD-3-Clause
sanitizers = get_option('b_sanitize')
probed = executable('probed', 'probed.c', dependencies: [pmraid_dep, dependency('threads')])

if sanitizers == 'none'
  header = meson.project_source_root() / 'include/libpmraid.h'
  test('libraries_export_exactly_the_header', find_program('exports.sh'),
    args: [header, pmraid_shared, pmraid_static],
    suite: 'build')
  test('layers_call_only_downward', find_program('layers.sh'),
    args: [internal_lib, meson.project_source_root() / 'src', layers],
    suite: 'build')
  test('manual_refers_to_what_exists', find_program('doc_links.sh'),
    args: meson.project_source_root(),
    suite: 'build')
  test('installed_library_serves_c99_and_cxx', find_program('installed.sh'),
    args: [meson.project_build_root(), files('consumer.c'), meson.project_version()],
    depends: [pmraid_shared, pmraid_static],
    suite: 'build', timeout: 120)
  if have_probes and not meson.is_cross_build()
    test('probes_give_their_arguments', find_program('probes.sh'),
      args: [pmraid_shared, probed, meson.project_source_root() / 'doc/tracing.md'],
      suite: 'build', timeout: 120)
  endif
  if host_machine.cpu_family() in ['x86_64', 'aarch64'] and get_option('optimization') in ['2', '3']
    test('machine_code_streams_flushes_and_fences', find_program('machine_code.sh'),
      args: [pmraid_shared, meson.project_source_root() / 'src', host_machine.cpu_family(),
        have_rdma ? [] : 'TARGET_STORED'],
      suite: 'build')
  endif
endif

# These are built in any case, so that the linters see them.
executable('consumer', 'consumer.c', dependencies: pmraid_dep)
static_library('disabled', '../../src/member/nbd/disabled.c', '../../src/member/rdma/disabled.c',
  '../../src/target/disabled.c', dependencies: internal_dep)
canary = executable('canary', 'canary.c', dependencies: dependency('threads'))

foreach sanitizer, report : {
  'address': 'heap-buffer-overflow',
  'undefined': 'signed integer overflow',
  'thread': 'data race',
}
  if sanitizers.contains(sanitizer)
    test(sanitizer + '_sanitizer_stops_a_planted_bug', find_program('canary.sh'),
      args: [canary, sanitizer, report],
      suite: 'build')
  endif
endforeach
