/* SPDX-License-Identifier: BSD-3-Clause */
/* A level 1 volume of a local device and one that a target serves. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "library.h"
#include "rdma.h"

#define PORT "7481"
#define FAR_SLOT 1
#define TIMEOUT_MS 60000

struct mirror {
	const struct rdma_setup *setup;
	char listen[128], key_file[32];
	int key_fd;
	pid_t target;
	struct pmraid *vol;
	struct mapping far;
	uint64_t data_offset;
};

/* Only speed is measured, so it does not matter whether DDIO is really off. */
static void serve(const void *arg, int ready_fd)
{
	const struct mirror *mirror = arg;
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .flags = PMRAID_TARGET_DDIO_OFF,
						 .listen = mirror->listen,
						 .key_file = mirror->key_file };
	struct pmraid_target *target;

	if (!linked_checked(pmraid_target_open(&target, mirror->setup->far, &opts)) &&
	    write(ready_fd, "", 1) == 1)
		(void)linked_checked(pmraid_target_serve(target, -1));
}

static int make_key(struct mirror *mirror)
{
	char key[32];

	mirror->key_fd = memfd_create("key", MFD_CLOEXEC);
	if (mirror->key_fd < 0 || fchmod(mirror->key_fd, 0600) ||
	    getrandom(key, sizeof(key), 0) != sizeof(key) ||
	    write(mirror->key_fd, key, sizeof(key)) != sizeof(key)) {
		complain("cannot make a key: %s", strerror(errno));
		return -1;
	}
	(void)snprintf(mirror->key_file, sizeof(mirror->key_file), "/proc/self/fd/%d",
		       mirror->key_fd);
	return 0;
}

/* Only the checks read, so this looks at both copies. It also shows up a member that was failed. */
static int mirror_read(void *state, void *buf, size_t len, uint64_t offset)
{
	const struct mirror *mirror = state;

	if (linked_checked(pmraid_read(mirror->vol, buf, len, offset)))
		return -1;
	if (!memcmp(buf, mirror->far.base + mirror->data_offset + offset, len))
		return 0;
	complain("the far copy differs from the local one; this is a bug, so please report it");
	return -1;
}

static int mirror_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	return linked_checked(pmraid_write(((struct mirror *)state)->vol, buf, len, offset, flags));
}

static int mirror_writev(void *state, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	return linked_checked(pmraid_writev(((struct mirror *)state)->vol, iov, count, flags));
}

static int mirror_close(void *state)
{
	struct mirror *mirror = state;
	int err = linked_checked(pmraid_close(mirror->vol)) | mapping_end(&mirror->far);

	rdma_stop_server(mirror->target);
	close(mirror->key_fd);
	free(mirror);
	return err;
}

int rdma_open_mirror(struct subject *subject, const struct rdma_setup *setup)
{
	static const struct subject_ops ops = { .name = "pmraid",
						.read = mirror_read,
						.write = mirror_write,
						.writev = mirror_writev,
						.close = mirror_close };
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags =
							 PMRAID_OPEN_PREFAULT | PMRAID_CREATE_FORCE,
						 .level = PMRAID_LEVEL_1,
						 .timeout_ms = TIMEOUT_MS };
	struct mirror *mirror = must_have(calloc(1, sizeof(*mirror)));
	struct pmraid_member_info member = { .sz = sizeof(member) };
	char uri[256];

	*subject = (struct subject){ &ops, mirror };
	mirror->setup = setup;
	(void)snprintf(mirror->listen, sizeof(mirror->listen),
		       strchr(setup->address, ':') ? "[%s]:" PORT : "%s:" PORT, setup->address);
	if (make_key(mirror) || linked_checked(pmraid_wipe(&setup->far, 1, PMRAID_WIPE_FORCE)) ||
	    rdma_start_server(&mirror->target, serve, mirror))
		return -1;
	(void)snprintf(uri, sizeof(uri), "rdma://%s?key-file=%s&method=%s&initiator=bench",
		       mirror->listen, mirror->key_file,
		       setup->appliance ? "appliance" : "general-purpose");
	if (linked_checked(
		    pmraid_create(&mirror->vol, (const char *[]){ setup->near, uri }, 2, &opts)) ||
	    linked_checked(pmraid_member_get_info(mirror->vol, FAR_SLOT, &member)))
		return -1;
	mirror->data_offset = member.data_offset;
	return rdma_map_device(&mirror->far, setup->far);
}
