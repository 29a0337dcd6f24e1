# SPDX-License-Identifier: BSD-3-Clause
# The library as a guest in a program: its signals, threads and loader.
every_call_lib = static_library('every-call', 'every_call.c', dependencies: support_dep)

host_tests = {
  'cancel': [],
  'cancel_faults': injury_lib,
  'handlers': injury_lib,
  'masks': injury_lib,
  'poison': injury_lib,
}
if is_variable('rig_lib')
  host_tests += {'cancel_remote': rig_lib}
endif

foreach name, helpers : host_tests
  test('host-' + name,
    executable('test_' + name, 'test_' + name + '.c', link_with: [every_call_lib, helpers],
      dependencies: [support_dep, pmraid_dep, dependency('threads')]),
    suite: 'host',
    timeout: 300)
endforeach

test('host-dlopen',
  executable('test_dlopen', 'test_dlopen.c',
    include_directories: [public_include, include_directories('../support')],
    dependencies: [cmocka_dep, dependency('dl'), dependency('threads')]),
  args: [shared_module('ballast', 'ballast.c'), pmraid_shared],
  suite: 'host',
  timeout: 300)
