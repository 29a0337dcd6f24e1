/* SPDX-License-Identifier: BSD-3-Clause */
#include "control.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* These have only encoded opcodes, and are newer than some headers. */
#define GET_FEATURES 0x13
#define UPDATE_SIZE 0x15

#define NO_QUEUE UINT16_MAX
#define ANY_DEVICE UINT32_MAX
#define DELETE_WAIT_NS 100000000

enum entry {
	ENTRY_COMMAND,
	ENTRY_TIMEOUT
};

uint32_t control_queue_opcode(const struct control *control, unsigned number)
{
	return control->encoded ? (uint32_t)_IOWR('u', number, struct ublksrv_io_cmd) : number;
}

static uint32_t opcode_of(const struct control *control, unsigned number)
{
	if (!control->encoded)
		return number;
	if (number == UBLK_CMD_GET_QUEUE_AFFINITY || number == UBLK_CMD_GET_DEV_INFO ||
	    number == GET_FEATURES)
		return (uint32_t)_IOR('u', number, struct ublksrv_ctrl_cmd);
	return (uint32_t)_IOWR('u', number, struct ublksrv_ctrl_cmd);
}

void control_prepare(struct io_uring_sqe *sqe, int fd, uint32_t opcode, const void *command,
		     size_t len)
{
	memset(sqe, 0, 2 * sizeof(*sqe));
	sqe->opcode = IORING_OP_URING_CMD;
	sqe->fd = fd;
	sqe->cmd_op = opcode;
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), command, len);
}

/* Submits the ring's entries, waits for them all, and gives the result of the command. */
static int complete(struct io_uring *ring)
{
	unsigned left = io_uring_sq_ready(ring);
	int result = 0;

	while (left) {
		struct io_uring_cqe *cqe;
		int err = io_uring_submit_and_wait(ring, 1);

		if (err < 0 && err != -EINTR)
			return err;
		for (; !io_uring_peek_cqe(ring, &cqe); left--) {
			if (cqe->user_data == ENTRY_COMMAND)
				result = cqe->res;
			io_uring_cqe_seen(ring, cqe);
		}
	}
	return result;
}

static struct io_uring_sqe *prepare(struct control *control, unsigned number, uint32_t id,
				    uint64_t argument, void *buf, uint16_t len)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&control->ring);
	const struct ublksrv_ctrl_cmd command = { .dev_id = id,
						  .queue_id = NO_QUEUE,
						  .len = len,
						  .addr = (uintptr_t)buf,
						  .data = { argument } };

	if (sqe)
		control_prepare(sqe, control->fd, opcode_of(control, number), &command,
				sizeof(command));
	return sqe;
}

static int issue(struct control *control, unsigned number, uint32_t id, uint64_t argument,
		 void *buf, uint16_t len)
{
	return prepare(control, number, id, argument, buf, len) ? complete(&control->ring) : -EBUSY;
}

int control_open(struct control *control, int fd)
{
	uint64_t features;
	int err = io_uring_queue_init(2, &control->ring, IORING_SETUP_SQE128);

	if (err)
		return err;
	control->fd = fd;
	control->encoded = true;
	if (issue(control, GET_FEATURES, ANY_DEVICE, 0, &features, sizeof(features)))
		control->encoded = false;
	return 0;
}

void control_close(struct control *control)
{
	io_uring_queue_exit(&control->ring);
	(void)close(control->fd);
}

int control_add(struct control *control, struct ublksrv_ctrl_dev_info *info)
{
	info->dev_id = ANY_DEVICE;
	return issue(control, UBLK_CMD_ADD_DEV, ANY_DEVICE, 0, info, sizeof(*info));
}

int control_get_info(struct control *control, uint32_t id, struct ublksrv_ctrl_dev_info *info)
{
	return issue(control, UBLK_CMD_GET_DEV_INFO, id, 0, info, sizeof(*info));
}

int control_get_cpus(struct control *control, uint32_t id, unsigned queue, struct cpus *cpus)
{
	return issue(control, UBLK_CMD_GET_QUEUE_AFFINITY, id, queue, cpus, sizeof(*cpus));
}

int control_set_params(struct control *control, uint32_t id, struct ublk_params *params)
{
	return issue(control, UBLK_CMD_SET_PARAMS, id, 0, params, sizeof(*params));
}

int control_start(struct control *control, uint32_t id)
{
	return issue(control, UBLK_CMD_START_DEV, id, (uint64_t)getpid(), NULL, 0);
}

int control_resize(struct control *control, uint32_t id, uint64_t sectors)
{
	return issue(control, UPDATE_SIZE, id, sectors, NULL, 0);
}

int control_stop(struct control *control, uint32_t id)
{
	return issue(control, UBLK_CMD_STOP_DEV, id, 0, NULL, 0);
}

/*
 * The kernel deletes the device, and then waits for its number to be free, which is for ever under
 * a mount. Only that wait can be interrupted, so a timeout either ends it, or cancels the command
 * before it has begun.
 */
int control_delete(struct control *control, uint32_t id)
{
	struct __kernel_timespec wait = { .tv_nsec = DELETE_WAIT_NS };
	int err;

	do {
		struct io_uring_sqe *command = prepare(control, UBLK_CMD_DEL_DEV, id, 0, NULL, 0);
		struct io_uring_sqe *timeout = io_uring_get_sqe(&control->ring);

		if (!command || !timeout)
			return -EBUSY;
		command->flags |= IOSQE_IO_LINK;
		io_uring_prep_link_timeout(timeout, &wait, 0);
		timeout->user_data = ENTRY_TIMEOUT;
		err = complete(&control->ring);
	} while (err == -ECANCELED);
	return err == -EINTR ? 0 : err;
}
