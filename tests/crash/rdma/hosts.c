/* SPDX-License-Identifier: BSD-3-Clause */
#include "hosts.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../images.h"
#include "../members.h"
#include "check.h"
#include "network.h"
#include "target/target.h"

/* Those of the current run come first. */
static struct host *hosts;

/* The key is in a file that has no name, so nothing is left behind. */
static int key_fd(void)
{
	static const char key[LEAST_KEY_BYTES] = "the simulator's key";
	static int fd = -1;

	if (fd < 0) {
		fd = assert_sys(memfd_create("key", MFD_CLOEXEC));
		assert_sys(fchmod(fd, 0600));
		assert_int_equal(write(fd, key, sizeof(key)), sizeof(key));
	}
	return fd;
}

int ready_fd(void)
{
	return key_fd();
}

static const char *key_file(void)
{
	static char path[32];

	if (!*path)
		(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", key_fd());
	return path;
}

/* Each is kept for good, as a call that was given it is crashed, and goes on afterwards. */
const char *host_uri(const struct life *life, unsigned device, const char *initiator)
{
	static char uris[8 * DEVICES][128];
	char uri[sizeof(*uris)] = "";
	size_t i = 0;

	(void)snprintf(uri, sizeof(uri), "rdma://far%u:7471?key-file=%s&method=%s&initiator=%s%u",
		       device, key_file(), life->world->transport->name, initiator, device);
	while (*uris[i] && strcmp(uris[i], uri) != 0)
		assert_true(++i < COUNT_OF(uris));
	return memcpy(uris[i], uri, sizeof(uri));
}

static const char *uri_of_primary(const struct life *life, unsigned device)
{
	network_seed(life->world->rng);
	return host_uri(life, device, "near");
}

const struct transport general_purpose = { "general-purpose", uri_of_primary };
const struct transport appliance = { "appliance", uri_of_primary };

static unsigned cpu_of(const struct host *host)
{
	return FAR_THREAD + 1 + 2 * host->device;
}

static unsigned adapter_of(const struct host *host)
{
	return cpu_of(host) + 1;
}

static struct host *find_host(unsigned device)
{
	for (struct host *host = hosts; host && host->run == recorder_run(); host = host->next)
		if (host->device == device)
			return host;
	return NULL;
}

static void close_target(struct host *host)
{
	pmraid_target_close(host->target);
	host->target = NULL;
	host->killed = false;
}

/* A store that was streamed or flushed is on its way to the media, and needs no process. */
static void kill_target(struct host *host)
{
	recorder_drain(cpu_of(host));
	host_drain_puts(host);
	network_sever(host);
	host->killed = true;
	if (host->in_turn)
		recorder_run()->thread = DEAD_THREAD;
	else
		close_target(host);
}

void host_cut(unsigned device, struct rng *rng)
{
	bool *kept = image_choose(recorder_run(), rng, rng_below(rng, 2 * IMAGE_RANDOM));
	struct host *host = find_host(device);

	server_cut(device, kept);
	free(kept);
	if (host)
		kill_target(host);
}

void host_step(struct host *host)
{
	const struct doom *doom = host->killed ? NULL : links_step(host->device);

	if (!doom)
		return;
	*doom->gone |= bit(host->device);
	if (doom->end == END_SERVER_CUT)
		host_cut(host->device, doom->rng);
	else if (doom->end == END_CACHED)
		kill_target(host);
	else
		network_sever(host);
}

static struct host *working_host(void)
{
	return find_host((recorder_run()->thread - FAR_THREAD - 1) / 2);
}

/* Of the stores that change nothing, as most of a close's do, only the first is a step. */
static void before_store(const char *media)
{
	struct host *host = find_host(device_at(media));

	host->stores++;
	if (host->listed == host->run->listed)
		return;
	host->listed = host->run->listed;
	host_step(host);
}

static int before_fence(const char *media)
{
	struct host *host = working_host();

	(void)media;
	if (host)
		host_step(host);
	return 0;
}

static void count_store(const char *media)
{
	find_host(device_at(media))->stores++;
}

/* What the primary's thread had of the run, while a host has its turn. */
struct turn {
	unsigned thread;
	void (*before_store)(const char *media);
	int (*before_fence)(const char *media);
};

static struct turn begin_turn(struct host *host, unsigned thread)
{
	struct run *run = recorder_run();
	struct turn saved = { run->thread, run->before_store, run->before_fence };

	if (host->run != run || host->in_turn)
		abort();
	host->in_turn = true;
	run->thread = thread;
	run->before_store = thread == cpu_of(host) ? before_store : count_store;
	run->before_fence = before_fence;
	return saved;
}

static void end_turn(struct host *host, struct turn saved)
{
	struct run *run = recorder_run();

	run->thread = saved.thread;
	run->before_store = saved.before_store;
	run->before_fence = saved.before_fence;
	host->in_turn = false;
	if (host->killed)
		close_target(host);
}

static void remove_hosts(void)
{
	while (hosts && hosts->run == recorder_run()) {
		struct host *host = hosts;

		close_target(host);
		hosts = host->next;
		free(host);
	}
}

static void start_target(struct host *host)
{
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .flags = PMRAID_TARGET_DDIO_OFF,
						 .listen = "far:7471",
						 .key_file = key_file() };
	struct turn saved = begin_turn(host, cpu_of(host));

	assert_ok(pmraid_target_open(&host->target, device_name(host->device, false), &opts));
	end_turn(host, saved);
}

struct host *host_at(const struct address *address)
{
	unsigned device = device_of(address->host);
	struct host *host = find_host(device);

	if (!host) {
		host = must_alloc(sizeof(*host));
		*host = (struct host){ .next = hosts, .run = recorder_run(), .device = device };
		hosts = host;
		recorder_run()->before_undo = remove_hosts;
	}
	if (!host->target)
		start_target(host);
	return host;
}

void host_answer(struct host *host)
{
	assert_ok(door_answer(host->target));
}

bool host_work(struct host *host)
{
	struct turn saved = begin_turn(host, cpu_of(host));
	bool busy = target_work(host->target);

	end_turn(host, saved);
	return busy;
}

void host_put(struct host *host, char *media, const char *src, size_t len)
{
	struct turn saved = begin_turn(host, adapter_of(host));

	for (size_t done = 0, part; done < len; done += part) {
		part = clip_to_unit((uintptr_t)media + done, len - done, LINE_BYTES);
		recorder_store(media + done, src + done, part, true);
	}
	end_turn(host, saved);
}

void host_drain_puts(const struct host *host)
{
	recorder_drain(adapter_of(host));
}

uint64_t host_stores(unsigned device)
{
	const struct host *host = find_host(device);

	return host ? host->stores : 0;
}
