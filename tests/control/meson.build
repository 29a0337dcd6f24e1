# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'control': public_test,
  'veto': public_test,
}
  test('control-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'control',
    timeout: 300)
endforeach

# Its internal names reach what the public calls cannot make a writer send.
test('control-control_ends',
  executable('test_control_ends', 'test_control_ends.c',
    dependencies: internal_test),
  suite: 'control',
  timeout: 300)
