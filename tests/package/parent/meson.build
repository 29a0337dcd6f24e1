# SPDX-License-Identifier: BSD-3-Clause
# A user's project, with options that libpmraid itself could not be built with.
project('parent', 'c',
  default_options: ['c_std=c99', 'warning_level=3', 'werror=true', 'default_library=static'])

executable('hello', 'hello.c', c_args: '-D_POSIX_C_SOURCE=200809L',
  dependencies: dependency('libpmraid'))
