/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands in for <immintrin.h>, so that a kernel's source is tested through SIMDe on every CPU. */
#ifndef TESTS_CPU_EMULATED_H
#define TESTS_CPU_EMULATED_H

#include "cpu/target.h"
#include "harness.h"

/* Included first, so that xxHash gets the real intrinsics and the baseline's loop. */
#define XXH_INLINE_ALL
#include <xxhash.h>

/* SIMDe 0.8 defines this type, which nothing here uses, though clang 19's <emmintrin.h> has it. */
#define __m128bh unused_m128bh
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/add.h>
#include <simde/x86/avx512/broadcast.h>
#include <simde/x86/avx512/mul.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/shuffle.h>
#include <simde/x86/avx512/slli.h>
#include <simde/x86/avx512/srli.h>
#include <simde/x86/gfni.h>

/* A streaming store, which like the instruction refuses an address that is not aligned. */
#define emulated_stream(media, value)                                                              \
	((uintptr_t)(media) % sizeof(vec) ? abort() : (void)(*(volatile vec *)(media) = (value)))

#undef _mm256_stream_si256
#undef _mm512_stream_si512
#define _mm256_stream_si256 emulated_stream
#define _mm512_stream_si512 emulated_stream

static bool on_any_cpu(void)
{
	return true;
}

#endif
