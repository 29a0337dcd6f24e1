/* SPDX-License-Identifier: BSD-3-Clause */
/* Reaches each of the library's probes, for probes.sh. The argument is a directory. */
#include <libpmraid.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MUST(truth)                                                                                \
	do {                                                                                       \
		if (!(truth)) {                                                                    \
			fprintf(stderr, "line %d: %s\n", __LINE__, pmraid_errormsg());             \
			exit(1);                                                                   \
		}                                                                                  \
	} while (0)

/* The tracer sets this when it has seen a thread wait for a lock. */
volatile int waited;

static char bytes[64 << 10] = "data";

static struct pmraid *mirror(const char *first, const char *second, uint64_t flags)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = flags | PMRAID_OPEN_NO_THREAD,
						 .level = PMRAID_LEVEL_1,
						 .member_bytes = 32 << 20 };
	struct pmraid *vol;

	MUST(!pmraid_create(&vol, (const char *[]){ first, second }, 2, &opts));
	return vol;
}

static void use(struct pmraid *vol)
{
	const struct pmraid_iov writes[] = { { 0, bytes, 1 }, { 64, bytes, 1 } };
	const struct pmraid_read_iov reads[] = { { 0, bytes, 1 } };
	void *map;

	MUST(!pmraid_write(vol, bytes, 100, 8192, PMRAID_WRITE_ATOMIC));
	MUST(!pmraid_zero(vol, 200, 4096, 0));
	MUST(!pmraid_read(vol, bytes, 100, 8192));
	MUST(pmraid_read(vol, bytes, 1, pmraid_size(vol)) == -ERANGE);
	MUST(!pmraid_writev(vol, writes, 2, PMRAID_WRITE_FRESH));
	MUST(!pmraid_readv(vol, reads, 1));
	MUST(!pmraid_map(vol, &map, 4096, 0, PMRAID_MAP_WRITE));
	MUST(!pmraid_copy(vol, map, bytes, 300));
	MUST(!pmraid_persist(vol, map, 400));
	MUST(!pmraid_unmap(vol, map));
}

static void harm(struct pmraid *vol)
{
	struct pmraid_member_info member = { .sz = sizeof(member) };
	int fd;

	MUST(!pmraid_member_get_info(vol, 1, &member));
	fd = open(member.path, O_WRONLY);
	MUST(fd >= 0 && pwrite(fd, "wrong", 5, (off_t)member.data_offset + 12288) == 5);
	MUST(!pmraid_scrub(vol, PMRAID_SCRUB_REPAIR) && !pmraid_wait(vol, -1));
	MUST(!ftruncate(fd, 0) && !close(fd));
	MUST(!pmraid_zero(vol, 4096, 0, 0));
}

static void *contend(void *vol)
{
	while (!waited)
		MUST(!pmraid_write(vol, bytes, sizeof(bytes), 0, 0));
	return NULL;
}

int main(int argc, char *argv[])
{
	struct pmraid *plain, *checked;
	pthread_t other;

	MUST(argc == 2 && !chdir(argv[1]));
	plain = mirror("a", "b", 0);
	checked = mirror("c", "d", PMRAID_CREATE_CHECKSUMS);
	use(plain);
	harm(checked);
	MUST(!pmraid_close(checked));

	MUST(!pthread_create(&other, NULL, contend, plain));
	contend(plain);
	MUST(!pthread_join(other, NULL) && !pmraid_close(plain));
	return 0;
}
