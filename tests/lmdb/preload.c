/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An LD_PRELOAD that keeps LMDB's data.mdb on the volume in the directory $LMDB_VOLUME. LMDB reads
 * through one read-only mapping and writes with system calls. Here the first is a pmraid_map(), and
 * the others are pmraid_write(). The file itself stays empty, and serves for its descriptors.
 */
#undef _FORTIFY_SOURCE /* which would define open() and pread() inline */
#include <libpmraid.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define MOST_DESCRIPTORS 1024
#define PAGE_BYTES 4096

/* The C library's function of that name. */
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static struct pmraid *vol;
static void *map;
static _Atomic char is_data[MOST_DESCRIPTORS]; /* The library's thread looks here too. */
static unsigned data_descriptors;

static int is_ours(int fd)
{
	return fd >= 0 && fd < MOST_DESCRIPTORS && is_data[fd];
}

/* Turns the library's result into a system call's. */
static ssize_t result_of(int rc, size_t done)
{
	if (!rc)
		return (ssize_t)done;
	(void)fprintf(stderr, "lmdb preload: %s\n", pmraid_errormsg());
	errno = -rc;
	return -1;
}

static int open_volume(int flags)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_DEGRADED };
	const char *directory = getenv("LMDB_VOLUME");

	if ((flags & O_ACCMODE) == O_RDONLY)
		opts.flags |= PMRAID_OPEN_READONLY;
	return pmraid_open(&vol, &directory, 1, &opts);
}

int open(const char *file, int oflag, ...)
{
	const char *name = strrchr(file, '/');
	mode_t mode = 0;
	va_list args;
	int fd;

	va_start(args, oflag);
	if (oflag & O_CREAT || (oflag & O_TMPFILE) == O_TMPFILE)
		mode = va_arg(args, mode_t);
	va_end(args);
	fd = REAL(open)(file, oflag, mode);
	if (fd < 0 || fd >= MOST_DESCRIPTORS || !name || strcmp(name, "/data.mdb"))
		return fd;
	if (!data_descriptors && result_of(open_volume(oflag), 0)) {
		REAL(close)(fd);
		return -1;
	}
	data_descriptors++;
	is_data[fd] = 1;
	return fd;
}

int close(int fd)
{
	if (is_ours(fd)) {
		is_data[fd] = 0;
		if (!--data_descriptors && result_of(pmraid_close(vol), 0))
			_exit(1); /* LMDB does not look at the result. */
	}
	return REAL(close)(fd);
}

/* LMDB reads only its two headers in this way. Zeros are a new volume, and so an empty file. */
ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
	const char *bytes = buf;
	int rc;

	if (!is_ours(fd))
		return REAL(pread)(fd, buf, nbytes, offset);
	rc = pmraid_read(vol, buf, nbytes, (uint64_t)offset);
	return result_of(
		rc, !rc && nbytes && !*bytes && !memcmp(bytes, bytes + 1, nbytes - 1) ? 0 : nbytes);
}

/* LMDB commits by writing a part of a page, which it takes to be atomic, as a disk's sector is. */
ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
	unsigned flags = n < PAGE_BYTES ? PMRAID_WRITE_ATOMIC : 0;

	if (!is_ours(fd))
		return REAL(pwrite)(fd, buf, n, offset);
	return result_of(pmraid_write(vol, buf, n, (uint64_t)offset, flags), n);
}

/* LMDB seeks before each of these, so the position need not move. */
ssize_t writev(int fd, const struct iovec *iovec, int count)
{
	size_t done = 0;
	off_t offset;
	int rc = 0;

	if (!is_ours(fd))
		return REAL(writev)(fd, iovec, count);
	offset = lseek(fd, 0, SEEK_CUR);
	for (int i = 0; !rc && i < count; done += iovec[i++].iov_len)
		rc = pmraid_write(vol, iovec[i].iov_base, iovec[i].iov_len, (uint64_t)offset + done,
				  0);
	return result_of(rc, done);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	unsigned map_flags = prot & PROT_WRITE ? PMRAID_MAP_WRITE : 0;

	if (!is_ours(fd))
		return REAL(mmap)(addr, len, prot, flags, fd, offset);
	return result_of(pmraid_map(vol, &map, len, (uint64_t)offset, map_flags), 0) ? MAP_FAILED
										     : map;
}

int munmap(void *addr, size_t len)
{
	if (!map || addr != map)
		return REAL(munmap)(addr, len);
	map = NULL; /* The library's own munmap() comes here too. */
	return (int)result_of(pmraid_unmap(vol, addr), 0);
}
