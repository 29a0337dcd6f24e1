/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the handle that is writing to a volume, by the token that its members advertise. */
#ifndef CONTROL_FIND_WRITER_H
#define CONTROL_FIND_WRITER_H

#include "volume/volume.h"

/* Sets the handle's `client`. Return: 0; -EBUSY if no token is found; or as control_connect(). */
int find_writer(struct pmraid *vol);

/*
 * Makes an inspecting handle that reaches the writer, from only the names that are not URIs, since
 * a server that admits one client would make the open wait. Return: false if there is no such
 * writer, or no URI was named.
 */
bool find_writer_locally(const char *const names[], size_t count,
			 const struct pmraid_open_opts *opts, struct pmraid **vol);

#endif
