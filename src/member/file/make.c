/* SPDX-License-Identifier: BSD-3-Clause */
/* Planning and making new member files. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/error.h"
#include "member/file/backing.h"

static int check_vacant(const char *path)
{
	struct stat status;

	if (lstat(path, &status))
		return errno == ENOENT ? 0 : path_error(errno, "make", path);
	if (S_ISLNK(status.st_mode) && stat(path, &status))
		return refuse(-EEXIST,
			      "%s is a symbolic link to nothing; remove it, or name its target",
			      path);
	return refuse(-EEXIST, "%s already exists; remove it or choose another name", path);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int check_directory(const char *path, const char *directory)
{
	struct stat status, devices;

	if (stat(directory, &status)) {
		if (errno != ENOENT)
			return path_error(errno, "make", path);
		return refuse(-ENOENT, "cannot make %s: there is no directory %s; make it first",
			      path, directory);
	}
	/* A mistyped device must not become a file in RAM. */
	if (!stat("/dev", &devices) && is_same_file(&status, &devices))
		return refuse(-ENOENT, "there is no device %s; `ndctl list` shows the devices",
			      path);
	if (faccessat(AT_FDCWD, directory, W_OK | X_OK, AT_EACCESS))
		return path_error(errno, "make", path);
	return 0;
}

/*
 * Probes a nameless file, which is like the one to be made; or else the directory, which is close.
 */
static int probe_directory(struct member *member, const char *directory)
{
	int fd = open_private(directory, O_TMPFILE | O_RDWR);
	int err;

	if (fd == -EOPNOTSUPP || fd == -EISDIR)
		fd = open_private(directory, O_PATH);
	if (fd < 0)
		return path_error(-fd, "make", member->path);
	err = probe_file(member, fd);
	close(fd);
	return err;
}

int file_plan(struct member *member, uint64_t bytes)
{
	char directory[PATH_MAX];
	int err = backing_new(member);

	split_path(member->path, directory);
	if (!err)
		err = check_vacant(member->path);
	if (!err)
		err = check_directory(member->path, directory);
	if (!err)
		err = space_check_limit(member->path, bytes);
	if (!err)
		err = probe_directory(member, directory);
	if (err)
		return err;
	member->bytes = round_down(bytes, member->align);
	member->made = true;
	if (!member->bytes)
		return refuse(-EINVAL, "%" PRIu64 " bytes is too small for %s; give a larger size",
			      bytes, member->path);
	return 0;
}

/* Only root can give a file away. Rights meant for a group that cannot be set go to no other. */
static int copy_ownership(const struct member *member, const struct member *like)
{
	int fd = backing_of(member)->fd;
	struct stat model;
	mode_t mode;

	if (!like || fstat(backing_of(like)->fd, &model) || !S_ISREG(model.st_mode))
		return 0;
	mode = model.st_mode & ACCESSPERMS;
	if (fchown(fd, model.st_uid, model.st_gid) && fchown(fd, (uid_t)-1, model.st_gid))
		mode &= ~(mode_t)S_IRWXG;
	return fchmod(fd, mode) ? path_error(errno, "set the mode of", member->path) : 0;
}

/* Makes the file's directory entry durable. Return: 0 or -errno. Sets no message. */
static int sync_entry(const struct member *member)
{
	char directory[PATH_MAX];
	int fd, err;

	split_path(member->path, directory);
	fd = open_private(directory, O_RDONLY | O_DIRECTORY);
	if (fd == -EACCES) /* a directory that may be written but not read */
		return syncfs(backing_of(member)->fd) ? -errno : 0;
	if (fd < 0)
		return fd;
	err = fsync(fd) && errno != EINVAL ? -errno : 0;
	close(fd);
	return err;
}

static int set_up(struct member *member, uint64_t bytes, const struct member *like)
{
	int fd = backing_of(member)->fd;
	int err;

	(void)fchmod(fd, 0600); /* against the umask; some file systems have no modes */
	err = backing_lock(member);
	if (!err)
		err = probe_file(member, fd);
	if (!err)
		err = space_reserve(member, 0, bytes, 0);
	if (!err)
		err = copy_ownership(member, like);
	if (err)
		return err;
	err = fsync(fd) ? -errno : sync_entry(member);
	return err ? path_error(-err, "sync", member->path) : mapping_create(member);
}

static int create(struct member *member)
{
	int err = backing_open(member, O_CREAT | O_EXCL);

	if (err == -EEXIST && check_vacant(member->path))
		return err;
	return err ? path_error(-err, "make", member->path) : 0;
}

int file_make(struct member *member, uint64_t bytes, const struct member *like)
{
	int err = create(member);

	return err ? err : set_up(member, bytes, like);
}

void file_unmake(struct member *member)
{
	struct stat ours, named;

	/* The name may have passed to another file since. */
	if (!fstat(backing_of(member)->fd, &ours) && !lstat(member->path, &named) &&
	    is_same_file(&ours, &named) && !unlink(member->path))
		(void)sync_entry(member);
}
