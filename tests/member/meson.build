# SPDX-License-Identifier: BSD-3-Clause
foreach name : ['files', 'locks', 'names']
  test('member-' + name,
    executable('test_' + name, 'test_' + name + '.c', 'places.c',
      dependencies: [support_dep, internal_dep]),
    suite: 'member',
    timeout: 120)
endforeach
