# SPDX-License-Identifier: BSD-3-Clause
if not rocksdb_dep.found()
  subdir_done()
endif

foreach name : ['damage', 'limits', 'model']
  program = executable('test_rocksdb_store_' + name, 'test_' + name + '.cpp',
    cpp_args: rocksdb_cpp_args,
    override_options: rocksdb_options,
    dependencies: [rocksdb_store_dep, name == 'damage' ? injury_test : public_test])
  test('rocksdb-store-' + name, program, suite: 'rocksdb', timeout: 300)
  if name == 'limits'
    test('rocksdb-store-threads', program, args: 'threads', suite: 'rocksdb', timeout: 300)
  endif
endforeach

test('rocksdb-file-system',
  executable('test_rocksdb_file_system', 'test_file_system.cpp',
    cpp_args: rocksdb_cpp_args,
    override_options: rocksdb_options,
    dependencies: [rocksdb_fs_dep, rocksdb_store_needs, injury_test]),
  suite: 'rocksdb', timeout: 300)

test('rocksdb-tool', find_program('tool.sh'), args: [rocksdb_tool, pmraid_exe],
  suite: 'rocksdb', timeout: 300)
test('rocksdb-interrupt',
  executable('test_rocksdb_interrupt', 'test_interrupt.cpp',
    cpp_args: rocksdb_cpp_args,
    override_options: rocksdb_options,
    dependencies: [rocksdb_store_dep, public_test]),
  args: rocksdb_tool, suite: 'rocksdb', timeout: 300)
test('old_rocksdb_volumes_still_work', find_program('old_volumes.sh'),
  args: [rocksdb_tool, pmraid_exe], suite: ['rocksdb', 'compat'], timeout: 300)

if cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')
  test('rocksdb_layout_survives_any_bytes', find_program('fuzz.sh'),
    args: executable('fuzz-rocksdb-layout', 'fuzz_layout.cpp', rocksdb_store_sources,
      cpp_args: [rocksdb_cpp_args, '-fsanitize=fuzzer-no-link'],
      link_args: '-fsanitize=fuzzer',
      override_options: rocksdb_options,
      dependencies: [rocksdb_store_dep, pmraid_dep]),
    suite: ['rocksdb', 'fuzz'], timeout: 300)
else
  # Compiled in any case, so that the linters see it.
  static_library('fuzz-rocksdb-layout', 'fuzz_layout.cpp',
    cpp_args: rocksdb_cpp_args,
    override_options: rocksdb_options,
    dependencies: rocksdb_store_needs)
endif

subdir('db')
