# SPDX-License-Identifier: BSD-3-Clause
if not libnbd_dep.found() or not find_program('nbdkit', required: get_option('tests')).found()
  subdir_done()
endif

rig_lib = static_library('rig', 'load.c', 'rig.c', 'server.c', 'trace.c',
  dependencies: [support_dep, dependency('threads')])

# A stock nbdkit cannot load a plugin that was built with a sanitizer.
remote_env = {}
remote_depends = []
if is_variable('nbdkit_plugin') and get_option('b_sanitize') == 'none'
  remote_env = {'PMRAID_TEST_PLUGIN': nbdkit_plugin.full_path()}
  remote_depends = nbdkit_plugin
endif

foreach name : ['checksums', 'claim', 'cut', 'errors', 'failover', 'flaps', 'io', 'leftovers',
    'readv', 'reconnect', 'refusals', 'requests', 'restart', 'return', 'shapes', 'short_read',
    'threads', 'tls']
  test('nbd-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      link_with: name in ['checksums', 'restart', 'return'] ? [rig_lib, injury_lib] : rig_lib,
      dependencies: [support_dep, pmraid_dep, dependency('threads')]),
    env: remote_env,
    depends: remote_depends,
    suite: ['member', 'nbd'],
    timeout: 300)
endforeach

manual_env = environment({'PMRAID_TEST_MANUAL': meson.project_source_root() / 'doc/remote.md'})
manual_env.prepend('PATH', import('fs').parent(pmraid_exe.full_path()))
test('nbd-manual',
  executable('test_manual', 'test_manual.c',
    link_with: rig_lib,
    dependencies: [support_dep, pmraid_dep, dependency('threads')]),
  env: manual_env,
  depends: pmraid_exe,
  suite: ['member', 'nbd'],
  timeout: 300)
