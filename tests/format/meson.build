# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'encoding': internal_test,
  'features': injury_test,
}
  test('format-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'format',
    timeout: 300)
endforeach
