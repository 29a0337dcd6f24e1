/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/service.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "control/control.h"
#include "map/address_table.h"

struct service {
	pthread_t thread;
	bool started;
	atomic_bool stopping;
	int wake_fd;
	int near; /* the node that it was last moved for */
	struct control_server *server;
};

static void *serve(void *arg)
{
	struct repair *repair = arg;
	struct service *service = repair->service;
	eventfd_t wakes;

	pthread_setname_np(pthread_self(), "pmraid");
	for (;;) {
		eventfd_read(service->wake_fd, &wakes);
		if (atomic_load(&service->stopping))
			return NULL;
		control_serve(service->server, repair->vol, &repair->vol->events, service->wake_fd,
			      repair_work(repair));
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
	bytes += (size_t)sysconf(_SC_PAGESIZE); /* its guard */
	stack = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return stack != MAP_FAILED && !munmap(stack, bytes);
}

/* The program's signals are not for our thread; its own faults are. */
static int start_thread(struct repair *repair)
{
	static const int faults[] = { SIGBUS, SIGSEGV, SIGILL, SIGFPE };
	sigset_t blocked;
	sigset_t saved;
	int rc;

	sigfillset(&blocked);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &saved);
	rc = pthread_create(&repair->service->thread, NULL, serve, repair);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	repair->service->started = !rc;
	if (rc == EAGAIN && !stack_fits())
		return no_memory();
	return rc ? refuse(-rc,
			   "cannot start the service thread: %s; raise the limit on threads, or "
			   "use PMRAID_OPEN_NO_THREAD",
			   error_text(rc))
		  : 0;
}

static void advertise(struct pmraid *vol, uint64_t token)
{
	vol->token = token;
	for (unsigned i = 0; i < vol->group_count; i++) {
		const struct member_set *set = group_members(&vol->groups[i]);

		for (unsigned m = 0; m < set->count; m++)
			(void)member_advertise(set->all[m], token);
	}
}

int service_start(struct repair *repair)
{
	struct service *service = calloc(1, sizeof(*service));
	uint64_t token = random_id() % bit(60) + 1;

	if (!service)
		return no_memory();
	repair->service = service;
	service->near = -1;
	service->wake_fd = make_eventfd(0);
	if (service->wake_fd < 0)
		return service->wake_fd;
	repair->vol->events.wake_fd = service->wake_fd;
	poison_set_wake_fd(repair->vol, service->wake_fd);
	/* In a sandbox that forbids sockets, the volume works without the tools. */
	if (!control_listen(token, &service->server))
		advertise(repair->vol, token);
	return start_thread(repair);
}

/* Only the service thread works where there is one. */
void service_go_near(struct repair *repair, int node)
{
	struct service *service = repair->service;

	if (!service || service->near == node)
		return;
	service->near = node;
	(void)topology_bind(&repair->vol->topology, node);
}

void service_wake(struct service *service)
{
	if (service)
		eventfd_write(service->wake_fd, 1);
}

void service_halt(struct repair *repair)
{
	struct service *service = repair->service;

	if (!service || !service->started || repair->vol->generation != fork_generation)
		return;
	atomic_store(&service->stopping, true);
	service_wake(service);
	pthread_join(service->thread, NULL);
}

void service_stop(struct repair *repair)
{
	struct service *service = repair->service;
	bool forked = repair->vol->generation != fork_generation;

	if (!service)
		return;
	control_stop(service->server, &repair->vol->events, forked);
	repair->vol->events.wake_fd = -1;
	poison_set_wake_fd(repair->vol, -1);
	if (service->wake_fd >= 0)
		close(service->wake_fd);
	free(service);
	repair->service = NULL;
}
