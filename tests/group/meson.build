# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'layout': public_test,
  'strips': public_test,
  'table': injury_test,
}
  test('group-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'group',
    timeout: 300)
endforeach
