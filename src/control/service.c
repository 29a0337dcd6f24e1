/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/service.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/thread.h"
#include "control/control.h"
#include "map/address_table.h"
#include "meta/meta.h"
#include "repair/repair.h"

struct service {
	pthread_t thread;
	bool started;
	atomic_bool stopping;
	int wake_fd;
	struct control_server *server;
};

static void *serve(void *arg)
{
	struct pmraid *vol = arg;
	struct service *service = vol->service;
	eventfd_t wakes;

	pthread_setname_np(pthread_self(), "pmraid");
	for (;;) {
		eventfd_read(service->wake_fd, &wakes);
		if (atomic_load(&service->stopping))
			return NULL;
		control_serve(service->server, vol, &vol->events, service->wake_fd,
			      repair_work(vol->repair));
	}
}

/* pthread_create() gives EAGAIN both for too many threads and for no room for a stack. */
static bool stack_fits(void)
{
	pthread_attr_t defaults;
	size_t bytes = 0;
	void *stack;

	if (pthread_getattr_default_np(&defaults))
		return false;
	pthread_attr_getstacksize(&defaults, &bytes);
	pthread_attr_destroy(&defaults);
	bytes += (size_t)sysconf(_SC_PAGESIZE); /* the guard page */
	stack = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return stack != MAP_FAILED && !munmap(stack, bytes);
}

static int start_thread(struct pmraid *vol)
{
	int rc = thread_start(&vol->service->thread, NULL, serve, vol);

	vol->service->started = !rc;
	if (rc == EAGAIN && !stack_fits())
		return no_memory();
	return rc ? refuse(-rc,
			   "cannot start the service thread: %s; raise the limit on threads, or "
			   "use PMRAID_OPEN_NO_THREAD",
			   error_text(rc))
		  : 0;
}

int service_start(struct pmraid *vol)
{
	struct service *service = calloc(1, sizeof(*service));
	uint64_t token = random_id() % bit(60) + 1;

	if (!service)
		return no_memory();
	vol->service = service;
	service->wake_fd = make_eventfd(0);
	if (service->wake_fd < 0)
		return service->wake_fd;
	vol->events.wake_fd = service->wake_fd;
	address_table_set_wake_fd(vol, service->wake_fd);
	repair_use_thread(vol->repair, service->wake_fd);
	/* In a sandbox that forbids sockets, the volume works without the tools. */
	if (!control_listen(token, &service->server))
		meta_advertise(vol, token);
	return start_thread(vol);
}

void service_halt(struct pmraid *vol)
{
	struct service *service = vol->service;

	if (!service || !service->started || volume_is_inherited(vol))
		return;
	atomic_store(&service->stopping, true);
	eventfd_write(service->wake_fd, 1);
	pthread_join(service->thread, NULL);
}

void service_free(struct pmraid *vol)
{
	struct service *service = vol->service;
	bool forked = volume_is_inherited(vol);

	if (!service)
		return;
	control_stop(service->server, &vol->events, forked);
	vol->events.wake_fd = -1;
	address_table_set_wake_fd(vol, -1);
	if (service->wake_fd >= 0)
		close(service->wake_fd);
	free(service);
	vol->service = NULL;
}
