# SPDX-License-Identifier: BSD-3-Clause
foreach plugin : ['sqlite', 'nbdkit', 'rocksdb', 'ublk']
  if every_part or get_option(plugin).enabled()
    subdir(plugin)
  endif
endforeach
