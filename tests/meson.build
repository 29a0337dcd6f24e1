# SPDX-License-Identifier: BSD-3-Clause

# The library with its internal names visible, for tests of one layer.
internal_dep = declare_dependency(link_with: internal_lib,
  include_directories: [public_include, src_include],
  dependencies: library_deps)

subdir('support')

# One folder for each of the library's.
subdir('cpu')
subdir('format')
subdir('member')
subdir('group')
subdir('volume')
subdir('meta')
subdir('io')
subdir('map')
subdir('assemble')
subdir('repair')
subdir('backup')
subdir('control')
subdir('api')

# The whole library, the tools and the plugins.
subdir('rdma')
subdir('chaos')
subdir('crash')
subdir('cli')
subdir('rescue')
subdir('sqlite')
subdir('rocksdb')
subdir('crash/engines')
subdir('nbdkit')
subdir('ublk')
subdir('pairs')
subdir('lmdb')
subdir('examples')
subdir('build')
subdir('compat')
subdir('fuzz')
subdir('guest')
