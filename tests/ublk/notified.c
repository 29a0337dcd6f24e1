/* SPDX-License-Identifier: BSD-3-Clause */
/* notified PATH: prints the first datagram that is sent there, where systemd would take it. */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

int main(int argc, char **argv)
{
	const struct timeval patience = { .tv_sec = 120 };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
	char text[256] = "";

	if (argc != 2 || fd < 0)
		return 1;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
	if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    recv(fd, text, sizeof(text) - 1, 0) < 0) {
		perror(argv[1]);
		return 1;
	}
	return puts(text) < 0;
}
