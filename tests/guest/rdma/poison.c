/* SPDX-License-Identifier: BSD-3-Clause */
/* poison DEVICE OFFSET: has the kernel report poison there, to all who map the devdax device. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE (2UL << 20)
#define BLOCK 4096

static void leave(int signo)
{
	(void)signo;
	_exit(0);
}

int main(int argc, char *argv[])
{
	unsigned long offset;
	char *page;

	if (argc != 3)
		errx(64, "usage: poison DEVICE OFFSET");
	offset = strtoul(argv[2], NULL, 0);
	page = mmap(NULL, HUGE_PAGE, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY | O_CLOEXEC),
		    (off_t)(offset - offset % HUGE_PAGE));
	if (page == MAP_FAILED || signal(SIGBUS, leave) == SIG_ERR ||
	    madvise(page + offset % HUGE_PAGE, BLOCK, MADV_HWPOISON))
		err(1, "%s", argv[1]);
	errx(1, "no SIGBUS came");
}
