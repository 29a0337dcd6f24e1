# SPDX-License-Identifier: BSD-3-Clause
project('libpmraid', 'c',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.0.0',
  # werror: a parent project's -Werror does not reach us.
  default_options: ['c_std=gnu11', 'warning_level=2', 'werror=false', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE',
  '-Wconversion', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wvla',
  language: 'c')
have_probes = cc.has_header('sys/sdt.h', required: get_option('probes'))

public_include = include_directories('include')
install_headers('include/libpmraid.h')

# A subproject is the library alone, and the parts that are enabled by name.
every_part = not meson.is_subproject() or get_option('tests').enabled()

subdir('src')
subdir('tools')
subdir('plugins')
if every_part
  subdir('examples')
endif
if every_part or have_tools
  subdir('data')
endif
if every_part or get_option('man').enabled()
  subdir('doc/man')
endif

tests_option = get_option('tests').disable_auto_if(not every_part).require(have_tools,
  error_message: 'the tests run the tools; install json-c and leave -Dtools on')
cmocka_dep = dependency('cmocka', required: tests_option)
if cmocka_dep.found()
  subdir('tests')
endif
