# SPDX-License-Identifier: BSD-3-Clause
every_call_dep = declare_dependency(
  link_with: static_library('every-call', 'every_call.c', dependencies: support_dep))

api_tests = {
  'cancel': [every_call_dep, public_test],
  'cancel_faults': [every_call_dep, injury_test],
  'handles': public_test,
  'masks': [every_call_dep, injury_test],
}
if is_variable('rig_lib')
  api_tests += {'cancel_remote': [every_call_dep, declare_dependency(link_with: rig_lib), public_test]}
endif

foreach name, deps : api_tests
  test('api-' + name, executable('test_' + name, 'test_' + name + '.c', dependencies: deps),
    suite: 'api',
    timeout: 300)
endforeach

test('api-match',
  executable('test_match', 'test_match.c',
    link_args: '-Wl,--wrap=member_list_system',
    dependencies: internal_test),
  suite: 'api',
  timeout: 300)

test('api-dlopen',
  executable('test_dlopen', 'test_dlopen.c',
    include_directories: [public_include, include_directories('../support')],
    dependencies: [cmocka_dep, dependency('dl'), dependency('threads')]),
  args: [shared_module('ballast', 'ballast.c'), pmraid_shared],
  suite: 'api',
  timeout: 300)
