/* SPDX-License-Identifier: BSD-3-Clause */
/* A library that takes most of the static TLS that glibc keeps for dlopen(), as allocators do. */
static _Thread_local char ballast[1024] __attribute__((tls_model("initial-exec")));

__attribute__((visibility("default"))) char *ballast_address(void);

char *ballast_address(void)
{
	return ballast;
}
