/* SPDX-License-Identifier: BSD-3-Clause */
/* Taking a fixture's backups, acting in the middle of them, and looking at the images. */
#ifndef BACKUP_IMAGES_H
#define BACKUP_IMAGES_H

#include <unistd.h>

#include "model.h"

#define MOST_SKIPPED 64

/* The test's own timeout ends a wait that would never end. */
#define await(condition)                                                                           \
	while (!(condition))                                                                       \
	usleep(200)

struct attempt {
	struct fixture *fix;
	bool as_tool; /* through the control socket of the fixture's handle */
	uint64_t flags, rate;
	/* Runs once, when a third is copied. Return: whether to call the backup off. */
	bool (*midway)(struct attempt *attempt);
	void *arg;

	bool was_midway;
	struct pmraid_backup_report report;
	unsigned skipped_count;
	struct {
		uint64_t offset, len;
	} skipped[MOST_SKIPPED];
};

/* In the fixture's directory. */
struct path image_path(const struct fixture *fix);

struct pmraid *open_tool(struct fixture *fix);

/* Backs up to image_path(). After a failure, requires that the directory has gained no file. */
int try_backup(struct attempt *attempt);

/* Removes the image. Return: its bytes, for free(). */
uint8_t *take_image(struct fixture *fix);

/* Removes the image, which must be the model with zeros where the attempt has skipped bytes. */
void assert_image_is_model(const struct attempt *attempt);

/* A backup works now. */
void assert_backs_up(struct fixture *fix, bool as_tool);

#endif
