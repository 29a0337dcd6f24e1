/* SPDX-License-Identifier: BSD-3-Clause */
#include "server.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "blockdev/log.h"
#include "failures.h"
#include "process.h"
#include "queue.h"
#include "udev.h"

#define TICK_MS 1000

struct server {
	struct device *device;
	const struct target *target;
	const struct geometry_choices *choices;
	struct queue *queues;
	unsigned started;    /* how many of those */
	int ended_fd;	     /* readable once a queue has ended */
	uint64_t size_bytes; /* of the volume, when it was last looked at */
};

static bool succeeded(int err, const char *what, const struct device *device)
{
	if (err)
		log_trouble("cannot %s %s: %s", what, device->path, strerror(-err));
	return !err;
}

static bool start_queue(struct server *server, uint16_t number)
{
	struct device *device = server->device;
	struct queue *queue = &server->queues[number];
	int err = control_get_cpus(&device->control, device->info.dev_id, number, &queue->cpus);

	queue->device = device;
	queue->target = server->target;
	queue->number = number;
	queue->ended_fd = server->ended_fd;
	if (!err)
		err = -queue_start(queue);
	if (err)
		log_trouble("cannot start queue %u: %s%s", number, strerror(-err),
			    number ? "; ask for fewer with --queues" : "");
	return !err;
}

static bool start(struct server *server)
{
	struct device *device = server->device;
	const struct target *target = server->target;
	struct ublk_params params = geometry_of(target->vol, &target->info, server->choices);
	uint32_t id = device->info.dev_id;

	if (!succeeded(control_set_params(&device->control, id, &params), "describe", device))
		return false;
	for (; server->started < device->info.nr_hw_queues; server->started++)
		if (!start_queue(server, (uint16_t)server->started))
			return false;
	if (!succeeded(control_start(&device->control, id), "start", device))
		return false;
	udev_announce(id, &target->info);
	return process_report_ready(device->path);
}

static void follow_growth(struct server *server)
{
	struct device *device = server->device;
	uint64_t size = pmraid_size(server->target->vol);
	uint64_t sectors = geometry_sectors(size, server->choices);

	if (size == server->size_bytes)
		return;
	server->size_bytes = size;
	if (!(device->info.flags & FEATURE_RESIZE))
		log_trouble(
			"%s keeps its size until pmraid-ublk is started again, since only Linux "
			"6.16 and later can resize it",
			device->path);
	else if (succeeded(control_resize(&device->control, device->info.dev_id, sectors), "resize",
			   device))
		log_routine("%s now has %" PRIu64 " bytes", device->path, sectors * SECTOR_BYTES);
}

static void exit_if_a_queue_broke(const struct server *server)
{
	for (unsigned i = 0; i < server->started; i++) {
		int error = server->queues[i].error;

		if (error) {
			log_trouble("queue %u of %s has failed: %s; unmount it, and start again", i,
				    server->device->path, strerror(error));
			_exit(EXIT_FAILURE);
		}
	}
}

static bool watch(struct server *server, int stop_fd)
{
	struct pollfd fds[] = { { .fd = stop_fd, .events = POLLIN },
				{ .fd = server->ended_fd, .events = POLLIN } };
	const char *path = server->device->path;
	int ready;

	while (!(ready = (int)TEMP_FAILURE_RETRY(poll(fds, 2, TICK_MS)))) {
		failures_log();
		follow_growth(server);
	}
	if (ready < 0)
		return succeeded(-errno, "watch", server->device);
	exit_if_a_queue_broke(server);
	if (fds[1].revents)
		log_trouble("another program has removed %s", path);
	else if (device_is_claimed(server->device))
		log_trouble(
			"warning: %s is removed while in use; unmount it, and next time do that "
			"first",
			path);
	return true;
}

/* The queues serve on while the kernel writes back what it has cached. */
static void stop(struct server *server)
{
	struct device *device = server->device;

	if (!succeeded(control_stop(&device->control, device->info.dev_id), "stop", device))
		_exit(EXIT_FAILURE);
	for (unsigned i = 0; i < server->started; i++)
		queue_join(&server->queues[i]);
	failures_log();
	exit_if_a_queue_broke(server);
}

bool server_run(struct device *device, const struct target *target,
		const struct geometry_choices *choices, int stop_fd)
{
	struct server server = {
		.device = device,
		.target = target,
		.choices = choices,
		.queues = calloc(device->info.nr_hw_queues, sizeof(struct queue)),
		.ended_fd = eventfd(0, EFD_CLOEXEC),
		.size_bytes = target->info.size_bytes,
	};
	bool ok = false;

	if (server.queues && server.ended_fd >= 0) {
		ok = start(&server) && watch(&server, stop_fd);
		stop(&server);
	} else {
		(void)succeeded(-errno, "make the queues of", device);
	}
	if (server.ended_fd >= 0)
		(void)close(server.ended_fd);
	free(server.queues);
	return ok;
}
