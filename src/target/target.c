/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_target_open(), pmraid_target_serve() and pmraid_target_close(). */
#include "target/target.h"

#include <stdlib.h>

#include "base/fork.h"
#include "base/sized.h"
#include "cpu/kernel.h"
#include "member/guard.h"
#include "member/sigbus.h"

#define TARGET_FLAGS (PMRAID_TARGET_DDIO_OFF | PMRAID_OPEN_NO_SIGBUS_HANDLER)

static int check_opts(const struct pmraid_target_opts *opts, struct address *address)
{
	if (opts->flags & ~(uint64_t)TARGET_FLAGS)
		return refuse(-EINVAL, "unknown target flags; use PMRAID_TARGET_* and "
				       "PMRAID_OPEN_NO_SIGBUS_HANDLER");
	if (!opts->listen || !opts->key_file)
		return refuse(-EINVAL,
			      "a target needs `listen` and `key_file`; set both in its options");
	return address_parse(opts->listen, strlen(opts->listen), opts->listen, address);
}

static int start(struct pmraid_target *target, const char *member,
		 const struct pmraid_target_opts *opts)
{
	struct served *served = &target->served;
	struct address address;
	int rc = check_opts(opts, &address);

	if (!rc)
		rc = key_load(opts->key_file, &target->key);
	if (!rc)
		rc = kernel_select(&served->kernel);
	if (!rc)
		rc = member_resolve(member, &served->path);
	if (rc)
		return rc;
	if (!(member_caps_of(served->path) & MEMBER_MAPPED))
		return refuse(
			-EINVAL,
			"%.768s is remote; a target serves a device or a file of its own host",
			member);
	if (!(opts->flags & PMRAID_OPEN_NO_SIGBUS_HANDLER))
		sigbus_install();
	rc = served_open(served);
	return rc ? rc : listener_open(&address, &target->listener);
}

int pmraid_target_open(struct pmraid_target **target, const char *member,
		       const struct pmraid_target_opts *opts)
{
	ENTER_LIBRARY();
	struct pmraid_target_opts ours;
	struct pmraid_target *made;
	int rc = sized_read(&ours, sizeof(ours), opts, "pmraid_target_opts");

	if (rc)
		return rc;
	if (!target)
		return refuse(-EINVAL, "the place for the target is NULL; pass an address");
	*target = NULL;
	made = calloc(1, sizeof(*made));
	if (!made)
		return no_memory();
	watch_forks();
	made->generation = fork_generation;
	made->flags = ours.flags;
	made->log = ours.log;
	made->log_arg = ours.log_arg;
	rc = start(made, member, &ours);
	if (rc)
		pmraid_target_close(made);
	else
		*target = made;
	return rc;
}

int pmraid_target_serve(struct pmraid_target *target, int stop_fd)
{
	ENTER_LIBRARY();

	if (!target)
		return refuse(-EINVAL, "the target is NULL; pass one from pmraid_target_open()");
	if (target->generation != fork_generation)
		return refuse(-EBADF,
			      "the target was opened before a fork; open one in this process");
	return target_loop(target, stop_fd);
}

void pmraid_target_close(struct pmraid_target *target)
{
	ENTER_LIBRARY();

	if (!target)
		return;
	if (target->generation == fork_generation) {
		listener_close(target->listener);
		for_each_session (session, target)
			session_end(target, session);
	}
	served_close(&target->served);
	free(target->served.path);
	key_forget(&target->key);
	free(target);
}
