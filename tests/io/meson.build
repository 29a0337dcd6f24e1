# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'batch_threads': injury_test,
  'batches': injury_test,
  'corruption': injury_test,
  'faults': injury_test,
  'large_pages': injury_test,
  'last_resort': injury_test,
  'lost': injury_test,
  'lost_strips': injury_test,
  'model': public_test,
  'readv': injury_test,
  'space': injury_test,
  'threads': public_test,
  'unreliable': injury_test,
}
  # At each jump out of a handler on its alternate stack, ASan reads /proc/self/maps.
  env = name in ['faults', 'readv', 'space'] ? ['ASAN_OPTIONS=use_sigaltstack=0'] : []
  # The thread sanitizer makes a scrub slow, and these have no threads that race.
  if get_option('b_sanitize') == 'thread' and name in ['faults', 'lost', 'lost_strips']
    env += 'PMRAID_TEST_QUICK=1'
  endif
  test('io-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    env: env,
    suite: 'io',
    timeout: 300)
endforeach

# A sanitizer makes system calls of its own, and owns malloc.
if get_option('b_sanitize') == 'none'
  foreach name : ['batch_memory', 'data_path']
    test('io-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: public_test),
      suite: 'io',
      timeout: 300)
  endforeach
endif

# With a pretended page size.
test('io-pages',
  executable('test_pages', 'test_pages.c', dependencies: [fake_files_test, injury_dep]),
  suite: 'io',
  timeout: 300)

timing_wraps = []
foreach name : ['damage_set_bouncing', 'heal_span']
  timing_wraps += '-Wl,--wrap=' + name
endforeach

# The wrapped calls are the moments at which it fills the file system.
test('io-space_timing',
  executable('test_space_timing', 'test_space_timing.c',
    link_args: timing_wraps,
    dependencies: [fake_files_test, injury_dep]),
  suite: 'io',
  timeout: 300)
