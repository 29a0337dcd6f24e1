# SPDX-License-Identifier: BSD-3-Clause
src_include = include_directories('.')

libnbd_dep = dependency('libnbd', version: '>=1.10', required: get_option('remote'))

rdmacm_dep = dependency('librdmacm', required: get_option('rdma'))
have_rdma = rdmacm_dep.found() and dependency('libcrypto', required: get_option('rdma')).found()

linked_modules = ['libpmem2', 'libndctl', 'libdaxctl', 'numa', 'uuid', 'libisal']
linked_modules += have_rdma ? ['libcrypto'] : []
# The seam has instructions of its own for these two.
if host_machine.cpu_family() not in ['x86_64', 'aarch64']
  linked_modules += 'libpmem'
endif
linked_deps = []
foreach name : linked_modules + ['threads', 'dl']
  linked_deps += dependency(name)
endforeach
library_deps = linked_deps + [
  # Inlined into each kernel, so that the hash uses that kernel's instruction set.
  dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  # Loaded when they are first needed.
  libnbd_dep.partial_dependency(compile_args: true, includes: true),
  rdmacm_dep.partial_dependency(compile_args: true, includes: true),
]

# From the bottom up. Each folder calls only those before it.
layers = ['base', 'cpu', 'format', 'platform', 'fabric', 'member', 'target', 'group', 'volume',
  'meta', 'io', 'map', 'assemble', 'rescue', 'repair', 'backup', 'control', 'api']
foreach layer : layers
  subdir(layer)
endforeach

# All but the member backends, so that a test can bring members of its own.
core_sources = [base_sources, cpu_sources, format_sources, platform_sources, member_sources,
  group_sources, volume_sources, meta_sources, io_sources, map_sources, assemble_sources,
  rescue_sources, repair_sources, backup_sources, control_sources, api_sources]

rdma_sources = [fabric_sources, rdma_backend_sources, target_sources]

# The sources are compiled once, here, for both libraries and the tests. Nothing can interpose on
# an internal name, so the compiler may inline it and the linker binds it directly.
internal_lib = static_library('pmraid-internal', core_sources, member_backend_sources,
  rdma_sources, verbs_sources,
  c_args: [cc.get_supported_arguments('-fno-semantic-interposition', '-fno-plt'),
    have_probes ? '-DHAVE_PROBES' : []],
  include_directories: [public_include, src_include],
  dependencies: library_deps,
  override_options: 'b_lto=false', # objcopy, below, cannot hide the names in LTO's objects
  pic: true)

# nodelete: the SIGBUS and fork handlers must outlive a dlclose().
version_script = meson.current_source_dir() / 'libpmraid.map'
pmraid_shared = shared_library('pmraid',
  link_whole: internal_lib,
  link_args: ['-Wl,--version-script=' + version_script, '-Wl,-Bsymbolic-functions',
    '-Wl,-z,nodelete'],
  link_depends: version_script,
  dependencies: library_deps,
  version: meson.project_version(),
  install: true)

# The static library is one object in which only pmraid_* is global, so that no internal name can
# clash with one of the program's.
merged_object = custom_target('pmraid-merged.o',
  input: internal_lib,
  output: 'pmraid-merged.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@',
    '-Wl,--whole-archive', '@INPUT@', '-Wl,--no-whole-archive'])
localised_object = custom_target('pmraid.o',
  input: merged_object,
  output: 'pmraid.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=pmraid_*',
    '--keep-global-symbol=_.stapsdt.base', # shared with the program's own probes
    '@INPUT@', '@OUTPUT@'])
pmraid_static = static_library('pmraid', localised_object,
  link_language: 'c',
  install: true)

import('pkgconfig').generate(pmraid_shared,
  name: 'libpmraid',
  description: 'Software RAID for persistent memory',
  libraries_private: [linked_deps, '-Wl,-z,nodelete'])

foreach name : ['pmraid-config.cmake', 'pmraid-config-version.cmake']
  configure_file(input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'static_modules': ' '.join(linked_modules),
      'pointer_bytes': cc.sizeof('void *'),
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake/pmraid',
    install_tag: 'devel')
endforeach

pmraid_dep = declare_dependency(link_with: pmraid_shared, include_directories: public_include)
meson.override_dependency('libpmraid', pmraid_dep)
