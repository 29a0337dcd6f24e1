# SPDX-License-Identifier: BSD-3-Clause
machine_wraps = []
foreach name : ['topology_read', 'sched_getcpu', 'sched_setaffinity']
  machine_wraps += '-Wl,--wrap=' + name
endforeach

# On a pretended machine with five nodes.
test('volume-placement',
  executable('test_placement', 'test_placement.c', 'machine.c',
    link_args: machine_wraps,
    dependencies: fake_files_test),
  suite: 'volume',
  timeout: 300)
test('volume-zone_scrub',
  executable('test_zone_scrub', 'test_zone_scrub.c', 'machine.c',
    link_args: machine_wraps,
    dependencies: fake_files_test),
  suite: 'volume')
