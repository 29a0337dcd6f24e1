/* SPDX-License-Identifier: BSD-3-Clause */
#include "leaks.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process.h"
#include "report.h"
#include "writer.h"

/* Without its caches of freed chunks and stacks, glibc holds just what the program does. */
#define TUNABLES                                                                                   \
	"glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1:glibc.pthread.stack_cache_size=0"

/* How long the library may take to give back what it no longer needs. */
#define RELEASE_MS 60000
#define PLANTED_RELEASE_MS 100

/* Only a sanitizer defines this function. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static bool is_sanitized(void)
{
	return __sanitizer_get_current_allocated_bytes;
}

void chaos_prepare(char **argv)
{
	const char *tunables = getenv("GLIBC_TUNABLES");

	if (is_sanitized() || (tunables && !strcmp(tunables, TUNABLES)))
		return;
	setenv("GLIBC_TUNABLES", TUNABLES, 1);
	execv("/proc/self/exe", argv);
	perror("cannot start again");
	exit(1);
}

static uint64_t status_field(const char *name)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[256];

	while (status && fgets(line, sizeof(line), status)) {
		if (strncmp(line, name, strlen(name)))
			continue;
		(void)fclose(status);
		return strtoull(line + strlen(name), NULL, 10);
	}
	fail_test("/proc/self/status has no %s", name);
}

static uint64_t descriptors(void)
{
	return count_descriptors();
}

static uint64_t threads(void)
{
	return status_field("Threads:");
}

static uint64_t member_mappings(void)
{
	return count_mappings(shared->home.text);
}

/* A sanitizer keeps mapping memory of its own, which drowns this gauge and the next. */
static uint64_t mappings(void)
{
	return is_sanitized() ? 0 : count_mappings("");
}

static uint64_t address_space(void)
{
	return is_sanitized() ? 0 : status_field("VmSize:") * KIB - mallinfo2().arena;
}

static uint64_t heap(void)
{
	struct mallinfo2 info;

	if (is_sanitized())
		return __sanitizer_get_current_allocated_bytes();
	info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

static const struct gauge {
	const char *name;
	uint64_t (*read)(void);
	uint64_t slack_closed, slack_open;
} gauges[GAUGE_COUNT] = {
	{ "descriptors", descriptors, 0, 0 },
	{ "threads", threads, 0, 0 },
	{ "mappings of members", member_mappings, 0, 0 },
	{ "mappings", mappings, 4, 8 },
	{ "bytes of address space", address_space, MIB, MIB },
	{ "bytes of heap", heap, 2 * KIB, 16 * KIB },
};

struct usage usage_now(void)
{
	struct usage usage;

	for (unsigned i = 0; i < GAUGE_COUNT; i++)
		usage.of[i] = gauges[i].read();
	return usage;
}

void check_flat(const struct usage *before, bool is_open)
{
	const char *leaking = shared->plan.leaking;

	for (unsigned i = 0; i < GAUGE_COUNT; i++) {
		const struct gauge *gauge = &gauges[i];
		uint64_t most = before->of[i] + (is_open ? gauge->slack_open : gauge->slack_closed);
		bool planted = leaking && !strcmp(leaking, gauge->name);
		uint64_t began_ns = now_ns(), found;

		while ((found = gauge->read()) > most) {
			if ((now_ns() - began_ns) / 1000000 >
			    (planted ? PLANTED_RELEASE_MS : RELEASE_MS))
				report(FOUND_LEAK, "%s: %s grew from %" PRIu64 " to %" PRIu64,
				       is_open ? "while open" : "after the close", gauge->name,
				       before->of[i], found);
			nap_us(10000);
		}
		note("%s: %" PRIu64 ", from %" PRIu64, gauge->name, found, before->of[i]);
	}
	shared->counts.flat_checks++;
}
