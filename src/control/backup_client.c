/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/backup_client.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/connection.h"

#define SHARED_BYTES (WIRE_PARCELS * sizeof(struct parcel))
#define CLOSE_MS 2000

static int map_parcels(struct backup_link *link, int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;
	void *memory;

	if (fd < 0)
		return refuse(-EMFILE, "no descriptor is left for the backup; raise ulimit -n");
	if (fstat(fd, &status) || (uint64_t)status.st_size != SHARED_BYTES || seals < 0 ||
	    !(seals & F_SEAL_SHRINK))
		return connection_explain(link->client, -EPROTO);
	memory = mmap(NULL, SHARED_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return no_memory();
	link->parcels = memory;
	return 0;
}

int backup_link_open(struct backup_link *link, struct control_client *client, uint64_t flags,
		     uint64_t *size)
{
	struct packet reply;
	int memory_fd = -1;
	int rc;

	*link = (struct backup_link){ .client = client };
	link->fd = connection_begin(client, WIRE_BACKUP, &(struct wire_backup){ .flags = flags },
				    sizeof(struct wire_backup), &reply, &memory_fd);
	if (link->fd == -ENOTSUP)
		return refuse(-ENOTSUP,
			      "the application that holds the volume has a libpmraid that cannot "
			      "back it up; upgrade that, or stop the application first");
	if (link->fd < 0)
		return link->fd;
	*size = reply.body.backup.bytes;
	rc = map_parcels(link, memory_fd);
	if (memory_fd >= 0)
		close(memory_fd);
	return rc;
}

static int explain(const struct backup_link *link, int error)
{
	if (error == -ENOTCONN || error == -EPIPE || error == -ECONNRESET)
		return refuse(-ENOTCONN, "the application closed the volume, or ended, during the "
					 "backup; start it again");
	return connection_explain(link->client, error);
}

int backup_link_ask(struct backup_link *link, uint64_t most_bytes)
{
	struct wire_backup step = { .bytes = most_bytes };
	int error;

	step.parcel = link->asked = (link->asked + 1) % WIRE_PARCELS;
	error = wire_send(link->fd, WIRE_BACKUP_STEP, 0, &step, sizeof(step));
	return error ? explain(link, error) : 0;
}

int backup_link_take(struct backup_link *link, const struct parcel **parcel)
{
	struct packet reply;
	int error = connection_receive(link->client, link->fd, &reply, NULL);

	if (!error && reply.header.type != WIRE_ANSWER)
		error = -EPROTO;
	if (error)
		return error == -EAGAIN ? error : explain(link, error);
	*parcel = &link->parcels[link->asked];
	if (!reply.header.result)
		return 0;
	return refuse(reply.header.result == -EAGAIN ? -EIO : reply.header.result, "%.*s",
		      ERROR_BYTES - 1, reply.body.message);
}

void backup_link_close(struct backup_link *link)
{
	if (link->parcels)
		munmap((void *)link->parcels, SHARED_BYTES);
	if (link->fd < 0)
		return;
	/* With no events asked for, poll() waits for the writer to hang up. */
	if (!shutdown(link->fd, SHUT_WR))
		(void)poll(&(struct pollfd){ .fd = link->fd }, 1, CLOSE_MS);
	close(link->fd);
}
