/* SPDX-License-Identifier: BSD-3-Clause */
/* The far ends: their processes and their memory. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "rdma.h"

int rdma_map_device(struct mapping *mapping, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC), err;
	struct pmem2_config *config = NULL;
	struct pmem2_source *source = NULL;

	if (fd < 0) {
		complain("cannot open %s: %s", path, strerror(errno));
		return -1;
	}
	err = pmem2_config_new(&config) ||
	      pmem2_config_set_required_store_granularity(config, PMEM2_GRANULARITY_CACHE_LINE) ||
	      pmem2_source_from_fd(&source, fd) || pmem2_map_new(&mapping->map, config, source);
	if (err)
		complain("cannot map %s: %s; name a devdax device", path, pmem2_errormsg());
	if (source)
		pmem2_source_delete(&source);
	if (config)
		pmem2_config_delete(&config);
	close(fd);
	if (err)
		return -1;
	mapping->base = pmem2_map_get_address(mapping->map);
	mapping->copy = pmem2_get_memcpy_fn(mapping->map);
	mapping->drain = pmem2_get_drain_fn(mapping->map);
	return 0;
}

int rdma_start_server(pid_t *server, void (*serve)(const void *arg, int ready_fd), const void *arg)
{
	int ready[2];
	char byte;
	bool listens;

	*server = pipe2(ready, O_CLOEXEC) ? -1 : fork();
	if (*server < 0) {
		complain("cannot start a server: %s", strerror(errno));
		return -1;
	}
	if (!*server) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		serve(arg, ready[1]);
		_exit(1);
	}
	close(ready[1]);
	listens = read(ready[0], &byte, 1) == 1;
	close(ready[0]);
	return listens ? 0 : -1;
}

void rdma_stop_server(pid_t server)
{
	if (server <= 0)
		return;
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
}
