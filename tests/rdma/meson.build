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

rdma_rig_lib = static_library('rdma-rig', 'peer.c', 'rig.c',
  files('../member/nbd/load.c', '../member/nbd/server.c'),
  dependencies: [support_dep, internal_dep])

foreach name : ['faults', 'handshake', 'mirror', 'names', 'outages', 'requests', 'takeover', 'trips', 'uses']
  test('rdma-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      link_with: [rdma_rig_lib, injury_lib],
      dependencies: [socket_fabric_dep, far_dep, internal_dep]),
    suite: 'rdma',
    timeout: 300)
endforeach

test('rdma-bytes', executable('test_bytes', 'test_bytes.c', dependencies: [support_dep, internal_dep]),
  suite: 'rdma')

test('rdma-tools', find_program('test-tools'),
  args: [import('fs').parent(pmraid_exe.full_path()), meson.current_build_dir(),
    files('../../doc/remote.md')],
  depends: [pmraid_exe, pmraid_target_exe, pmraid_over_sockets],
  suite: ['rdma', 'cli'],
  timeout: 300)

subdir('fuzz')

# For the guest.
executable('verbs_mirror', 'test_mirror.c', dependencies: [far_dep, pmraid_dep])
