/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel for AVX2 with GFNI. */
#include "cpu/target.h"

#ifdef __x86_64__

#include <immintrin.h>

#define XXH_VECTOR XXH_AVX2

TARGET_BEGIN("avx2,gfni")
#include "cpu/avx2_ops.h"

#include "cpu/gf_affine.h"

#include "cpu/loops.h"
TARGET_END

static bool supported(void)
{
	return kernel_avx2.supported() && __builtin_cpu_supports("gfni");
}

const struct kernel kernel_avx2_gfni = KERNEL_TABLE("avx2-gfni", supported);

#endif
