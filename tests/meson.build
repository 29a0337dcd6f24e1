# SPDX-License-Identifier: BSD-3-Clause

# The library with its internal names visible, for tests of one layer.
internal_dep = declare_dependency(link_with: internal_lib,
  include_directories: [public_include, src_include],
  dependencies: library_deps)

subdir('support')
subdir('kernel')
subdir('member')
subdir('unit')
subdir('accidents')
subdir('chaos')
subdir('crash')
subdir('cli')
subdir('sqlite')
subdir('nbdkit')
subdir('remote')
subdir('host')
subdir('build')
subdir('compat')
subdir('fuzz')
subdir('guest')
