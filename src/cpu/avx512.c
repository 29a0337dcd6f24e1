/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel for AVX-512. */
#include "cpu/target.h"

#ifdef __x86_64__

#include <immintrin.h>

#define XXH_VECTOR XXH_AVX512

TARGET_BEGIN("avx512f,avx512bw")
#include "cpu/avx512_ops.h"

#include "cpu/gf_shuffle.h"

#include "cpu/loops.h"
TARGET_END

static bool supported(void)
{
	__builtin_cpu_init();
	return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
}

const struct kernel kernel_avx512 = KERNEL_TABLE("avx512", supported);

#endif
