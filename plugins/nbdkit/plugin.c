// SPDX-License-Identifier: BSD-3-Clause
/* Serves one volume over NBD. All connections share one handle, held from start to exit. */
#include <libpmraid.h>
#include <nbdkit-plugin.h>

#include <errno.h>
#include <inttypes.h>

#include "blockdev/blocks.h"
#include "blockdev/events.h"
#include "blockdev/review.h"
#include "config.h"
#include "handover.h"

#define THREAD_MODEL NBDKIT_THREAD_MODEL_PARALLEL

static struct config config;
static struct pmraid *vol;
static struct pmraid_info info = { .sz = sizeof(info) };
static struct event_log event_log;

static int plugin_config(const char *key, const char *value)
{
	return config_set(&config, key, value);
}

static int plugin_config_complete(void)
{
	return config_finish(&config);
}

static void plugin_unload(void)
{
	config_free(&config);
}

static int close_volume(void)
{
	int err = pmraid_close(vol);

	vol = NULL;
	if (err)
		nbdkit_error("%s", pmraid_errormsg());
	return err ? -1 : 0;
}

static int open_volume(uint64_t flags)
{
	const struct pmraid_open_opts opts = {
		.sz = sizeof(opts),
		.flags = flags | (config.readonly ? PMRAID_OPEN_READONLY : 0) |
			 (config.degraded ? PMRAID_OPEN_DEGRADED : 0),
		.timeout_ms = config.timeout_ms,
	};
	int err = pmraid_open(&vol, config.members, config.count, &opts);

	if (!err)
		err = pmraid_get_info(vol, &info);
	if (!err)
		return 0;
	nbdkit_error("%s", pmraid_errormsg());
	if (err == -ENXIO && !config.degraded)
		nbdkit_error("to serve the volume without that member, add degraded=true");
	(void)close_volume();
	return -1;
}

/* Opens the volume on trial, so that a bad one is refused before nbdkit makes its socket. */
static int plugin_get_ready(void)
{
	int err;

	if (open_volume(PMRAID_OPEN_NO_THREAD))
		return -1;
	if (info.recovered)
		nbdkit_debug("recovered the volume after a crash");
	err = review_volume(vol, &info, config.members, config.count);
	return close_volume() || err ? -1 : handover_begin();
}

static int plugin_after_fork(void)
{
	if (open_volume(0)) {
		handover_end(pmraid_errormsg());
		return -1;
	}
	if (event_log_start(&event_log, vol)) {
		(void)close_volume();
		handover_end("cannot follow the volume's events");
		return -1;
	}
	if (info.state != PMRAID_STATE_HEALTHY)
		nbdkit_error("volume %s is degraded; 'pmraid detail' says what to do", info.uuid);
	handover_end(NULL);
	return 0;
}

static void plugin_cleanup(void)
{
	if (!vol)
		return;
	event_log_stop(&event_log);
	(void)close_volume();
}

static void *plugin_open(int readonly)
{
	(void)readonly;
	return vol;
}

static int64_t plugin_get_size(void *handle)
{
	return (int64_t)pmraid_size(handle);
}

static const char *plugin_export_description(void *handle)
{
	(void)handle;
	return nbdkit_printf_intern("pmraid volume %s", info.name[0] ? info.name : info.uuid);
}

/* With page strips, a write of less than a page has to read first. */
static int plugin_block_size(void *handle, uint32_t *minimum, uint32_t *preferred,
			     uint32_t *maximum)
{
	(void)handle;
	*minimum = 1;
	*preferred = info.page_bytes > BLOCK_BYTES ? (uint32_t)info.page_bytes : BLOCK_BYTES;
	*maximum = config.atomic == ATOMIC_REQUESTS ? (uint32_t)info.atomic_max_bytes : UINT32_MAX;
	return 0;
}

static int plugin_can_write(void *handle)
{
	(void)handle;
	return !config.readonly;
}

