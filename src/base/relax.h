/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef BASE_RELAX_H
#define BASE_RELAX_H

/* Tells the CPU, or a hypervisor, that this thread is spinning. */
static inline void relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

#endif
