/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The persistence seam of a remote member: one connection to its NBD server, which threads share.
 *
 * Offsets and lengths are arbitrary. Requests that overlap take effect in the order of their calls.
 * A write that fails, a timeout and a lost connection all kill the member, and from then on every
 * call fails at once. No call here sets a message.
 */
#ifndef MEMBER_NBD_LINK_H
#define MEMBER_NBD_LINK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/persist.h"
#include "member/member.h"

struct link;

/*
 * Sends a copy of the bytes, or zeros for NULL, without waiting for the answer.
 * Return: a ticket for link_fence(), above all earlier ones; 0 if the member is dead.
 */
uint64_t link_write(struct link *link, uint64_t offset, const void *src, size_t len);

/* Return: false if the member is dead, or if the server could not read that range. */
bool link_read(struct link *link, uint64_t offset, void *buf, size_t len);

/*
 * Waits until the writes up to `ticket` are durable. With `leftovers`, so is whatever an earlier
 * connection left in the server's cache, if link_flushes_leftovers().
 * Return: false if the member is dead.
 */
bool link_fence(struct link *link, uint64_t ticket, bool leftovers, enum fence_site site);

/* NBD promises that a flush covers other connections only where the server offers multi-conn. */
bool link_flushes_leftovers(const struct link *link);

/*
 * Gives the server time to carry out the writes of a connection that has ended, which would
 * otherwise land on top of ours. NBD cannot say when it has, so this is a bound and not a proof.
 * The time counts from the server's first answer. `cancel` may be NULL.
 */
void link_outwait(struct link *link, const atomic_bool *cancel);

/* For a member that has been retired. Waits up to `wait_ms` for it not to be busy. */
enum drain_result link_drain(struct link *link, uint64_t wait_ms);

#endif
