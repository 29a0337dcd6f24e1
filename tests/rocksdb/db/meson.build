# SPDX-License-Identifier: BSD-3-Clause
# Real RocksDB on a volume. The programs link the library, and the scripts preload it.

# RocksDB's own synchronisation is hidden from a thread sanitizer that it was not built with.
if get_option('b_sanitize') == 'thread'
  subdir_done()
endif

rocksdb_db_deps = [injury_test, rocksdb_fs_dep]
rocksdb_harness = static_library('rocksdb_harness', 'bridge.cpp', 'harness.c', 'ledger.c',
  override_options: ['cpp_std=c++17'], dependencies: rocksdb_db_deps)

rocksdb_db_tests = {'errors': [], 'features': [], 'full': [], 'kills': [], 'planted': [],
  'refusals': [], 'volume': []}
if is_variable('rig_lib')
  rocksdb_db_tests += {'remote': rig_lib}
endif
foreach name, libraries : rocksdb_db_tests
  test('rocksdb-db-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      include_directories: include_directories('../../member/nbd'),
      link_with: [rocksdb_harness, libraries], dependencies: rocksdb_db_deps),
    suite: 'rocksdb', timeout: 600)
endforeach

# A stock program cannot load a module that needs a sanitizer's runtime.
if find_program('db_bench', required: get_option('rocksdb')).found() and get_option('b_sanitize') == 'none'
  test('rocksdb-db-tools', find_program('tools.sh'), args: [rocksdb_fs, pmraid_exe],
    suite: 'rocksdb', timeout: 300)
  test('rocksdb-db-bench', find_program('bench.sh'), args: pmraid_bench_exe, depends: rocksdb_fs,
    suite: ['rocksdb', 'bench'], timeout: 300)
endif
