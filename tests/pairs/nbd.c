/* SPDX-License-Identifier: BSD-3-Clause */
/* A copy that nbdkit's file plugin serves. */
#include "trial.h"

static struct server server;

static void start(struct trial *trial, struct path *uri, struct path *file)
{
	server_init(&server, path_join(trial->fix->dir.text, "far").text);
	file_resize(server.file.text, LONGER_BYTES);
	server_start(&server, ONE_THREAD);
	*uri = server.uri;
	*file = server.file;
}

static void stop(void)
{
	server_free(&server);
}

const struct transport nbd_transport = { start, stop };
