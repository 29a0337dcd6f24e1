/* SPDX-License-Identifier: BSD-3-Clause */
/* The source of src/kernel/avx512.c, on SIMDe. */
#include "emulated.h"

#include "kernel/avx512_ops.h"

#include "kernel/gf_shuffle.h"

#include "kernel/loops.h"

const struct kernel kernel_avx512_emulated = KERNEL_TABLE("avx512-emulated", on_any_cpu);
