/* SPDX-License-Identifier: BSD-3-Clause */
/* What people type who are used to mdadm, and what to type here. Nothing is run in its place. */
#ifndef CLI_HABITS_H
#define CLI_HABITS_H

#include <stdbool.h>

/* These two give a clause that starts "mdadm's" and names our way; or NULL if there is none. */

/* For one option: --raid-devices=3, -n3 or -Cv. */
const char *habit_of_option(const char *word);
/* For a whole command line that starts with no command of ours. */
const char *habit_of_line(int argc, char *const argv[]);

/* Complains and returns false if @word is the device of an md array, such as /dev/md0. */
bool habit_check_operand(const char *word);
/* Likewise if create's @first member is an array's bare name, such as md0, unlike its @second. */
bool habit_check_first_member(const char *first, const char *second);

#endif
