# SPDX-License-Identifier: BSD-3-Clause
hello_exe = executable('hello', 'hello.c', dependencies: pmraid_dep)

if get_option('tests').allowed()
  test('hello', hello_exe, args: meson.current_build_dir(), suite: 'examples')
endif
