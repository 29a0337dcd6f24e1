pmraid-target(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-target - serve a mirror's copy over RDMA

# SYNOPSIS

*pmraid-target* *--listen* _ADDRESS_:_PORT_ *--key-file* _FILE_ [*--ddio-off*] _MEMBER_

# DESCRIPTION

*pmraid-target* serves one devdax device or file, which a mirror on another host names as

	*rdma://*_ADDRESS_:_PORT_*?key-file=*_FILE_

It holds the member's lock, and runs until SIGTERM, SIGINT or SIGHUP. It says on
standard error when it is serving, and which volume the member belongs to. It logs each
writer, takeover and refusal there.
A file must exist, with at least 32 MiB; after enlarging it, restart the target.

It admits one writer or any readers. The first writer reserves the member for its host,
and another host must run *pmraid-takeover*(1) before it can write.

Both ends prove that they have the key before any memory is registered. The data is
not encrypted or signed, so the fabric must be one that you trust.

If the member has poison, is cut short, is overwritten or goes away, the initiator gets
an error, and the target goes on. It opens a lost member again for the next connection.

# OPTIONS

*--listen* _ADDRESS_:_PORT_
	An address of an RDMA device, or 0.0.0.0 for all of them. An IPv6 address goes in
	brackets. RDMA's ports are apart from TCP's.

*--key-file* _FILE_
	32 to 1,024 bytes that only their owner may read, the same on both hosts:

	(umask 077; head -c 32 /dev/urandom > _FILE_)

	Every byte counts, a final newline too. It is read only at the start.

*--ddio-off*
	Declares that the adapter's writes go to the memory controller, and not to the CPU's
	cache. That allows *method=appliance* on a host without eADR. *Nothing can check it.*
	If it is untrue, a power cut here loses writes that were acknowledged.

# LIMITS

It takes 16 connections, and locks 1.1 MiB for each. The appliance method also locks the
whole member, so it needs a memlock limit above that size. Its one thread polls, and so
keeps a CPU busy, until it has had no request for 2 ms. It drops a connection that is
silent for 10 seconds before its login, or whose adapter then stops answering.

# SYSTEMD

*pmraid-target@*_NAME_*.service* reads the key from /etc/pmraid/_NAME_.key, and these
from /etc/pmraid/_NAME_.target:

```
LISTEN=192.0.2.2:7471
MEMBER=/dev/dax0.0
OPTIONS=
```

Disable the unit while this host uses the member itself, or at the next boot the target
may take its lock before the application does.

# EXIT STATUS

0 after a signal to stop; 1 if it cannot start, or its RDMA device goes away; 64 for bad
usage.

# SEE ALSO

*pmraid*(1), *pmraid-takeover*(1), *pmraid_target_open*(3), *rdma-link*(8)
