/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Static probes (USDT) for bpftrace and perf; doc/tracing.md lists them. A probe is one NOP and a
 * note that says where its arguments are, so give it only values that are at hand anyway.
 */
#ifndef BASE_PROBE_H
#define BASE_PROBE_H

#ifdef HAVE_PROBES
#define SDT_USE_VARIADIC
#include <sys/sdt.h>

#define PROBE(name, ...) STAP_PROBEV(pmraid, name, __VA_ARGS__)
#else
#define PROBE(name, ...) ((void)0)
#endif

#endif
