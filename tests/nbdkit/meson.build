# SPDX-License-Identifier: BSD-3-Clause
# A stock nbdkit cannot load a plugin that was built with a sanitizer.
if not nbdkit_dep.found() or not is_variable('pmraid_exe') or get_option('b_sanitize') != 'none'
  subdir_done()
endif
nbd_client_dep = dependency('libnbd', required: false)
if not nbd_client_dep.found()
  subdir_done()
endif

test('nbdkit_slices',
  executable('test_blocks', 'test_blocks.c', '../../plugins/blockdev/blocks.c',
    include_directories: include_directories('../../plugins/blockdev'),
    dependencies: [cmocka_dep, pmraid_dep]),
  suite: 'nbdkit')

nbd_block_client = executable('block-client', 'block_client.c', dependencies: nbd_client_dep)
nbd_test_client = executable('client', 'client.c', dependencies: nbd_client_dep)
foreach name : ['fio', 'image', 'zero', 'readonly', 'degraded', 'repair', 'kill', 'background',
                'parameters', 'ignored', 'full', 'long_requests', 'tearing', 'blocks',
                'blocks_on_strips', 'checksums'] + (libnbd_dep.found() ? ['remote'] : [])
  test('nbdkit_' + name, find_program('test.sh'),
    args: [nbdkit_plugin, pmraid_exe, nbd_test_client, name], depends: nbd_block_client,
    suite: 'nbdkit', timeout: 180)
endforeach
