# SPDX-License-Identifier: BSD-3-Clause
subdir('cli')
subdir('bench')
