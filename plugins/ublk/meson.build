# SPDX-License-Identifier: BSD-3-Clause
ublk_option = get_option('ublk').require(have_tools,
  error_message: 'pmraid-ublk is one of the tools; install json-c and leave -Dtools on')
uring_dep = dependency('liburing', version: '>=2.2', include_type: 'system', required: ublk_option)
if not uring_dep.found() or not cc.has_header('linux/ublk_cmd.h', required: ublk_option)
  subdir_done()
endif

ublk_include = include_directories('.', '..', '../../tools')
ublk_deps = [cli_deps, uring_dep, dependency('threads')]
ublk_lib = static_library('ublk',
  'batch.c', 'beneath.c', 'control.c', 'device.c', 'failures.c', 'geometry.c', 'log.c',
  'process.c', 'queue.c', 'server.c', 'udev.c',
  '../blockdev/blocks.c', '../blockdev/events.c', '../blockdev/review.c',
  include_directories: ublk_include,
  dependencies: ublk_deps)
ublk_dep = declare_dependency(link_with: [ublk_lib, cli_lib],
  include_directories: ublk_include,
  dependencies: ublk_deps)

pmraid_ublk_exe = executable('pmraid-ublk', 'main.c', dependencies: ublk_dep, install: true)
