# SPDX-License-Identifier: BSD-3-Clause
if not have_rdma
  subdir_done()
endif

# Linked before the library's own objects, this takes the place of verbs.
socket_fabric_lib = static_library('socket-fabric', 'socket_fabric.c', dependencies: internal_dep, pic: true)
socket_fabric_dep = declare_dependency(link_whole: socket_fabric_lib,
  include_directories: include_directories('.'))

# The shared library over sockets. With this directory in LD_LIBRARY_PATH, the tools use it.
pmraid_over_sockets = shared_library('pmraid',
  objects: internal_lib.extract_objects(core_sources, member_backend_sources, rdma_sources),
  link_whole: socket_fabric_lib,
  link_args: ['-Wl,--version-script=' + version_script, '-Wl,-z,nodelete'],
  dependencies: library_deps,
  version: meson.project_version())

far_dep = declare_dependency(link_with: static_library('far', 'far.c', dependencies: support_dep),
  include_directories: include_directories('.'),
  link_args: '-Wl,--wrap=main',
  dependencies: support_dep)

foreach name : ['mirror']
  test('rdma-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      dependencies: [socket_fabric_dep, far_dep, internal_dep]),
    suite: 'rdma',
    timeout: 300)
endforeach

# For the guest.
executable('verbs_mirror', 'test_mirror.c', dependencies: [far_dep, pmraid_dep])
