# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'map': public_test,
  'poison': injury_test,
}
  test('map-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'map',
    timeout: 300)
endforeach
