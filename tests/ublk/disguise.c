/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Linked into a copy of pmraid-ublk, this changes its commands on their way to the real kernel, as
 * the variable DISGUISE says:
 *
 * plain     the kernel refuses encoded opcodes, as Linux 6.1 does
 * encoded   it refuses plain ones, as without CONFIG_BLKDEV_UBLK_LEGACY_OPCODES
 * stranger  the device is made as another program's
 *
 * With "--delete N" it deletes a device instead, as another program might.
 */
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "cli/command.h"
#include "control.h"

#define NO_SUCH_OPCODE 0xff

int __real_io_uring_submit_and_wait(struct io_uring *ring, unsigned count);
int __wrap_io_uring_submit_and_wait(struct io_uring *ring, unsigned count);
int __real_command_run(const struct command *command, const char *name, int argc, char **argv);
int __wrap_command_run(const struct command *command, const char *name, int argc, char **argv);

static void change(struct io_uring_sqe *sqe, const char *disguise)
{
	struct ublksrv_ctrl_cmd command;

	if (!strcmp(disguise, _IOC_TYPE(sqe->cmd_op) ? "plain" : "encoded"))
		sqe->cmd_op = NO_SUCH_OPCODE;
	if (!strcmp(disguise, "stranger") && _IOC_NR(sqe->cmd_op) == UBLK_CMD_ADD_DEV) {
		memcpy(&command, (char *)sqe + offsetof(struct io_uring_sqe, cmd), sizeof(command));
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's interface has it so */
		((struct ublksrv_ctrl_dev_info *)(uintptr_t)command.addr)->ublksrv_flags = 0;
	}
}

int __wrap_io_uring_submit_and_wait(struct io_uring *ring, unsigned count)
{
	const char *disguise = getenv("DISGUISE");

	for (unsigned i = ring->sq.sqe_head; disguise && i != ring->sq.sqe_tail; i++) {
		struct io_uring_sqe *sqe = &ring->sq.sqes[2 * (size_t)(i & *ring->sq.kring_mask)];

		if (sqe->opcode == IORING_OP_URING_CMD)
			change(sqe, disguise);
	}
	return __real_io_uring_submit_and_wait(ring, count);
}

int __wrap_command_run(const struct command *command, const char *name, int argc, char **argv)
{
	struct control control;

	if (argc != 2 || strcmp(argv[0], "--delete"))
		return __real_command_run(command, name, argc, argv);
	return control_open(&control, open(CONTROL_PATH, O_RDWR)) ||
	       control_delete(&control, (uint32_t)strtoul(argv[1], NULL, 10));
}
