/* SPDX-License-Identifier: BSD-3-Clause */
/* The source of src/cpu/avx2_gfni.c, on SIMDe. */
#include "emulated.h"

#include "cpu/avx2_ops.h"

#include "cpu/gf_affine.h"

#include "cpu/loops.h"

const struct kernel kernel_avx2_gfni_emulated = KERNEL_TABLE("avx2-gfni-emulated", on_any_cpu);
