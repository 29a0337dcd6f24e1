/* SPDX-License-Identifier: BSD-3-Clause */
#include "script.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else /* as for a linter that comes without the sanitizers */
#define ASAN_POISON_MEMORY_REGION(start, len) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, len) ((void)0)
#endif

struct script script;

void script_make_file(const char *name, uint64_t bytes, char path[PMRAID_PATH_BYTES])
{
	const char *dir = getenv("PMRAID_FUZZ_DIR");
	int fd;

	require(dir);
	(void)snprintf(path, PMRAID_PATH_BYTES, "%s/%s", dir, name);
	fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	require(fd >= 0 && !ftruncate(fd, (off_t)bytes));
	close(fd);
}

void script_start(const uint8_t *input, size_t size)
{
	if (!script.key.len) {
		script_make_file("key", LEAST_KEY_BYTES, script.key_file);
		require(!key_load(script.key_file, &script.key));
	}
	for (unsigned i = 0; i < MOST_LINKS; i++)
		require(!script.links[i].open);
	script.input = input;
	script.left = size;
}

void take_bytes(void *to, size_t len)
{
	size_t part = min64(len, script.left);

	memcpy(to, script.input, part);
	memset((char *)to + part, 0, len - part);
	script.input += part;
	script.left -= part;
}

uint64_t take(size_t bytes)
{
	uint64_t value = 0;

	take_bytes(&value, bytes);
	return value;
}

uint64_t take_near(uint64_t edge)
{
	switch (take(1) % 8) {
	case 4:
		return edge - take(2);
	case 5:
		return edge + take(1);
	case 6:
		return take(3);
	case 7:
		return take(8);
	default:
		return take(1);
	}
}

static struct link *link_new(void)
{
	struct link *link = script.links;

	while (link->open)
		require(++link < script.links + MOST_LINKS);
	*link = (struct link){ .open = true, .buffers = link->buffers };
	return link;
}

void link_deliver(struct link *link, const char *message, size_t len)
{
	char *inbox;

	link->done.broken |= link->done.received == link->offered || len > MESSAGE_BYTES;
	if (link->done.broken)
		return;
	inbox = link_inbox(link, link->done.received);
	ASAN_UNPOISON_MEMORY_REGION(inbox, len);
	memcpy(inbox, message, len);
	link->done.lengths[link->done.received++ % RING] = (uint32_t)len;
}

int link_connect(const struct dial *dial, struct greeting *greeting, struct link **link)
{
	(void)dial;
	if (!script.answer(greeting))
		return -ECONNREFUSED;
	*link = link_new();
	return 0;
}

int listener_open(const struct address *address, struct listener **listener)
{
	(void)address;
	*listener = NULL;
	return 0;
}

void listener_close(struct listener *listener)
{
	(void)listener;
}

int listener_fd(const struct listener *listener)
{
	(void)listener;
	return -1;
}

int listener_next(struct listener *listener, struct greeting *greeting,
		  char peer[ADDRESS_TEXT_BYTES])
{
	(void)listener;
	if (!script.calling)
		return -EAGAIN;
	script.calling = false;
	*greeting = script.greeting;
	(void)snprintf(peer, ADDRESS_TEXT_BYTES, "a script");
	return 0;
}

void listener_reject(struct listener *listener, const struct greeting *answer)
{
	(void)listener;
	script.greeting = *answer;
	script.accepted = NULL;
}

int listener_accept(struct listener *listener, const struct greeting *answer,
		    const struct greeting *failure, struct link **link)
{
	(void)listener;
	(void)failure;
	script.greeting = *answer;
	*link = script.accepted = link_new();
	return link_equip(*link);
}

int link_equip(struct link *link)
{
	if (!link->buffers)
		link->buffers = malloc(LINK_BUFFER_BYTES);
	require(link->buffers);
	link->equipped = true;
	link->offered = RING;
	ASAN_POISON_MEMORY_REGION(link_inbox(link, 0), RING * MESSAGE_BYTES);
	return 0;
}

char *link_buffers(const struct link *link)
{
	require(link->open && link->equipped);
	return link->buffers;
}

int link_expose(struct link *link, char *base, size_t bytes, struct window *window)
{
	(void)bytes;
	link->exposed = true;
	*window = (struct window){ (uintptr_t)base, 1 };
	return 0;
}

bool link_offer(struct link *link, char *inbox)
{
	require(inbox == link_inbox(link, link->offered++));
	require(link->offered <= link->done.received + RING);
	ASAN_POISON_MEMORY_REGION(inbox, MESSAGE_BYTES);
	return !link->done.broken;
}

/* No outbox is used again before the adapter has done with it. */
static void take_outbox(struct link *link, const char *outbox)
{
	require(outbox == link_outbox(link, link->posted++));
	require(link->posted - link->done.sent <= RING);
}

bool link_send(struct link *link, const char *outbox, size_t len)
{
	take_outbox(link, outbox);
	require(len <= MESSAGE_BYTES);
	script.on_send(link, outbox, len);
	return !link->done.broken;
}

bool link_put(struct link *link, char *outbox, const struct wire_request *request,
	      struct window window)
{
	(void)window;
	take_outbox(link, outbox);
	script.on_put(link, request);
	return !link->done.broken;
}

bool link_probe(struct link *link)
{
	require(link->probes++ == link->done.probes);
	return !link->done.broken;
}

bool link_poll(struct link *link, struct completions *completions)
{
	const struct completions *done = &link->done;
	bool changed;

	require(link->open);
	if (script.on_poll)
		script.on_poll(link);
	changed = done->sent != completions->sent || done->received != completions->received ||
		  done->probes != completions->probes || done->broken != completions->broken;
	*completions = *done;
	return changed;
}

void link_arm(struct link *link)
{
	require(link->open);
}

/* Standard error is always ready for writing, so nobody sleeps. */
void link_fds(const struct link *link, struct pollfd fds[LINK_FDS])
{
	require(link->open);
	fds[0] = fds[1] = (struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT };
}

void link_wake(struct link *link)
{
	require(link->open);
}

void link_break(struct link *link)
{
	link->done.broken = true;
}

void link_free(struct link *link)
{
	if (!link)
		return;
	require(link->open);
	link->open = false;
}
