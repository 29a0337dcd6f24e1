# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'backends': internal_test,
  'handlers': injury_test,
}
  test('member-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'member',
    timeout: 300)
endforeach

subdir('file')
subdir('nbd')