/* A write is durable when it returns. So each has FUA, and a flush covers every connection. */
static int plugin_can_fua(void *handle)
{
	(void)handle;
	return NBDKIT_FUA_NATIVE;
}

static int plugin_can_multi_conn(void *handle)
{
	(void)handle;
	return 1;
}

static int plugin_flush(void *handle, uint32_t flags)
{
	(void)handle;
	(void)flags;
	return 0;
}

/* NBD has few errors, and nbdkit sends any other as EINVAL, which would blame the client. */
static int nbd_errno(int err)
{
	switch (err) {
	case -EROFS:
		return EPERM;
	case -ENOMEM:
		return ENOMEM;
	case -ENOSPC:
		return ENOSPC;
	case -E2BIG:
	case -ERANGE:
		return EINVAL;
	default:
		return EIO;
	}
}

static int reply(int err, const char *request, uint32_t count, uint64_t offset)
{
	if (!err)
		return 0;
	nbdkit_error("%s of %" PRIu32 " bytes at %" PRIu64 ": %s", request, count, offset,
		     pmraid_errormsg());
	nbdkit_set_error(nbd_errno(err));
	return -1;
}

static int plugin_pread(void *handle, void *buf, uint32_t count, uint64_t offset, uint32_t flags)
{
	(void)flags;
	return reply(pmraid_read(handle, buf, count, offset), "read", count, offset);
}

static int plugin_pwrite(void *handle, const void *buf, uint32_t count, uint64_t offset,
			 uint32_t flags)
{
	unsigned write_flags = config.atomic == ATOMIC_REQUESTS ? PMRAID_WRITE_ATOMIC : 0;
	int err = config.atomic == ATOMIC_BLOCKS
			  ? blocks_write(handle, &info, buf, count, offset)
			  : pmraid_write(handle, buf, count, offset, write_flags);

	(void)flags;
	return reply(err, "write", count, offset);
}

/* Zeroing stores every byte, so neither fast zeroing nor trimming is offered. */
static int plugin_zero(void *handle, uint32_t count, uint64_t offset, uint32_t flags)
{
	int err = config.atomic == ATOMIC_BLOCKS ? blocks_write(handle, &info, NULL, count, offset)
						 : pmraid_zero(handle, count, offset, 0);

	(void)flags;
	return reply(err, "zeroing", count, offset);
}

static struct nbdkit_plugin plugin = {
	.name = "pmraid",
	.longname = "nbdkit pmraid plugin",
	.version = PMRAID_VERSION,
	.description = "Serves a libpmraid volume: software RAID on persistent memory",
	.config_help =
		"[volume=]VOLUME  (required) A directory, name=NAME, uuid=UUID, or each member.\n"
		"readonly=BOOL    Open for reading only, as -r does.\n"
		"degraded=BOOL    Go on without members that are absent.\n"
		"timeout=SECONDS  How long to wait for a remote member's server (default 5).\n"
		"atomic=blocks    Make each aligned 4 KiB atomic, in requests of any length.\n"
		"atomic=BOOL      Make each write atomic, and refuse those above 256 KiB.",
	.magic_config_key = "volume",
	.config = plugin_config,
	.config_complete = plugin_config_complete,
	.get_ready = plugin_get_ready,
	.after_fork = plugin_after_fork,
	.cleanup = plugin_cleanup,
	.unload = plugin_unload,
	.open = plugin_open,
	.get_size = plugin_get_size,
	.export_description = plugin_export_description,
	.block_size = plugin_block_size,
	.can_write = plugin_can_write,
	.can_fua = plugin_can_fua,
	.can_multi_conn = plugin_can_multi_conn,
	.pread = plugin_pread,
	.pwrite = plugin_pwrite,
	.zero = plugin_zero,
	.flush = plugin_flush,
};

/* nbdkit's header defines this in the macro, and does not declare it. */
NBDKIT_DLL_PUBLIC struct nbdkit_plugin *plugin_init(void);
NBDKIT_REGISTER_PLUGIN(plugin)
