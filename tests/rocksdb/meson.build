# SPDX-License-Identifier: BSD-3-Clause
if not rocksdb_dep.found()
  subdir_done()
endif

subdir('db')
