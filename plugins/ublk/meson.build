# SPDX-License-Identifier: BSD-3-Clause
uring_dep = dependency('liburing', version: '>=2.2', required: get_option('ublk'))
