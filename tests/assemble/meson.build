# SPDX-License-Identifier: BSD-3-Clause
foreach name, deps : {
  'create': public_test,
  'empty_slots': public_test,
  'kill': public_test,
  'open': public_test,
  'recovery': public_test,
}
  test('assemble-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'assemble',
    timeout: 300)
endforeach

test('assemble-threads',
  executable('test_threads', 'test_threads.c', '../volume/machine.c',
    link_args: machine_wraps + '-Wl,--wrap=pthread_create',
    dependencies: fake_files_test),
  suite: 'assemble',
  timeout: 300)

test('assemble-search',
  executable('test_search', 'test_search.c',
    link_args: '-Wl,--wrap=member_list_system',
    dependencies: [injury_dep, internal_test]),
  suite: 'assemble',
  timeout: 120)
