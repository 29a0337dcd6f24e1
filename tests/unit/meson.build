# SPDX-License-Identifier: BSD-3-Clause
# The shared library, through its public header only.
unit_tests = ['create', 'handles', 'layout', 'map', 'model', 'open', 'threads']
unit_tests += ['epochs', 'kill', 'recovery']
unit_tests += 'control'

# A sanitizer makes system calls of its own, and owns malloc.
if get_option('b_sanitize') == 'none'
  unit_tests += 'data_path'
endif

foreach name : unit_tests
  test(name,
    executable('test_' + name, 'test_' + name + '.c',
      dependencies: [support_dep, pmraid_dep, dependency('threads')]),
    suite: 'unit',
    timeout: 300)
endforeach

# The library's own objects, with pretended devices under its members.
test('health',
  executable('test_health', 'test_health.c',
    link_args: ['-Wl,--wrap=member_read_health', '-Wl,--wrap=member_clear'],
    dependencies: [support_dep, internal_dep]),
  suite: 'unit',
  timeout: 300)

# The exception: what the public calls cannot make a holder send.
test('control-ends',
  executable('test_control_ends', 'test_control_ends.c', dependencies: [support_dep, internal_dep]),
  suite: 'unit')

# These replace msync, so they stay out of the support library that every test links.
injury_lib = static_library('injury', files('../support/inject.c', '../support/injury.c'),
  dependencies: support_dep)

foreach name : ['faults', 'lost', 'repair', 'scrub', 'stress']
  # Only one of them has threads that race, and the thread sanitizer makes a scrub slow.
  quick = get_option('b_sanitize') == 'thread' and name != 'stress'
  test(name,
    executable('test_' + name, 'test_' + name + '.c', link_with: injury_lib,
      dependencies: [support_dep, pmraid_dep, dependency('threads')]),
    env: quick ? ['PMRAID_TEST_QUICK=1'] : [],
    suite: 'unit',
    timeout: 300)
endforeach

# The library's own objects, on a pretended machine with five nodes.
machine_wraps = []
foreach name : ['topology_read', 'member_open', 'member_make', 'member_plan', 'sched_getcpu',
    'sched_setaffinity']
  machine_wraps += '-Wl,--wrap=' + name
endforeach
test('placement',
  executable('test_placement', 'test_placement.c', 'machine.c',
    link_args: machine_wraps,
    dependencies: [support_dep, internal_dep]),
  suite: 'unit',
  timeout: 300)

# The library's own objects, with a pretended page size.
test('pages',
  executable('test_pages', 'test_pages.c', link_with: injury_lib,
    link_args: '-Wl,--wrap=member_read_health',
    dependencies: [support_dep, internal_dep]),
  suite: 'unit',
  timeout: 300)
