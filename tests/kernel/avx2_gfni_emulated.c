/* SPDX-License-Identifier: BSD-3-Clause */
/* The source of src/kernel/avx2_gfni.c, on SIMDe. */
#include "emulated.h"

#include "kernel/avx2_ops.h"

#include "kernel/gf_affine.h"

#include "kernel/loops.h"

const struct kernel kernel_avx2_gfni_emulated = KERNEL_TABLE("avx2-gfni-emulated", on_any_cpu);
