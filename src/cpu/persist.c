/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of the persistence seam that are not inline. */
#include "cpu/persist.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__) && !defined(PMRAID_RECORD)

#include <cpuid.h>
#include <pthread.h>

#define CPUID_EXTENDED_FEATURES 7

atomic_int persist_flush_instruction = FLUSH_CLFLUSH;

static void pick_flush_instruction(void)
{
	unsigned eax, ebx, ecx, edx;

	if (!__get_cpuid_count(CPUID_EXTENDED_FEATURES, 0, &eax, &ebx, &ecx, &edx))
		return;
	if (ebx & bit_CLWB)
		atomic_store(&persist_flush_instruction, FLUSH_CLWB);
	else if (ebx & bit_CLFLUSHOPT)
		atomic_store(&persist_flush_instruction, FLUSH_CLFLUSHOPT);
}

void persist_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, pick_flush_instruction);
}

#elif defined(__aarch64__) && !defined(PMRAID_RECORD)

#include <sys/auxv.h>

atomic_bool persist_has_cvap;
atomic_size_t persist_line_bytes = sizeof(uint32_t);

void persist_init(void)
{
	uint64_t cache_type;

	/* Bits 16 to 19 hold the logarithm of the words in the smallest line of any data cache. */
	__asm__("mrs %0, ctr_el0" : "=r"(cache_type));
	atomic_store(&persist_line_bytes, sizeof(uint32_t) << (cache_type >> 16 & 0xf));
	atomic_store(&persist_has_cvap, (getauxval(AT_HWCAP) & HWCAP_DCPOP) != 0);
}

#else

void persist_init(void)
{
	/* There is no instruction to pick: libpmem or the recorder does the flushing. */
}

#endif

int persist_sync(const void *media, size_t len, enum fence_site site)
{
#ifdef PMRAID_RECORD
	return recorder_sync(media, len, site);
#else
	size_t lead = (uintptr_t)media % (size_t)sysconf(_SC_PAGESIZE);

	if (!len)
		return 0;
	/* Streamed stores leave the CPU before the pages are read for writeback. */
	persist_fence(site);
	return msync((char *)media - lead, lead + len, MS_SYNC) ? -errno : 0;
#endif
}
