/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The writer's end of a backup for a tool. It reads the volume into two parcels of memory that they
 * share, one while the tool writes the other to its file. So the writer never sees the file.
 */
#ifndef CONTROL_BACKUP_SERVER_H
#define CONTROL_BACKUP_SERVER_H

#include "control/wire.h"

struct served_backup;

/*
 * Runs a WIRE_BACKUP or WIRE_BACKUP_STEP packet, and answers it. The first sets `*backup`, which
 * lasts as long as the connection. Return: whether that may stay.
 */
bool backup_serve(struct served_backup **backup, struct pmraid *vol, int fd,
		  const struct packet *packet);

/* Accepts NULL. Safe in a forked child. */
void backup_stop_serving(struct served_backup *backup);

#endif
