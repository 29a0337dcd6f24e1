/* SPDX-License-Identifier: BSD-3-Clause */
/* The AVX-512 kernel's source, built on SIMDe so that its logic is tested on every CPU. */
#include "harness.h"
#include "kernel/target.h"

/* First, so that xxHash gets the real intrinsics and the baseline's loop. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/broadcast.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/shuffle.h>
#include <simde/x86/avx512/srli.h>

/* Like the instruction, this refuses an address that is not a line's. */
static RACY void emulated_stream(void *media, const simde__m512i *value)
{
	if ((uintptr_t)media % LINE_BYTES)
		abort();
	*(volatile simde__m512i *)media = *value;
}

#undef _mm512_stream_si512
#define _mm512_stream_si512(media, value) emulated_stream(media, &(value))

#include "kernel/avx512_ops.h"

#include "kernel/gf_shuffle.h"

#include "kernel/loops.h"

static bool supported(void)
{
	return true;
}

const struct kernel kernel_avx512_emulated = KERNEL_TABLE("avx512-emulated", supported);
