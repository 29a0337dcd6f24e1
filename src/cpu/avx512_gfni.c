/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel for AVX-512 with GFNI. */
#include "cpu/target.h"

#ifdef __x86_64__

#include <immintrin.h>

#define XXH_VECTOR XXH_AVX512

TARGET_BEGIN("avx512f,avx512bw,gfni")
#include "cpu/avx512_ops.h"

#include "cpu/gf_affine.h"

#include "cpu/loops.h"
TARGET_END

static bool supported(void)
{
	return kernel_avx512.supported() && __builtin_cpu_supports("gfni");
}

const struct kernel kernel_avx512_gfni = KERNEL_TABLE("avx512-gfni", supported);

#endif
