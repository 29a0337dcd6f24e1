/* SPDX-License-Identifier: BSD-3-Clause */
/* One-line messages on standard error, safe for a terminal whatever they quote. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#define NO_HARDWARE                                                                                \
	"this machine has no persistent memory; to emulate some, see \"With memmap=\" in "         \
	"doc/getting-started.md"

void message_set_program(const char *name);

__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* The library's last failure, with options in place of the names of flags and fields. */
void complain_library(void);

/* Says why standard output failed, unless its reader merely left, as head(1) does. */
void complain_output(int error);

/* Returns @allocated, or exits if it is NULL. Not for use while a volume is being changed. */
__attribute__((returns_nonnull)) void *must_have(void *allocated);

#endif
