// SPDX-License-Identifier: BSD-3-Clause
/* Bare libnbd: one synchronous write with FUA at a time, on a connection for each thread. */
#include <libnbd.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/message.h"
#include "remote.h"
#include "server.h"

struct bare {
	struct export_file file;
	struct nbd_handle *handles[REMOTE_THREADS];
};

static int checked(int result)
{
	if (result >= 0)
		return 0;
	complain("bare libnbd failed: %s", nbd_get_error());
	return -1;
}

/* The threads of a pass are new, so they draw consecutive numbers. */
static struct nbd_handle *own_handle(const struct bare *bare)
{
	static atomic_uint drawn;
	static _Thread_local unsigned number;

	if (!number)
		number = atomic_fetch_add(&drawn, 1) + 1;
	return bare->handles[number % REMOTE_THREADS];
}

static uint64_t bare_footprint_bytes(const struct subject_setup *setup)
{
	return setup->working_set_bytes;
}

static int bare_close(void *state)
{
	struct bare *bare = state;

	for (unsigned i = 0; i < REMOTE_THREADS && bare->handles[i]; i++) {
		(void)nbd_shutdown(bare->handles[i], 0);
		nbd_close(bare->handles[i]);
	}
	close(bare->file.fd);
	free(bare);
	return 0;
}

static int bare_open(void **state, const char *dir, const struct subject_setup *setup)
{
	struct export_file file;
	struct bare *bare;

	(void)dir;
	if (export_file_make(&file, setup->server, "bare", setup->working_set_bytes))
		return -1;
	bare = must_have(calloc(1, sizeof(*bare)));
	bare->file = file;
	for (unsigned i = 0; i < REMOTE_THREADS; i++) {
		bare->handles[i] = must_have(nbd_create());
		if (checked(nbd_connect_uri(bare->handles[i], file.uri))) {
			bare_close(bare);
			return -1;
		}
	}
	*state = bare;
	return 0;
}

static int bare_read(void *state, void *buf, size_t len, uint64_t offset)
{
	return far_file_read(&((struct bare *)state)->file, buf, len, offset);
}

static int bare_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	(void)flags;
	return checked(nbd_pwrite(own_handle(state), buf, len, offset, LIBNBD_CMD_FLAG_FUA));
}

const struct subject_ops subject_nbd = {
	.name = "libnbd",
	.footprint_bytes = bare_footprint_bytes,
	.open = bare_open,
	.read = bare_read,
	.write = bare_write,
	.close = bare_close,
};
