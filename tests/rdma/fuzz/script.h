/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * fabric/fabric.h for one thread, with a fuzzer as the other end of each link; and the input, as a
 * stream of choices. Under ASan, an inbox can be read only as far as its message goes.
 */
#ifndef RDMA_FUZZ_SCRIPT_H
#define RDMA_FUZZ_SCRIPT_H

#include "../../fuzz/fuzz.h"
#include "fabric/fabric.h"

#define MOST_LINKS 18

struct link {
	bool open, equipped, exposed;
	char *buffers;
	struct completions done;
	uint64_t posted, offered, probes;
};

extern struct script {
	const uint8_t *input;
	size_t left;
	struct link links[MOST_LINKS];
	struct key key;
	char key_file[PMRAID_PATH_BYTES];

	/* The call that waits for a listener, and then its answer and its link. */
	bool calling;
	struct greeting greeting;
	struct link *accepted;

	/* The other end's part. `answer` returns whether it accepts the call. */
	bool (*answer)(struct greeting *greeting);
	void (*on_send)(struct link *link, const char *message, size_t len);
	void (*on_put)(struct link *link, const struct wire_request *request);
	void (*on_poll)(struct link *link);
} script;

/* Makes a file of this size in PMRAID_FUZZ_DIR. */
void script_make_file(const char *name, uint64_t bytes, char path[PMRAID_PATH_BYTES]);
void script_start(const uint8_t *input, size_t size);

/* Past the end of the input, these give zeros. */
void take_bytes(void *to, size_t len);
uint64_t take(size_t bytes);
/* A number that is most often near 0 or @edge, and may be any. */
uint64_t take_near(uint64_t edge);

/* As an adapter would: a message that finds no inbox breaks the link. */
void link_deliver(struct link *link, const char *message, size_t len);

#endif
