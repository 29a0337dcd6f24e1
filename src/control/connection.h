/* SPDX-License-Identifier: BSD-3-Clause */
/* A connection to the writer that lasts for more than one packet and its answer. */
#ifndef CONTROL_CONNECTION_H
#define CONTROL_CONNECTION_H

#include "control/control.h"
#include "control/wire.h"

/*
 * Connects, sends a packet and waits for the answer. `*passed` gets its descriptor, or is negative.
 * Return: the connection; or an error, the writer's too, with a message.
 */
int connection_begin(struct control_client *client, enum wire_type type, const void *body,
		     size_t bytes, struct packet *reply, int *passed);

/* Waits a moment for a packet. As wire_receive_descriptor(), but -ENOTCONN if the writer died. */
int connection_receive(const struct control_client *client, int fd, struct packet *packet,
		       int *passed);

/* Sets the message for an error of the wire. Return: the error for the caller. */
int connection_explain(const struct control_client *client, int error);

#endif
