// SPDX-License-Identifier: BSD-3-Clause
/*
 * The requests that stock NBD clients cannot be made to send.
 *
 *	client URI read|write|zero OFFSET LENGTH	one request, even one that is advised
 *against client URI stream	numbered writes until the server goes; prints each acknowledged
 *count client URI check COUNT	so many of those are there, and the next is whole or absent
 */
#include <libnbd.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RECORD_BYTES (256 << 10)
#define RECORD_WORDS (RECORD_BYTES / sizeof(uint64_t))
#define PLACES 16

static uint64_t buffer[4 * RECORD_WORDS];

static int complain(void)
{
	(void)fprintf(stderr, "client: %s\n", nbd_get_error());
	return 1;
}

/* Across rows, and off every block boundary. */
static uint64_t offset_of(uint64_t number)
{
	return number % PLACES * RECORD_BYTES + 1000;
}

static int stream(struct nbd_handle *nbd)
{
	for (uint64_t number = 1;; number++) {
		for (size_t i = 0; i < RECORD_WORDS; i++)
			buffer[i] = number;
		if (nbd_pwrite(nbd, buffer, RECORD_BYTES, offset_of(number), 0))
			return number == 1 ? complain() : 0;
		printf("%" PRIu64 "\n", number);
		(void)fflush(stdout);
	}
}

static int check(struct nbd_handle *nbd, uint64_t count)
{
	for (uint64_t i = 0; i < PLACES; i++) {
		uint64_t number = count - i, wanted = number;

		if (nbd_pread(nbd, buffer, RECORD_BYTES, offset_of(number), 0))
			return complain();
		if (i == PLACES - 1 && buffer[0] == count + 1)
			wanted = count + 1;
		for (size_t word = 0; word < RECORD_WORDS; word++) {
			if (buffer[word] == wanted)
				continue;
			(void)fprintf(stderr,
				      "client: word %zu of write %" PRIu64 " is %" PRIu64 "\n",
				      word, wanted, buffer[word]);
			return 1;
		}
	}
	return 0;
}

static int request(struct nbd_handle *nbd, const char *kind, uint64_t offset, uint64_t len)
{
	int err;

	if (!strcmp(kind, "zero"))
		err = nbd_zero(nbd, len, offset, LIBNBD_CMD_FLAG_FUA);
	else if (len > sizeof(buffer))
		return 64;
	else if (!strcmp(kind, "write"))
		err = nbd_pwrite(nbd, buffer, len, offset, 0);
	else
		err = nbd_pread(nbd, buffer, len, offset, 0);
	return err ? complain() : 0;
}

int main(int argc, char **argv)
{
	struct nbd_handle *nbd;
	int status = 64;

	if (argc < 3)
		return status;
	nbd = nbd_create();
	if (!nbd)
		return complain();
	if (nbd_set_strict_mode(nbd, 0) || nbd_connect_uri(nbd, argv[1]))
		status = complain();
	else if (argc == 3 && !strcmp(argv[2], "stream"))
		status = stream(nbd);
	else if (argc == 4 && !strcmp(argv[2], "check"))
		status = check(nbd, strtoull(argv[3], NULL, 0));
	else if (argc == 5)
		status = request(nbd, argv[2], strtoull(argv[3], NULL, 0),
				 strtoull(argv[4], NULL, 0));
	(void)nbd_shutdown(nbd, 0);
	nbd_close(nbd);
	return status;
}
