/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/backup_server.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backup/source.h"
#include "base/descriptor.h"

#define SHARED_BYTES (WIRE_PARCELS * sizeof(struct parcel))

/* Other tools and repairs wait for a step. */
#define MOST_STEP_BYTES (2 * MIB)

struct served_backup {
	struct source *source;
	struct parcel *parcels;
};

/* The seals keep a tool from shrinking the memory, which would make it fault here. */
static int share_parcels(struct served_backup *backup)
{
	int fd = fd_above_stdio(memfd_create("pmraid-backup", MFD_CLOEXEC | MFD_ALLOW_SEALING));
	void *memory = MAP_FAILED;
	int error = -fd;

	if (fd >= 0) {
		if (!ftruncate(fd, SHARED_BYTES) &&
		    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
			memory =
				mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		error = errno;
	}
	if (memory != MAP_FAILED) {
		backup->parcels = memory;
		return fd;
	}
	if (fd >= 0)
		close(fd);
	return refuse(error == ENOTSUP ? -EPERM : -error,
		      "the application cannot share %zu MiB of memory for the backup: %s; raise "
		      "its limits, or stop it",
		      (size_t)(SHARED_BYTES / MIB), error_text(error));
}

/* Return: the shared memory's descriptor, or an error. */
static int begin(struct served_backup **backup, struct pmraid *vol, uint64_t flags, uint64_t *size)
{
	int rc;

	*backup = calloc(1, sizeof(**backup));
	if (!*backup)
		return no_memory();
	rc = source_open(vol, flags, &(*backup)->source, size);
	return rc ? rc : share_parcels(*backup);
}

bool backup_serve(struct served_backup **backup, struct pmraid *vol, int fd,
		  const struct packet *packet)
{
	const struct wire_backup *asked = &packet->body.backup;
	struct wire_backup answer = { 0 };
	int memory_fd = -1;
	int rc;

	if (packet->header.type == WIRE_BACKUP && !*backup) {
		memory_fd = begin(backup, vol, asked->flags, &answer.bytes);
		rc = memory_fd < 0 ? memory_fd : 0;
	} else if (packet->header.type == WIRE_BACKUP_STEP && *backup &&
		   asked->parcel < WIRE_PARCELS) {
		rc = source_step((*backup)->source, &(*backup)->parcels[asked->parcel],
				 min64(asked->bytes, MOST_STEP_BYTES));
	} else {
		rc = refuse(-EPROTO, "the request does not fit the backup; use the tools of "
				     "libpmraid " PMRAID_VERSION ", which holds the volume");
	}
	if (rc) {
		(void)wire_send(fd, WIRE_ANSWER, rc, pmraid_errormsg(), strlen(pmraid_errormsg()));
		return false;
	}
	rc = wire_send_descriptor(fd, WIRE_ANSWER, 0, &answer, sizeof(answer), memory_fd);
	if (memory_fd >= 0)
		close(memory_fd);
	return !rc;
}

void backup_stop_serving(struct served_backup *backup)
{
	if (!backup)
		return;
	source_close(backup->source);
	if (backup->parcels)
		munmap(backup->parcels, SHARED_BYTES);
	free(backup);
}
