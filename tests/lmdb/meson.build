# SPDX-License-Identifier: BSD-3-Clause
# A stock program cannot load a module that needs a sanitizer's runtime.
if get_option('b_sanitize') == 'none' and find_program('mdb_load', required: false).found()
  test('lmdb', find_program('test.sh'),
    args: [shared_module('lmdb-preload', 'preload.c',
      c_args: '-U_FILE_OFFSET_BITS', # which would rename the functions that it defines
      dependencies: [pmraid_dep, cc.find_library('dl', required: false)]), pmraid_exe],
    suite: 'lmdb', timeout: 300)
endif
