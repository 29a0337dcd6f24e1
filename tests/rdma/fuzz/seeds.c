/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes a fuzzer's first inputs to the current directory. */
#include <stdio.h>

#include "../../fuzz/fuzz.h"
#include "fabric/handshake.h"
#include "fabric/wire.h"

static void save(const void *bytes, size_t len)
{
	static unsigned count;
	char name[16];
	FILE *file;

	(void)snprintf(name, sizeof(name), "seed%u", count++);
	file = fopen(name, "we");
	require(file && fwrite(bytes, len, 1, file) == 1 && !fclose(file));
}

static void save_messages(void)
{
	const struct reservation held = { { 1, 2 }, "near" };
	char message[RESERVATION_BYTES] = "";
	struct greeting greeting;

	save(message,
	     request_encode(
		     message,
		     &(struct wire_request){
			     1, 2, { { OP_WRITE, 3, 5, NULL }, { OP_WRITE, 8, MIB, NULL } } }));
	save(message,
	     request_encode(message, &(struct wire_request){ 1, 1, { { OP_READ, 3, 5, NULL } } }));
	save(message, hello_encode(message, &(struct hello){ ROLE_WRITE, true, held }));
	save(message, welcome_encode(message, &(struct welcome){ .reservation = held }));
	reservation_encode(message, &held);
	save(message + 16, 24);
	greeting_init(&greeting, GREETING_PROVE);
	save(&greeting, sizeof(greeting));
	save("\0k\4\6\7", 5);
}

/* The two ends take their input as choices, and small numbers choose what is usual. */
static void save_scripts(void)
{
	uint64_t state = 1;

	for (unsigned seed = 0; seed < 64; seed++) {
		uint8_t choices[160];

		for (size_t i = 0; i < sizeof(choices); i++) {
			state = state * 6364136223846793005 + 1442695040888963407;
			choices[i] = (uint8_t)(state >> 56 >> seed % 8);
		}
		save(choices, sizeof(choices));
	}
}

int main(int argc, char **argv)
{
	require(argc == 2);
	if (!strcmp(argv[1], "rdma-parsers"))
		save_messages();
	else
		save_scripts();
	return 0;
}
