/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What an instruction set's file needs before it includes loops.h.
 *
 * The code between TARGET_BEGIN and TARGET_END is compiled for that instruction set, so no file
 * needs compiler flags of its own. Headers that must stay at the baseline are included here.
 */
#ifndef CPU_TARGET_H
#define CPU_TARGET_H

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/kernel.h"
#include "cpu/persist.h"

#define PRAGMA(text) _Pragma(#text)

#ifdef __clang__
#define TARGET_BEGIN(set)                                                                          \
	PRAGMA(clang attribute push(__attribute__((target(set))), apply_to = function))
#define TARGET_END PRAGMA(clang attribute pop)
#else
#define TARGET_BEGIN(set) PRAGMA(GCC push_options) PRAGMA(GCC target(set))
#define TARGET_END PRAGMA(GCC pop_options)
#endif

/* Media and callers' buffers may change under a loop by design, so TSan does not watch them. */
#define RACY __attribute__((no_sanitize("thread")))
#define INLINE static inline __attribute__((always_inline)) RACY

extern const struct kernel kernel_avx512, kernel_avx2, kernel_sse2, kernel_portable;
extern const struct kernel kernel_avx512_gfni, kernel_avx2_gfni;

#endif
