/* SPDX-License-Identifier: BSD-3-Clause */
#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "blockdev/log.h"
#include "geometry.h"
#include "udev.h"

/* The kernel keeps this with each device of ours: "pmraid", and a version. */
#define OUR_MARK UINT64_C(0x706d726169640001)
#define NODE_PREFIX "/dev/ublkc"

#define USE_NBD "; or serve the volume over NBD: see nbdkit-pmraid-plugin(1)"

static void log_refusal(const char *what, int error)
{
	log_trouble("cannot %s: %s; %s" USE_NBD, what, strerror(error),
		    error == EPERM || error == EACCES ? "ublk needs root, with CAP_SYS_ADMIN"
						      : "see the kernel's log");
}

static bool open_control(struct control *control)
{
	int fd = open(CONTROL_PATH, O_RDWR | O_CLOEXEC);
	int err;

	if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO)) {
		log_trouble("ublk is not available, as " CONTROL_PATH " is missing; run 'modprobe "
			    "ublk_drv', which needs a kernel with CONFIG_BLK_DEV_UBLK" USE_NBD);
		return false;
	}
	if (fd < 0) {
		log_refusal("open " CONTROL_PATH, errno);
		return false;
	}
	err = control_open(control, fd);
	if (err) {
		log_trouble(
			"ublk needs io_uring, which is not available: %s; allow it in the sysctl "
			"kernel.io_uring_disabled and in any seccomp filter" USE_NBD,
			strerror(-err));
		(void)close(fd);
	}
	return !err;
}

static int open_node(uint32_t id)
{
	char path[32];

	snprintf(path, sizeof(path), NODE_PREFIX "%u", id);
	return open(path, O_RDWR | O_CLOEXEC);
}

static bool is_ours(struct control *control, uint32_t id)
{
	struct ublksrv_ctrl_dev_info info = { 0 };

	return !control_get_info(control, id, &info) && info.ublksrv_flags == OUR_MARK;
}

/*
 * A device whose node we can open has no server, and cannot pass its number on until we close it.
 * The first look keeps us from opening another program's node just when that program wants to.
 */
static void delete_if_abandoned(struct control *control, uint32_t id)
{
	int fd = is_ours(control, id) ? open_node(id) : -1;

	if (fd < 0)
		return;
	if (is_ours(control, id)) {
		udev_forget(id);
		if (!control_delete(control, id))
			log_routine("deleted ublk device %u, whose server had died", id);
	}
	(void)close(fd);
}

static void delete_abandoned(struct control *control)
{
	glob_t nodes;

	if (glob(NODE_PREFIX "[0-9]*", 0, NULL, &nodes))
		return;
	for (size_t i = 0; i < nodes.gl_pathc; i++)
		delete_if_abandoned(
			control,
			(uint32_t)strtoul(nodes.gl_pathv[i] + strlen(NODE_PREFIX), NULL, 10));
	globfree(&nodes);
}

static bool take_number(struct device *device, unsigned queues)
{
	int err;

	device->info = (struct ublksrv_ctrl_dev_info){
		.nr_hw_queues = (uint16_t)queues,
		.queue_depth = QUEUE_DEPTH,
		.max_io_buf_bytes = MOST_REQUEST_BYTES,
		.flags = FEATURE_RESIZE,
		.ublksrv_flags = OUR_MARK,
	};
	err = control_add(&device->control, &device->info);
	if (err) {
		log_refusal("add a ublk device", -err);
		return false;
	}
	snprintf(device->path, sizeof(device->path), "/dev/ublkb%u", device->info.dev_id);
	device->fd = open_node(device->info.dev_id);
	if (device->fd >= 0)
		return true;
	log_trouble("cannot open " NODE_PREFIX "%u: %s; a container needs the host's /dev" USE_NBD,
		    device->info.dev_id, strerror(errno));
	(void)control_delete(&device->control, device->info.dev_id);
	return false;
}

bool device_add(struct device *device, unsigned queues)
{
	struct control *control = &device->control;
	bool added = false;

	if (!open_control(control))
		return false;
	/* Until its node is open a new device looks abandoned, so servers start one at a time. */
	if (flock(control->fd, LOCK_EX)) {
		log_refusal("lock " CONTROL_PATH, errno);
	} else {
		delete_abandoned(control);
		added = take_number(device, queues);
		(void)flock(control->fd, LOCK_UN);
	}
	if (!added)
		control_close(control);
	return added;
}

bool device_is_claimed(const struct device *device)
{
	int fd = open(device->path, O_RDONLY | O_EXCL | O_CLOEXEC);

	if (fd < 0)
		return errno == EBUSY;
	(void)close(fd);
	return false;
}

/*
 * The node is closed last: until then the number is ours, even if somebody has deleted the device.
 */
bool device_delete(struct device *device)
{
	int err;

	udev_forget(device->info.dev_id);
	err = control_delete(&device->control, device->info.dev_id);
	if (err)
		log_trouble("cannot delete ublk device %u: %s; the next pmraid-ublk tries again",
			    device->info.dev_id, strerror(-err));
	(void)close(device->fd);
	control_close(&device->control);
	return !err;
}
