/* SPDX-License-Identifier: BSD-3-Clause */
/* A server that answers a read of data without the bytes, wherever the protocol lets it. */
#include <endian.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "process.h"
#include "rig.h"

#define OPTION_MAGIC UINT64_C(0x49484156454f5054)
#define OPTION_REPLY_MAGIC UINT64_C(0x3e889045565a9)
#define SIMPLE_REPLY_MAGIC 0x67446698
#define STRUCTURED_REPLY_MAGIC 0x668e33ef
#define OPTION_EXPORT_NAME 1
#define OPTION_STRUCTURED_REPLY 8
#define REPLY_ACK 1
#define REPLY_UNSUPPORTED 0x80000001

struct mock {
	int listener, fd;
	const char *file;
	uint64_t data_offset;
	bool structured;
};

static void put(const struct mock *mock, uint64_t value, size_t bytes)
{
	uint64_t big = htobe64(value);

	assert_int_equal(write(mock->fd, (char *)(&big + 1) - bytes, bytes), bytes);
}

/* The server ends when its client has gone. */
static uint64_t get(const struct mock *mock, size_t bytes)
{
	uint64_t big = 0;

	if (recv(mock->fd, (char *)(&big + 1) - bytes, bytes, MSG_WAITALL) != (ssize_t)bytes)
		_exit(0);
	return be64toh(big);
}

static void negotiate(struct mock *mock)
{
	assert_int_equal(write(mock->fd, "NBDMAGIC", 8), 8);
	put(mock, OPTION_MAGIC, 8);
	put(mock, 3, 2); /* fixed newstyle, and no padding */
	get(mock, 4);
	while (get(mock, 8) == OPTION_MAGIC) {
		uint64_t option = get(mock, 4);

		for (uint64_t left = get(mock, 4); left; left--)
			get(mock, 1);
		if (option == OPTION_EXPORT_NAME)
			break;
		mock->structured |= option == OPTION_STRUCTURED_REPLY;
		put(mock, OPTION_REPLY_MAGIC, 8);
		put(mock, option, 4);
		put(mock, option == OPTION_STRUCTURED_REPLY ? REPLY_ACK : REPLY_UNSUPPORTED, 4);
		put(mock, 0, 4);
	}
	put(mock, MEMBER_BYTES, 8);
	put(mock, 3, 2); /* the export has flags, and is read-only */
}

static void answer_read(const struct mock *mock, uint64_t cookie, uint64_t offset, size_t len)
{
	bool whole = !mock->structured || offset < mock->data_offset;
	char *bytes = must_alloc(len);

	put(mock, mock->structured ? STRUCTURED_REPLY_MAGIC : SIMPLE_REPLY_MAGIC, 4);
	/* No error; or else the last chunk, which is of data or of nothing. */
	put(mock, mock->structured ? 0x10000 + whole : 0, 4);
	put(mock, cookie, 8);
	if (mock->structured)
		put(mock, whole ? 8 + len : 0, 4);
	if (mock->structured && whole)
		put(mock, offset, 8);
	file_read(mock->file, bytes, len, offset);
	if (whole)
		assert_int_equal(write(mock->fd, bytes, len), len);
	free(bytes);
}

static int serve(void *arg)
{
	struct mock *mock = arg;

	assert_sys(prctl(PR_SET_PDEATHSIG, SIGKILL));
	mock->fd = assert_sys(accept4(mock->listener, NULL, NULL, SOCK_CLOEXEC));
	negotiate(mock);
	/* The magic number and the flags come first. A read is command 0. */
	while (!(get(mock, 8) & 0xffff)) {
		uint64_t cookie = get(mock, 8);
		uint64_t offset = get(mock, 8);

		answer_read(mock, cookie, offset, get(mock, 4));
	}
	_exit(0);
}

static void missing_bytes_are_not_read_as_zeros(void **state)
{
	struct rig *rig = *state;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct mock mock = { 0 };

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, REGION_BYTES, 0, 0);
	mock.file = rig->far->file.text;
	mock.data_offset = member_info(rig->fix->vol, 1).data_offset;
	fixture_close(rig->fix);
	server_kill(rig->far);

	assert_in_range(snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket",
				 rig->far->dir.text),
			1, sizeof(address.sun_path) - 1);
	assert_sys(unlink(address.sun_path));
	mock.listener = assert_sys(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
	assert_sys(bind(mock.listener, (struct sockaddr *)&address, sizeof(address)));
	assert_sys(listen(mock.listener, 1));
	rig->far->pid = child_start(serve, &mock);
	close(mock.listener);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED));
	model_check(rig->fix, REGION_BYTES, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { RIG_TEST(missing_bytes_are_not_read_as_zeros) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
