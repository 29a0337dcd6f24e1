/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The hosts of the remote devices, each with the library's own target. A host belongs to one run.
 * Its target starts when it is first called, and runs only when network.c gives it a turn.
 */
#ifndef CRASH_RDMA_HOSTS_H
#define CRASH_RDMA_HOSTS_H

#include "../explore.h"
#include "../links.h"
#include "fabric/fabric.h"

struct host {
	struct host *next;
	const struct run *run;
	unsigned device;
	struct pmraid_target *target; /* NULL while none runs */
	bool in_turn, killed;
	uint64_t stores;
	uint64_t listed; /* the run's, at the last step that was a store */
	struct connection *connections;
};

extern const struct transport general_purpose, appliance;

/* The last character names the device, as device_of() needs. */
const char *host_uri(const struct life *life, unsigned device, const char *initiator);

/* The current run's host at an address, with its target running. */
struct host *host_at(const struct address *address);

/* The target answers the call that is waiting. */
void host_answer(struct host *host);
/* Each of the target's sessions has a turn. Return: whether anything happened. */
bool host_work(struct host *host);

/* The adapter stores an RDMA write. It is visible, and a power cut may keep any of its words. */
void host_put(struct host *host, char *media, const char *src, size_t len);
/* What the adapter has stored becomes durable. */
void host_drain_puts(const struct host *host);

/* A message, a store or a fence is about to happen, and the link's doom may come first. */
void host_step(struct host *host);

/* The power of a device's host fails, with any of the stores that are not yet durable. */
void host_cut(unsigned device, struct rng *rng);

/* How many stores a device's target and adapter have made in the current run. */
uint64_t host_stores(unsigned device);

/* A descriptor that always polls readable. */
int ready_fd(void);

#endif
