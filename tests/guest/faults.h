/* SPDX-License-Identifier: BSD-3-Clause */
/* What the tests of real device faults share. */
#ifndef TESTS_GUEST_FAULTS_H
#define TESTS_GUEST_FAULTS_H

#include "model.h"

#define SECTOR_BYTES 512
#define BLOCK (4 * KIB)
#define FILLED_BYTES (512 * KIB)

/*
 * Makes a volume, on the devices if there are any, with random bytes at its start. It has the page
 * size of the fixture's shape.
 */
void create_filled(struct fixture *fix, enum pmraid_level level, unsigned members);

/* Nothing is failed, listed or lost, a scrub is clean, and the bytes are right. */
void assert_whole(struct fixture *fix);

/* Return: whether the kernel took it. Any thread may call it. */
bool sysfs_write(const char *path, const char *text);

/* Lists one sector of a file on fsdax. From then on, faulting its page in raises SIGBUS. */
void list_bad_sector(const char *path, uint64_t offset);

/* Where the library has mapped a byte of a member. */
char *find_mapped(const char *path, uint64_t offset);

/* Runs the test that the one argument names. cmocka takes SIGBUS back after each. */
int run_named_test(int argc, char *argv[], const struct CMUnitTest *tests, size_t count);

#endif
