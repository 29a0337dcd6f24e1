pmraid-namespaces(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-namespaces - show this machine's persistent memory

# SYNOPSIS

*pmraid namespaces* [*--json*]

# DESCRIPTION

*namespaces* shows each namespace and dax device, and the volume on it. For one
that cannot be a member (raw, sector, system-ram, disabled, or not mounted with
DAX) it gives the commands that would fix that. It advises none that would give
a volatile member, as devdax on virtio-pmem or an unarmed NVDIMM would.

Without root it still lists them all, and says which it could not read. It exits
0 whatever it finds, even on a machine with no persistent memory.

# OPTIONS

*--json*
	See *pmraid*(1).

# JSON

An array of namespaces.

*namespace*, *device* (string)
	Such as "namespace1.0" and "dax1.0"; null if it has none.

*mode* (string)
	"devdax", "fsdax", "raw", "sector", "system-ram" or "disabled".

*size_bytes*, *align_bytes*, *node* (number)
	The node is -1 if unknown.

*persistence_domain* (string)
	"memory-controller" (ADR), "cpu-cache" (eADR) or "none".

*emulated* (boolean)
	It is a memmap= region.

*health* (string), *bad_bytes* (number)
	"ok"; "warning" for bad blocks or a worn module; or "critical". Asking the
	modules takes root.

*mount_point* (string)
	Null if it is not mounted.

*usable* (boolean), *remedy* (string)
	Whether it can be a member as it is; if not, why, and what to run.

*caveat* (string)
	What a member on a usable one could not do that its mode suggests, such as
	outlast a power cut, and the remedy; else null.

*volume_count* (number), *volume_uuid*, *volume_name* (string)
	How many volumes have a member on it, and the first of them.

*error* (string)
	What could not be read on a usable one; else null.

# SEE ALSO

*pmraid*(1), *pmraid-list*(1), *pmraid_survey_take*(3), *ndctl-list*(1)
