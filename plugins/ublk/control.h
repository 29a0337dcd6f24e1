/* SPDX-License-Identifier: BSD-3-Clause */
/* Commands to the kernel's ublk driver. Each call returns 0 or -errno, and logs nothing. */
#ifndef PMRAID_UBLK_CONTROL_H
#define PMRAID_UBLK_CONTROL_H

#include <liburing.h>
#include <linux/ublk_cmd.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define CONTROL_PATH "/dev/ublk-control"
/* Linux 6.16's UBLK_F_UPDATE_SIZE, which older headers lack. */
#define FEATURE_RESIZE (UINT64_C(1) << 10)

struct control {
	int fd;
	struct io_uring ring;
	/*
	 * Whether opcodes are encoded as ioctls are. Old kernels lack those, and new ones may lack
	 * the others.
	 */
	bool encoded;
};

/* Room for as many CPUs as Linux can have. */
struct cpus {
	cpu_set_t sets[8192 / CPU_SETSIZE];
};

/* Takes over @fd, which is CONTROL_PATH, unless it fails for want of io_uring. */
int control_open(struct control *control, int fd);
void control_close(struct control *control);

/* The kernel chooses the device's number, and corrects @info to what it grants. */
int control_add(struct control *control, struct ublksrv_ctrl_dev_info *info);
int control_get_info(struct control *control, uint32_t id, struct ublksrv_ctrl_dev_info *info);
/* The CPUs whose requests go to a queue. */
int control_get_cpus(struct control *control, uint32_t id, unsigned queue, struct cpus *cpus);
int control_set_params(struct control *control, uint32_t id, struct ublk_params *params);
/* Makes the block device. It waits until every queue has asked for its requests. */
int control_start(struct control *control, uint32_t id);
int control_resize(struct control *control, uint32_t id, uint64_t sectors);
/* Writes back what is cached for the block device, removes it, and ends the queues. */
int control_stop(struct control *control, uint32_t id);
/* The number is free again once nothing has either of the device's nodes open or mounted. */
int control_delete(struct control *control, uint32_t id);

/* The opcode of a queue's command, such as UBLK_IO_FETCH_REQ. */
uint32_t control_queue_opcode(const struct control *control, unsigned number);
/* Fills an entry of a ring that has IORING_SETUP_SQE128. */
void control_prepare(struct io_uring_sqe *sqe, int fd, uint32_t opcode, const void *command,
		     size_t len);

#endif
