/* SPDX-License-Identifier: BSD-3-Clause */
/* What the tests of members share: a directory on tmpfs and one on a disk. */
#ifndef TESTS_MEMBER_PLACES_H
#define TESTS_MEMBER_PLACES_H

#include "base/bits.h"
#include "check.h"
#include "member/member.h"
#include "process.h"
#include "scratch.h"

#define FILE_BYTES (4 * MIB)

struct place {
	struct path dir;
	struct path file; /* in `dir`; not made yet */
};

extern struct place place;

int enter_tmpfs(void **state);
int enter_disk(void **state);
/* Fails the test if it left a descriptor or a mapping behind. */
int leave_place(void **state);

#define on_tmpfs(test) { #test " (tmpfs)", test, enter_tmpfs, leave_place, NULL }
#define on_disk(test) { #test " (disk)", test, enter_disk, leave_place, NULL }
#define on_both(test) on_tmpfs(test), on_disk(test)

struct member *must_make(const char *path);
struct member *must_open(const char *path, enum member_access access);

#endif
