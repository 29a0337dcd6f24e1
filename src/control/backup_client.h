/* SPDX-License-Identifier: BSD-3-Clause */
/* A tool's end of a backup of a volume that another handle holds: see backup_server.h. */
#ifndef CONTROL_BACKUP_CLIENT_H
#define CONTROL_BACKUP_CLIENT_H

#include "backup/parcel.h"
#include "control/control.h"

struct backup_link {
	struct control_client *client;
	int fd;
	const struct parcel *parcels;
	unsigned asked; /* the parcel that the writer is filling, or filled last */
};

/* As source_open(). Call backup_link_close() either way. */
int backup_link_open(struct backup_link *link, struct control_client *client, uint64_t flags,
		     uint64_t *size);

/* Has the writer start a source_step(). The parcel of the step before stays as it is. */
int backup_link_ask(struct backup_link *link, uint64_t most_bytes);

/* Waits a moment for that step. Return: its result, or -EAGAIN. The parcel is unchecked. */
int backup_link_take(struct backup_link *link, const struct parcel **parcel);

/* Gives the writer a moment to end the backup, so that another or a map can follow at once. */
void backup_link_close(struct backup_link *link);

#endif
