/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel for any CPU: word stores through the cache. */
#include "cpu/gf.h"
#include "cpu/target.h"

typedef uint64_t vec;
typedef uint8_t multiplier;

#define VEC_STREAMS false
#define vec_stream word_store
#define multiplier_for(coefficient) (coefficient)
#define vec_multiply word_multiply

#include "cpu/loops.h"

static bool supported(void)
{
	return true;
}

const struct kernel kernel_portable = KERNEL_TABLE("portable", supported);
