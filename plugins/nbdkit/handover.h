/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A handle does not cross a fork, so the server opens the volume after nbdkit has forked. By then
 * the parent would have told the user that all is well, or started the command of --run. A handover
 * holds the parent back until the server has the volume, and makes it fail if the server does.
 */
#ifndef PMRAID_NBDKIT_HANDOVER_H
#define PMRAID_NBDKIT_HANDOVER_H

/* Before nbdkit may fork. Returns 0, or -1 when it has logged why. */
int handover_begin(void);

/* In the server, whether or not it was forked. `failure` is NULL, or what the parent should say. */
void handover_end(const char *failure);

#endif
