# SPDX-License-Identifier: BSD-3-Clause
machine_wraps = []
foreach name : ['topology_read', 'file_open', 'member_make', 'member_plan', 'sched_getcpu',
    'sched_setaffinity']
  machine_wraps += '-Wl,--wrap=' + name
endforeach

# On a pretended machine with five nodes.
test('volume-placement',
  executable('test_placement', 'test_placement.c', 'machine.c',
    link_args: machine_wraps,
    dependencies: internal_test),
  suite: 'volume',
  timeout: 300)
