# SPDX-License-Identifier: BSD-3-Clause
# The tests that need the kernel's driver are cases of tests/guest.
if not is_variable('pmraid_ublk_exe')
  subdir_done()
endif

test('ublk-batch',
  executable('test_batch', 'test_batch.c',
    link_args: '-Wl,--wrap=pmraid_writev,--wrap=pmraid_readv,--wrap=pmraid_zero',
    dependencies: [ublk_dep, injury_test]),
  suite: 'ublk', timeout: 300)
test('ublk-usage', find_program('test-usage'), args: [pmraid_ublk_exe, pmraid_exe],
  suite: 'ublk', timeout: 120)

executable('notified', 'notified.c')
executable('pmraid-ublk-disguised', 'disguise.c',
  objects: pmraid_ublk_exe.extract_all_objects(recursive: false),
  link_args: '-Wl,--wrap=io_uring_submit_and_wait,--wrap=command_run',
  dependencies: ublk_dep)
executable('pmraid-ublk-bare', 'bare.c',
  objects: pmraid_ublk_exe.extract_all_objects(recursive: false),
  link_args: '-Wl,--wrap=pmraid_writev',
  dependencies: ublk_dep)
