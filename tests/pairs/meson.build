# SPDX-License-Identifier: BSD-3-Clause
pairs_sources = files('backup.c', 'features.c', 'handles.c', 'maps.c', 'operations.c', 'recovery.c',
  'table.c', 'test_pairs.c', 'trial.c', 'volume.c', '../member/nbd/server.c')
pairs_deps = [support_dep]
pairs_libs = []
pairs_modules = []
pairs_args = []

# The test skips the cells of a part that is left out here.
if is_variable('rig_lib')
  pairs_sources += 'nbd.c'
endif
if have_rdma
  pairs_sources += 'rdma.c'
  pairs_libs += rdma_rig_lib
  pairs_deps += [socket_fabric_dep, far_dep]
endif
if is_variable('sqlite_harness')
  pairs_sources += 'sqlite.c'
  pairs_libs += sqlite_harness
  pairs_deps += [sqlite_dep, dependency('libxxhash')]
  pairs_modules += sqlite_vfs
endif
if is_variable('rocksdb_harness')
  pairs_sources += 'rocksdb.c'
  pairs_libs += rocksdb_harness
  pairs_deps += rocksdb_fs_dep
endif
if is_variable('nbd_test_client') and is_variable('rig_lib')
  pairs_library = have_rdma ? pmraid_over_sockets : pmraid_shared
  pairs_sources += 'nbdkit.c'
  pairs_deps += nbd_client_dep
  pairs_modules += [nbdkit_plugin, pairs_library]
  pairs_args += ['-DPLUGIN="@0@"'.format(nbdkit_plugin.full_path()),
    '-DLIBRARY_DIR="@0@"'.format(import('fs').parent(pairs_library.full_path()))]
endif

# The program has the library in it and exports its calls, so that SQLite and RocksDB also get the
# one whose RDMA runs over sockets.
test('pairs',
  executable('test_pairs', pairs_sources,
    objects: internal_lib.extract_objects(core_sources, member_backend_sources, rdma_sources),
    c_args: pairs_args,
    include_directories: src_include,
    link_with: pairs_libs,
    dependencies: pairs_deps,
    export_dynamic: true),
  args: files('../../doc/combinations.md'),
  depends: pairs_modules,
  suite: 'pairs',
  timeout: 900)
