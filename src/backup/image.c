/* SPDX-License-Identifier: BSD-3-Clause */
#include "backup/image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/path.h"
#include "base/system.h"

/* Writing back starts this often, so that the disk works beside the copy and not after it. */
#define WRITE_BACK_BYTES (16 * MIB)

struct fd_path {
	char text[32];
};

static struct fd_path path_of_fd(int fd)
{
	struct fd_path path;

	(void)snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

static int image_error(const struct image *image, int error, const char *action)
{
	if (error == EEXIST)
		return refuse(-EEXIST,
			      "%.768s exists, and a backup overwrites nothing; name a new file",
			      image->path);
	if (error == ENOSPC || error == EDQUOT || error == EFBIG)
		return refuse(-error,
			      "cannot %s %.768s, which needs %" PRIu64 " bytes: %s; %s, or back up "
			      "to another file system",
			      action, image->path, image->size, error_text(error),
			      error == EFBIG ? "raise ulimit -f" : "free some space");
	return path_error(error, action, image->path);
}

static int open_directory(struct image *image, char *directory)
{
	struct stat status, devices;

	if (strlen(image->path) >= PATH_MAX)
		return image_error(image, ENAMETOOLONG, "make");
	if (!*image->path || image->path[strlen(image->path) - 1] == '/' ||
	    (!stat(image->path, &status) && S_ISDIR(status.st_mode)))
		return refuse(-EISDIR, "'%.768s' is not a file's name; name the new file itself",
			      image->path);
	if (!lstat(image->path, &status))
		return image_error(image, EEXIST, "make");
	if (errno != ENOENT)
		return image_error(image, errno, "make");
	image->leaf = split_path(image->path, directory);
	image->directory_fd = open_above_stdio(directory, O_RDONLY | O_DIRECTORY);
	if (image->directory_fd < 0)
		return path_error(-image->directory_fd, "open the directory", directory);
	/* A mistyped device must not become a file in RAM. */
	if (!fstat(image->directory_fd, &status) && !stat("/dev", &devices) &&
	    status.st_dev == devices.st_dev && status.st_ino == devices.st_ino)
		return refuse(-EINVAL, "%.768s would be a file in /dev; name one on a disk",
			      image->path);
	return 0;
}

static int check_room(const struct image *image)
{
	struct statvfs space;
	struct rlimit limit;
	uint64_t room;

	/* Going past this limit would kill the process. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < image->size)
		return image_error(image, EFBIG, "make");
	if (fstatvfs(image->directory_fd, &space) || !space.f_blocks)
		return 0;
	room = (uint64_t)space.f_bavail * space.f_frsize;
	if (room >= image->size)
		return 0;
	return refuse(-ENOSPC,
		      "%.768s needs %" PRIu64 " bytes, and its file system has %" PRIu64
		      " free; free some space, or back up to another",
		      image->path, image->size, room);
}

/* A nameless file can only be given a name through /proc. */
static int open_file(struct image *image, const char *directory)
{
	char path[PATH_MAX + NAME_MAX + 2];

	image->fd = open_above_stdio(directory, O_TMPFILE | O_WRONLY);
	if (image->fd >= 0 && !access(path_of_fd(image->fd).text, F_OK))
		return 0;
	if (image->fd >= 0)
		close(image->fd);
	else if (image->fd != -EOPNOTSUPP && image->fd != -EISDIR)
		return image_error(image, -image->fd, "make");
	(void)snprintf(image->partial, sizeof(image->partial), "partial-backup-%016" PRIx64,
		       random_id());
	(void)snprintf(path, sizeof(path), "%s/%s", directory, image->partial);
	image->fd = open_above_stdio(path, O_CREAT | O_EXCL | O_WRONLY);
	if (image->fd >= 0)
		return 0;
	*image->partial = '\0';
	return image_error(image, -image->fd, "make");
}

/*
 * Meets a quota now, and keeps others from taking the room. On tmpfs that would cost a quarter of
 * the backup's time. There, and where it is not supported, the writes find out.
 */
static int reserve(const struct image *image)
{
	struct statfs kind;

	if ((!fstatfs(image->fd, &kind) && kind.f_type == TMPFS_MAGIC) ||
	    !fallocate(image->fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)image->size) ||
	    (errno != ENOSPC && errno != EDQUOT && errno != EFBIG))
		return 0;
	return image_error(image, errno, "make");
}

int image_make(struct image *image, const char *path, uint64_t size)
{
	char directory[PATH_MAX];
	int rc;

	*image = (struct image){ .path = path, .directory_fd = -1, .fd = -1, .size = size };
	rc = open_directory(image, directory);
	if (!rc)
		rc = check_room(image);
	if (!rc)
		rc = open_file(image, directory);
	return rc ? rc : reserve(image);
}

int image_write(struct image *image, const char *data, size_t len, uint64_t offset)
{
	for (size_t done = 0; done < len;) {
		ssize_t put = pwrite(image->fd, data + done, len - done, (off_t)(offset + done));

		if (put > 0)
			done += (size_t)put;
		else if (!put || errno != EINTR)
			return image_error(image, put ? errno : EIO, "write");
	}
	image->written_bytes += len;
	/* Only the first pass is in order. An error here shows again in image_sync(). */
	if (image->written_bytes <= image->size &&
	    image->written_bytes - image->started_bytes >= WRITE_BACK_BYTES) {
		(void)sync_file_range(image->fd, (off_t)image->started_bytes,
				      (off_t)(image->written_bytes - image->started_bytes),
				      SYNC_FILE_RANGE_WRITE);
		image->started_bytes = image->written_bytes;
	}
	return 0;
}

int image_sync(struct image *image)
{
	return fsync(image->fd) ? image_error(image, errno, "write") : 0;
}

/* Some file systems have no hard links, and others no rename that refuses to overwrite. */
static int link_file(struct image *image)
{
	int at = image->directory_fd;

	if (!*image->partial)
		return linkat(AT_FDCWD, path_of_fd(image->fd).text, at, image->leaf,
			      AT_SYMLINK_FOLLOW);
	if (renameat2(at, image->partial, at, image->leaf, RENAME_NOREPLACE)) {
		if (errno == EEXIST || linkat(at, image->partial, at, image->leaf, 0))
			return -1;
		(void)unlinkat(at, image->partial, 0);
	}
	*image->partial = '\0';
	return 0;
}

int image_name(struct image *image)
{
	int rc;

	if (link_file(image))
		return image_error(image, errno, "make");
	/* The file is synced again for its count of links. Not every directory can be synced. */
	if (!fsync(image->fd) && (!fsync(image->directory_fd) || errno == EINVAL))
		return 0;
	rc = image_error(image, errno, "write");
	(void)unlinkat(image->directory_fd, image->leaf, 0);
	return rc;
}

void image_close(struct image *image)
{
	if (image->fd >= 0)
		close(image->fd);
	if (*image->partial)
		(void)unlinkat(image->directory_fd, image->partial, 0);
	if (image->directory_fd >= 0)
		close(image->directory_fd);
}
