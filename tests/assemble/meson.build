# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'create': public_test,
  'kill': public_test,
  'open': public_test,
  'recovery': public_test,
}
  test('assemble-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'assemble',
    timeout: 300)
endforeach
