# SPDX-License-Identifier: BSD-3-Clause
foreach name : ['attach', 'grow', 'laundering', 'mismatches', 'proof', 'repair',
  'replay_checksums', 'rescue', 'reshape_stress', 'scrub', 'scrub_checksums', 'stress']
  # The thread sanitizer makes a scrub slow, and only the stress tests have threads that race.
  quick = get_option('b_sanitize') == 'thread' and not name.endswith('stress')
  test('repair-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: injury_test),
    env: quick ? ['PMRAID_TEST_QUICK=1'] : [],
    suite: 'repair',
    timeout: 300)
endforeach
