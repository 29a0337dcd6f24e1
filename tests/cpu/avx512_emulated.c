/* SPDX-License-Identifier: BSD-3-Clause */
/* The source of src/cpu/avx512.c, on SIMDe. */
#include "emulated.h"

#include "cpu/avx512_ops.h"

#include "cpu/gf_shuffle.h"

#include "cpu/loops.h"

const struct kernel kernel_avx512_emulated = KERNEL_TABLE("avx512-emulated", on_any_cpu);
