/* SPDX-License-Identifier: BSD-3-Clause */
#include "scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <isa-l/crc.h>

#include "check.h"

enum {
	BLOCK_BYTES = 65536
};

struct block {
	off_t offset;
	int len;
	unsigned char bytes[BLOCK_BYTES];
};

struct path path_join(const char *dir, const char *name)
{
	struct path path;
	int len = snprintf(path.text, sizeof(path.text), "%s/%s", dir, name);

	assert_in_range(len, 1, sizeof(path.text) - 1);
	return path;
}

struct path scratch_make(const char *parent)
{
	struct path dir;

	if (!parent)
		parent = getenv("PMRAID_TEST_DIR");
	dir = path_join(parent && *parent ? parent : "/dev/shm", "pmraid-test-XXXXXX");
	if (!mkdtemp(dir.text))
		fail_test("cannot make %s; set PMRAID_TEST_DIR", dir.text);
	return dir;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

void scratch_remove(const char *dir)
{
	assert_sys(nftw(dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

/* Reads the next aligned block that is not a hole. Start with a @block of no length. */
static bool next_block(int fd, struct block *block)
{
	off_t data = lseek(fd, block->offset + block->len, SEEK_DATA);

	if (data < 0)
		return false;
	block->offset = data - data % BLOCK_BYTES;
	block->len = assert_sys(pread(fd, block->bytes, BLOCK_BYTES, block->offset));
	return block->len > 0;
}

static uint64_t file_digest(const char *path, off_t from)
{
	int fd = assert_sys(open(path, O_RDONLY | O_CLOEXEC));
	uint64_t digest = file_size(path);
	struct block block = { .offset = from };

	/* From a seed of 0 the CRC of zeros is 0, so a hole and written zeros count the same. */
	while (next_block(fd, &block)) {
		if (block.offset == HEARTBEAT_AT - HEARTBEAT_AT % BLOCK_BYTES)
			memset(block.bytes + HEARTBEAT_AT % BLOCK_BYTES, 0, 2 * sizeof(uint64_t));
		digest += crc32_iscsi(block.bytes, block.len, 0) * ((uint64_t)block.offset + 1);
	}
	close(fd);
	return digest;
}

static uint64_t dir_digest(const char *dir, off_t from)
{
	struct dirent **entries;
	int count = assert_sys(scandir(dir, &entries, NULL, alphasort));
	uint64_t digest = 0;

	for (int i = 0; i < count; i++) {
		char *name = entries[i]->d_name;
		struct path path = path_join(dir, name);
		struct stat status;

		digest = digest * 31 + crc32_iscsi((unsigned char *)name, (int)strlen(name), 1);
		assert_sys(lstat(path.text, &status));
		if (S_ISREG(status.st_mode))
			digest += file_digest(path.text, from);
		free(entries[i]);
	}
	free((void *)entries);
	return digest;
}

uint64_t scratch_digest(const char *dir)
{
	return dir_digest(dir, 0);
}

uint64_t scratch_data_digest(const char *dir)
{
	return dir_digest(dir, 8L << 20);
}

void file_resize(const char *path, uint64_t size)
{
	int fd = assert_sys(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));

	assert_sys(ftruncate(fd, (off_t)size));
	close(fd);
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

uint64_t file_size(const char *path)
{
	struct stat status;

	assert_sys(stat(path, &status));
	return (uint64_t)status.st_size;
}

void file_read(const char *path, void *buf, size_t len, uint64_t offset)
{
	int fd = assert_sys(open(path, O_RDONLY | O_CLOEXEC));

	assert_int_equal(pread(fd, buf, len, (off_t)offset), len);
	close(fd);
}

void file_write(const char *path, const void *buf, size_t len, uint64_t offset)
{
	int fd = assert_sys(open(path, O_WRONLY | O_CLOEXEC));

	assert_int_equal(pwrite(fd, buf, len, (off_t)offset), len);
	close(fd);
}

void file_copy(const char *from, const char *to)
{
	int fd = assert_sys(open(from, O_RDONLY | O_CLOEXEC));
	struct block block = { 0 };

	file_resize(to, 0);
	file_resize(to, file_size(from));
	while (next_block(fd, &block))
		file_write(to, block.bytes, (size_t)block.len, (uint64_t)block.offset);
	close(fd);
}
