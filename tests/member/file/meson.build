# SPDX-License-Identifier: BSD-3-Clause
member_tests = ['files', 'locks', 'names']

# A sanitizer takes address space of its own as it goes.
if get_option('b_sanitize') == 'none'
  member_tests += 'address_space'
endif

foreach name : member_tests
  test('file-' + name,
    executable('test_' + name, 'test_' + name + '.c', 'places.c',
      dependencies: [support_dep, internal_dep]),
    suite: 'member',
    timeout: 120)
endforeach

test('file-eadr',
  executable('test_eadr', 'test_eadr.c', dependencies: fake_files_test),
  suite: 'member',
  timeout: 300)
