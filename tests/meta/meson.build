# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'epochs': public_test,
  'findings': injury_test,
  'holes': injury_test,
  'lost_map': [internal_test, injury_dep],
  'old_copies': injury_test,
  'overwritten': injury_test,
  'reclaim': injury_test,
  'rename': injury_test,
  'superblocks': injury_test,
}
  test('meta-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'meta',
    timeout: 300)
endforeach

# With pretended devices under the members.
test('meta-health',
  executable('test_health', 'test_health.c', dependencies: fake_files_test),
  suite: 'meta',
  timeout: 300)
