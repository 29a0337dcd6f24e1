# SPDX-License-Identifier: BSD-3-Clause
# What other hands do to members, through the public header only.
foreach name : ['overwritten', 'old_copies', 'holes', 'proof', 'reclaim', 'space', 'large_pages',
    'superblocks']
  test('accidents-' + name,
    executable('test_' + name, 'test_' + name + '.c', 'accidents.c', 'tmpfs.c',
      link_with: injury_lib,
      dependencies: [support_dep, pmraid_dep, dependency('threads')]),
    suite: 'accidents',
    timeout: 300)
endforeach

# The library's own objects, so that it can hold the locks that a call must not need.
test('accidents-lost_map',
  executable('test_lost_map', 'test_lost_map.c', link_with: injury_lib,
    dependencies: [support_dep, internal_dep]),
  suite: 'accidents',
  timeout: 300)

timing_wraps = []
foreach name : ['damage_set_standing_in', 'settle_span', 'member_clear', 'member_try_store']
  timing_wraps += '-Wl,--wrap=' + name
endforeach
test('accidents-space_timing',
  executable('test_space_timing', 'test_space_timing.c', 'accidents.c', 'tmpfs.c',
    link_args: timing_wraps, link_with: injury_lib, dependencies: [support_dep, internal_dep]),
  suite: 'accidents',
  timeout: 300)
