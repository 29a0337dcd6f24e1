/* SPDX-License-Identifier: BSD-3-Clause */
/* Crashing rescues, and the writers before them. */
#ifndef CRASH_RESCUES_H
#define CRASH_RESCUES_H

/* Return: how many tests failed. */
int run_rescue_tests(void);

#endif
