/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel for AVX2. */
#include "cpu/target.h"

#ifdef __x86_64__

#include <immintrin.h>

#define XXH_VECTOR XXH_AVX2

TARGET_BEGIN("avx2")
#include "cpu/avx2_ops.h"

#include "cpu/gf_shuffle.h"

#include "cpu/loops.h"
TARGET_END

static bool supported(void)
{
	__builtin_cpu_init();
	return __builtin_cpu_supports("avx2");
}

const struct kernel kernel_avx2 = KERNEL_TABLE("avx2", supported);

#endif
