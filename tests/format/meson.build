# SPDX-License-Identifier: BSD-3-Clause
test('format-encoding', executable('test_encoding', 'test_encoding.c', dependencies: internal_test),
  suite: 'format',
  timeout: 300)

test('format-features',
  executable('test_features', 'test_features.c', link_args: '-Wl,--wrap=member_list_system',
    dependencies: [internal_test, injury_dep]),
  suite: 'format',
  timeout: 300)

test('format-map_records',
  executable('test_map_records', 'test_map_records.c', dependencies: internal_test),
  suite: 'format',
  timeout: 300)
