// SPDX-License-Identifier: BSD-3-Clause
/*
 * Looks for 4 KiB blocks that a crash has torn. ROUND decides a request's range and bytes.
 *
 *	block-client URI crash ROUND PID	kills the server while it works on that request
 *	block-client URI check ROUND		each block is all old or all new
 */
#include <libnbd.h>

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BLOCK_BYTES 4096
#define MIB (UINT64_C(1) << 20)
#define SECOND_NS 1000000000
#define REGION_BYTES (5 * MIB)
#define EXIT_TORN 2

struct request {
	uint64_t offset, len;
	unsigned char fill; /* 0 for zeroing */
};

static unsigned char before[REGION_BYTES], after[REGION_BYTES], found[REGION_BYTES];

static int complain(void)
{
	(void)fprintf(stderr, "block-client: %s\n", nbd_get_error());
	return 1;
}

/* A write or a zeroing of 2 to 4 MiB, which starts and ends anywhere. */
static struct request request_of(uint64_t round)
{
	uint64_t mixed = round * UINT64_C(0x9e3779b97f4a7c15);

	return (struct request){ .offset = (mixed >> 40) % MIB,
				 .len = 2 * MIB + (mixed >> 16) % (2 * MIB),
				 .fill = round % 2 ? (unsigned char)(round % 100 + 2) : 0 };
}

/* The bytes differ from block to block, so that a slice from the wrong place in a buffer shows. */
static void apply(unsigned char *region, struct request request)
{
	for (uint64_t at = request.offset, end = at + request.len, next; at < end; at = next) {
		uint64_t block = at / BLOCK_BYTES;

		next = (block + 1) * BLOCK_BYTES < end ? (block + 1) * BLOCK_BYTES : end;
		memset(region + at, request.fill ? (int)((request.fill + block) % 255 + 1) : 0,
		       next - at);
	}
}

static int64_t now_ns(void)
{
	struct timespec now;

	(void)clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

/* Puts the old bytes back, and sends all of the request. Returns its cookie, or -1. */
static int64_t start(struct nbd_handle *nbd, struct request request)
{
	int64_t cookie;

	if (nbd_pwrite(nbd, before, REGION_BYTES, 0, 0))
		return -1;
	if (request.fill)
		cookie = nbd_aio_pwrite(nbd, after + request.offset, request.len, request.offset,
					NBD_NULL_COMPLETION, 0);
	else
		cookie = nbd_aio_zero(nbd, request.len, request.offset, NBD_NULL_COMPLETION, 0);
	while (cookie > 0 && nbd_aio_get_direction(nbd) & LIBNBD_AIO_DIRECTION_WRITE)
		if (nbd_poll(nbd, -1) < 0)
			return -1;
	return cookie;
}

/*
 * A busy server spends most of its time on the socket, so a kill at random would seldom meet a
 * store. A rehearsal shows how long the stores take, and the kill comes after a part of that.
 */
static int crash(struct nbd_handle *nbd, uint64_t round, pid_t server)
{
	int64_t cookie = start(nbd, request_of(round));
	int64_t begun = now_ns(), wait_ns;
	int done = cookie < 0 ? -1 : 0;

	while (!done && !(done = nbd_aio_command_completed(nbd, (uint64_t)cookie)))
		done = nbd_poll(nbd, -1) < 0 ? -1 : 0;
	wait_ns = (now_ns() - begun) * (int64_t)(round % 5 + 1) / 8;
	if (done < 0 || start(nbd, request_of(round)) < 0)
		return complain();
	(void)nanosleep(&(struct timespec){ wait_ns / SECOND_NS, wait_ns % SECOND_NS }, NULL);
	return server <= 0 || kill(server, SIGKILL);
}

static bool is_mixture(size_t block)
{
	for (size_t at = block; at < block + BLOCK_BYTES; at++)
		if (found[at] != before[at] && found[at] != after[at])
			return false;
	return true;
}

static int check(struct nbd_handle *nbd)
{
	if (nbd_pread(nbd, found, REGION_BYTES, 0, 0))
		return complain();
	for (size_t at = 0; at < REGION_BYTES; at += BLOCK_BYTES) {
		bool torn;

		if (!memcmp(found + at, before + at, BLOCK_BYTES) ||
		    !memcmp(found + at, after + at, BLOCK_BYTES))
			continue;
		torn = is_mixture(at);
		(void)fprintf(stderr, "block-client: the block at %zu is %s\n", at,
			      torn ? "torn" : "wrong");
		return torn ? EXIT_TORN : 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct nbd_handle *nbd;
	int status = 64;
	uint64_t round;

	if (argc < 4)
		return status;
	round = strtoull(argv[3], NULL, 0);
	apply(before, (struct request){ 0, REGION_BYTES, 1 });
	memcpy(after, before, REGION_BYTES);
	apply(after, request_of(round));
	nbd = nbd_create();
	if (!nbd)
		return complain();
	if (nbd_connect_uri(nbd, argv[1]))
		status = complain();
	else if (argc == 5 && !strcmp(argv[2], "crash"))
		status = crash(nbd, round, (pid_t)strtol(argv[4], NULL, 10));
	else if (argc == 4 && !strcmp(argv[2], "check"))
		status = check(nbd);
	(void)nbd_shutdown(nbd, 0);
	nbd_close(nbd);
	return status;
}
