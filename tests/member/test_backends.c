/* SPDX-License-Identifier: BSD-3-Clause */
/* What a new transport needs: a small table of operations, and a row in the table of backends. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "member/file/file.h"
#include "member/nbd/nbd.h"
#include "model.h"

/* tiny://PATH is a file that is reached by pread() and pwrite(). */
#define TINY "tiny://"

static int fd_of(const struct member *member)
{
	return *(const int *)member->backend_data;
}

static int tiny_open(struct member *member, const struct connect_opts *how)
{
	int *fd = must_alloc(sizeof(*fd));

	(void)how;
	*fd = assert_sys(open(member->path + strlen(TINY), O_RDWR | O_CLOEXEC));
	member->backend_data = fd;
	member->bytes = MEMBER_BYTES;
	member->align = BLOCK_BYTES;
	member->persistence = PMRAID_PERSISTENCE_REMOTE;
	return 0;
}

static void tiny_close(struct member *member)
{
	close(fd_of(member));
	free(member->backend_data);
}

static bool tiny_read(const struct member *member, uint64_t offset, void *buf, size_t len)
{
	return pread(fd_of(member), buf, len, (off_t)offset) == (ssize_t)len;
}

static uint64_t tiny_write(struct member *member, uint64_t offset, const void *src, size_t len)
{
	static _Atomic uint64_t last_ticket;
	void *cleared = src ? NULL : calloc(1, len);

	if (pwrite(fd_of(member), src ? src : cleared, len, (off_t)offset) != (ssize_t)len)
		damage_kill(&member->damage, "could not be written");
	free(cleared);
	return damage_is_fatal(&member->damage) ? 0 : ++last_ticket;
}

static bool tiny_fence(struct member *member, uint64_t ticket, bool leftovers, enum fence_site site)
{
	(void)ticket;
	(void)leftovers;
	(void)site;
	return !damage_is_fatal(&member->damage) && !fdatasync(fd_of(member));
}

static const struct member_ops tiny_ops = {
	.caps = MEMBER_SLOW,
	.open = tiny_open,
	.close = tiny_close,
	.read = tiny_read,
	.write = tiny_write,
	.fence = tiny_fence,
};

static struct member_ops local_ops; /* a copy of `file_ops` that a test may spoil */

const struct backend member_backends[] = {
	{ &nbd_ops, "NBD", { "nbd", "nbds" } },
	{ &tiny_ops, "Tiny", { "tiny" } },
	{ .ops = &local_ops },
};

static void five_operations_make_a_mirror_copy(void **state)
{
	static char uri[sizeof(TINY) + sizeof(struct path)];
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	snprintf(uri, sizeof(uri), TINY "%s", fix->paths[1].text);
	fix->members[1] = uri;
	fixture_open(fix, 0);
	assert_int_equal(member_info(fix->vol, 1).persistence, PMRAID_PERSISTENCE_REMOTE);
	model_run(fix, test_rounds(60));
	fixture_take_away(fix, 0);
	model_check_windows(fix);
}

static void an_unknown_uri_is_refused_with_every_scheme(void **state)
{
	static const char *const names[] = { "other://a", "tiny:a", "TINY://a", "tiny+tcp://a" };
	char *path;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		assert_refused(member_resolve(names[i], &path), ENOTSUP);
		assert_message_has("is not an NBD or Tiny URI; a remote member starts with nbd://, "
				   "nbds:// or tiny://, and a file");
	}
}

static void mapped_io_does_not_call_the_backend(void **state)
{
	struct fixture *fix = *state;

	fixture_create(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	model_write(fix, 1, 0, 0); /* the first write commits an epoch */
	/* NULL would mean the default, so every operation is made one that crashes. */
	memset(&local_ops, 0xff, sizeof(local_ops));
	for (size_t len = 1; len <= MIB; len *= 4) {
		model_write(fix, len, len + 3, 0);
		model_write(fix, min64(len, 4 * KIB), len, PMRAID_WRITE_ATOMIC);
		model_check(fix, 3 * len, 0);
	}
	local_ops = file_ops;
}

int main(void)
{
	static const struct shape shapes[] = {
		{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 64 * KIB },
		{ .level = PMRAID_LEVEL_1, .members = 2, .quick = true },
		{ .level = PMRAID_LEVEL_6, .members = 4, .chunk_bytes = 16 * KIB },
	};
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(five_operations_make_a_mirror_copy),
		cmocka_unit_test(an_unknown_uri_is_refused_with_every_scheme),
	};
	int failed;

	local_ops = file_ops;
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	failed += RUN_FOR_SHAPES(mapped_io_does_not_call_the_backend, shapes);
	return failed != 0;
}
