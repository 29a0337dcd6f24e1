# SPDX-License-Identifier: BSD-3-Clause
# The shared library, through its public header only.
unit_tests = ['create', 'handles', 'layout', 'map', 'model', 'open', 'threads']
unit_tests += ['epochs', 'kill', 'recovery']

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
