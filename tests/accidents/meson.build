# SPDX-License-Identifier: BSD-3-Clause
# What other hands do to members, through the public header only.
foreach name : ['overwritten', 'old_copies', 'proof', 'reclaim', 'superblocks']
  test('accidents-' + name,
    executable('test_' + name, 'test_' + name + '.c', 'accidents.c', link_with: injury_lib,
      dependencies: [support_dep, pmraid_dep, dependency('threads')]),
    suite: 'accidents',
    timeout: 300)
endforeach
