# SPDX-License-Identifier: BSD-3-Clause
subdir('sqlite')
subdir('nbdkit')
