# SPDX-License-Identifier: BSD-3-Clause
# The library as a guest in a program: its signals, threads and children.
foreach name : ['poison']
  test('host-' + name,
    executable('test_' + name, 'test_' + name + '.c', link_with: injury_lib,
      dependencies: [support_dep, pmraid_dep, dependency('threads')]),
    suite: 'host',
    timeout: 300)
endforeach
