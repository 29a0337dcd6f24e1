# SPDX-License-Identifier: BSD-3-Clause
nbdkit_dep = dependency('nbdkit', version: '>=1.30', required: get_option('nbdkit'))
if not nbdkit_dep.found()
  subdir_done()
endif

# Where nbdkit looks, if it shares our prefix; otherwise the like place under ours.
nbdkit_plugindir = get_option('libdir') / 'nbdkit' / 'plugins'
if nbdkit_dep.get_variable('prefix') == get_option('prefix')
  nbdkit_plugindir = nbdkit_dep.get_variable('plugindir')
endif

nbdkit_plugin = shared_module('nbdkit-pmraid-plugin',
  'config.c', 'handover.c', 'log.c', 'plugin.c',
  '../blockdev/blocks.c', '../blockdev/events.c', '../blockdev/review.c', '../../tools/cli/operand.c',
  name_prefix: '',
  c_args: '-DNBDKIT_API_VERSION=2',
  include_directories: include_directories('..', '../../tools'),
  gnu_symbol_visibility: 'hidden',
  dependencies: [nbdkit_dep, pmraid_dep, dependency('threads')],
  install: true,
  install_dir: nbdkit_plugindir)
