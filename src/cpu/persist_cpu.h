/* SPDX-License-Identifier: BSD-3-Clause */
/* Each CPU's instructions for the persistence seam. Include persist.h, not this file. */
#ifndef CPU_PERSIST_CPU_H
#define CPU_PERSIST_CPU_H

#include <stdatomic.h>
#include <stdint.h>

#include "cpu/kernel.h"

#define compiler_barrier() __asm__ volatile("" ::: "memory")

/* Picks the best flush instruction. Until then a slower one is used, which every CPU has. */
void persist_init(void);

/*
 * The kernels' stores to media. `instruction(media, value)` is the one store that the library
 * makes; `value` is a variable as wide as that store.
 */
#ifdef PMRAID_RECORD
#define persist_store(instruction, media, value, streamed)                                         \
	((void)(instruction), recorder_store(media, &(value), sizeof(value), streamed))
#else
#define persist_store(instruction, media, value, streamed) instruction(media, value)
#endif

#if defined(PMRAID_RECORD)

static inline void cpu_flush(const void *media, size_t len)
{
	recorder_flush(media, len);
}

static inline void cpu_fence(enum fence_site site)
{
	recorder_fence(site);
}

#elif defined(__x86_64__)

enum flush_instruction {
	FLUSH_CLFLUSH,
	FLUSH_CLFLUSHOPT,
	FLUSH_CLWB
};

extern atomic_int persist_flush_instruction __attribute__((visibility("hidden")));

static inline void cpu_flush(const void *media, size_t len)
{
	int instruction = atomic_load_explicit(&persist_flush_instruction, memory_order_relaxed);
	uintptr_t end = (uintptr_t)media + len;

	for (uintptr_t line = (uintptr_t)media & ~(uintptr_t)(LINE_BYTES - 1); line < end;
	     line += LINE_BYTES) {
		/* NOLINTNEXTLINE(bugprone-branch-clone): the check does not compare assembly. */
		if (instruction == FLUSH_CLWB)
			__asm__ volatile("clwb (%0)" : : "r"(line) : "memory");
		else if (instruction == FLUSH_CLFLUSHOPT)
			__asm__ volatile("clflushopt (%0)" : : "r"(line) : "memory");
		else
			__asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
	}
}

static inline void cpu_fence(enum fence_site site)
{
	(void)site;
	__asm__ volatile("sfence" ::: "memory");
}

#elif defined(__aarch64__)

/* Whether the CPU has DC CVAP. Without it, DC CVAC reaches as far as software can. */
extern atomic_bool persist_has_cvap __attribute__((visibility("hidden")));
extern atomic_size_t persist_line_bytes __attribute__((visibility("hidden")));

static inline void cpu_flush(const void *media, size_t len)
{
	bool cvap = atomic_load_explicit(&persist_has_cvap, memory_order_relaxed);
	uintptr_t step = atomic_load_explicit(&persist_line_bytes, memory_order_relaxed);
	uintptr_t end = (uintptr_t)media + len;

	for (uintptr_t line = (uintptr_t)media & ~(step - 1); line < end; line += step) {
		/* The first is DC CVAP, in the form that an ARMv8.0 assembler accepts. */
		if (cvap)
			__asm__ volatile("sys #3, c7, c12, #1, %0" : : "r"(line) : "memory");
		else
			__asm__ volatile("dc cvac, %0" : : "r"(line) : "memory");
	}
}

/* Only a DSB for loads and stores waits for cache maintenance. libpmem's drain is a DMB ISHST. */
static inline void cpu_fence(enum fence_site site)
{
	(void)site;
	__asm__ volatile("dsb sy" ::: "memory");
}

#else

#include <libpmem.h>

/* Unlike pmem_flush(), this cannot be turned off by PMEM_NO_FLUSH in the environment. */
static inline void cpu_flush(const void *media, size_t len)
{
	pmem_deep_flush(media, len);
}

static inline void cpu_fence(enum fence_site site)
{
	(void)site;
	pmem_drain();
}

#endif

typedef uint64_t media_word __attribute__((may_alias));

/* Media may be read at any time by design, so TSan does not watch this store. */
/* NOLINTNEXTLINE(readability-non-const-parameter): it is stored to through a cast */
__attribute__((no_sanitize("thread"))) static inline void cpu_store_word(char *media, uint64_t word)
{
	*(volatile media_word *)media = word;
}

static inline void persist_word(char *media, uint64_t word)
{
	persist_store(cpu_store_word, media, word, false);
}

static inline void persist_flush(const void *media, size_t len)
{
	compiler_barrier();
	if (len)
		cpu_flush(media, len);
	compiler_barrier();
}

static inline void persist_fence(enum fence_site site)
{
	compiler_barrier();
	cpu_fence(site);
	compiler_barrier();
}

#endif
