/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying a volume out as a rescue's members have it. The file gets its name once it is whole. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "interrupt.h"
#include "message.h"
#include "progress.h"
#include "rescue.h"

/* Page strips lose fragments, which are multiples of this. */
#define LEAST_LOST_BYTES 64

static bool refuse_file(const char *path)
{
	complain("cannot save to %s: %s; nothing was changed", path, strerror(errno));
	return false;
}

bool rescue_check_save(const char *path)
{
	struct stat status;

	if (!*path || !strcmp(path, "-")) {
		complain("--save needs the name of a new file");
		return false;
	}
	if (lstat(path, &status))
		return errno == ENOENT || refuse_file(path);
	complain("%s exists, and --save overwrites nothing; name a new file", path);
	return false;
}

/* Reads what can be read, in ever smaller pieces, and gives zeros for the rest. */
static int fetch(struct pmraid_rescue *plan, char *buffer, size_t len, uint64_t offset,
		 uint64_t *unread)
{
	for (size_t at = 0, piece = len; at < len;) {
		int err = pmraid_rescue_read(plan, buffer + at, MIN(piece, len - at), offset + at);

		if (err == -EIO && piece > LEAST_LOST_BYTES) {
			piece = piece > 4 * KIB ? 4 * KIB : LEAST_LOST_BYTES;
			continue;
		}
		if (err && err != -EIO)
			return err;
		if (err) {
			memset(buffer + at, 0, piece);
			*unread += piece;
		}
		at += piece;
		if (!err && at % (4 * KIB) == 0)
			piece = MAX(piece, 4 * KIB);
	}
	return 0;
}

static bool copy(struct pmraid_rescue *plan, uint64_t size_bytes, FILE *file, const char *path)
{
	char *buffer = must_have(malloc(MIB));
	uint64_t unread = 0;
	bool ok = true;

	progress_start("Saving");
	for (uint64_t at = 0; ok && at < size_bytes; at += MIB) {
		size_t len = (size_t)MIN(size_bytes - at, MIB);

		ok = !fetch(plan, buffer, len, at, &unread);
		if (!ok)
			complain_library();
		ok = ok && (fwrite(buffer, len, 1, file) == 1 || refuse_file(path)) &&
		     !interrupted();
		progress_update(at + len, size_bytes);
	}
	progress_clear();
	free(buffer);
	if (ok && unread)
		complain("warning: %s could not be read at all, and is saved as zeros",
			 size_exact(unread).text);
	return ok && ((!fflush(file) && !fsync(fileno(file))) || refuse_file(path));
}

/* The rescue is about to make this the only copy, so its name must outlast a power cut. */
static bool give_name(const char *partial, const char *path)
{
	char *name = must_have(strdup(path));
	int directory = open(dirname(name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool ok = directory >= 0 &&
		  (!renameat2(AT_FDCWD, partial, AT_FDCWD, path, RENAME_NOREPLACE) ||
		   (errno == EINVAL && !link(partial, path))) &&
		  !fsync(directory);

	if (!ok)
		refuse_file(path);
	if (directory >= 0)
		close(directory);
	free(name);
	return ok;
}

bool rescue_save(struct pmraid_rescue *plan, uint64_t size_bytes, const char *path)
{
	char partial[PMRAID_PATH_BYTES + 32];
	FILE *file;
	bool ok;
	int fd;

	snprintf(partial, sizeof(partial), "%s.partial-XXXXXX", path);
	interrupt_defer();
	fd = mkostemp(partial, O_CLOEXEC);
	if (fd < 0) {
		refuse_file(path);
		interrupt_deliver();
		return false;
	}
	file = must_have(fdopen(fd, "w"));
	ok = copy(plan, size_bytes, file, path);
	if (fclose(file) && ok)
		ok = refuse_file(path);
	ok = ok && give_name(partial, path);
	unlink(partial);
	interrupt_deliver();
	return ok;
}
