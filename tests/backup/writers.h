/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writers whose order an image shows. Each thread makes a known series of writes of every kind, to
 * plots of its own that share rows with the others', and notes how far the others had got before
 * each. An image of one instant is a whole number of each thread's writes, with all that those came
 * after.
 */
#ifndef BACKUP_WRITERS_H
#define BACKUP_WRITERS_H

#include "images.h"

/* Backs up a volume of zeros while such writers work, and requires that of the image. */
void assert_one_instant(struct attempt *attempt);

#endif
