# SPDX-License-Identifier: BSD-3-Clause
# No file needs flags of its own, and those for x86-64 are empty on other CPUs.
cpu_sources = files(
  'avx2.c',
  'avx2_gfni.c',
  'avx512.c',
  'avx512_gfni.c',
  'persist.c',
  'portable.c',
  'select.c',
  'sse2.c',
)
