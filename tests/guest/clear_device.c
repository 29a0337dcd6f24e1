/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * clear_device NAME OFFSET LENGTH: prints the physical addresses that the firmware is asked to
 * clear. QEMU's firmware cannot clear, so it is pretended here; the list of bad blocks is real.
 */
#include <stdio.h>
#include <stdlib.h>

#include "platform/badblocks.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__wrap_ndctl_bus_cmd_new_ars_cap(void *bus, unsigned long long at, unsigned long long len);
void *__wrap_ndctl_bus_cmd_new_clear_error(unsigned long long at, unsigned long long len,
					   void *limits);
int __wrap_ndctl_cmd_submit_xlat(void *command);
unsigned long long __wrap_ndctl_cmd_clear_error_get_cleared(void *command);
void __wrap_ndctl_cmd_unref(void *command);

static unsigned long long asked_bytes;

void *__wrap_ndctl_bus_cmd_new_ars_cap(void *bus, unsigned long long at, unsigned long long len)
{
	return at && len ? bus : NULL;
}

void *__wrap_ndctl_bus_cmd_new_clear_error(unsigned long long at, unsigned long long len,
					   void *limits)
{
	printf("%llu %llu\n", at, len);
	asked_bytes = len;
	return limits;
}

int __wrap_ndctl_cmd_submit_xlat(void *command)
{
	return command ? 0 : -1;
}

unsigned long long __wrap_ndctl_cmd_clear_error_get_cleared(void *command)
{
	return command ? asked_bytes : 0;
}

void __wrap_ndctl_cmd_unref(void *command)
{
	(void)command;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int main(int argc, char *argv[])
{
	return argc != 4 ||
	       badblocks_clear(argv[1], strtoull(argv[2], NULL, 0), strtoull(argv[3], NULL, 0));
}
