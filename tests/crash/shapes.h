/* SPDX-License-Identifier: BSD-3-Clause */
/* Crashing a grow, an attach, a detach and a rename. */
#ifndef CRASH_SHAPES_H
#define CRASH_SHAPES_H

int run_shape_tests(void);

#endif
