# SPDX-License-Identifier: BSD-3-Clause
kernel_sources = files(
)
