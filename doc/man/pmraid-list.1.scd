pmraid-list(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-list - show the volumes on this machine, or in directories

# SYNOPSIS

*pmraid list* [*--json*] [_DIRECTORY_]...

# DESCRIPTION

With no _DIRECTORY_, *list* looks at dax devices and at DAX mounts, down to three
directories below the top. The column FOUND counts spares and failed members too,
so it can say "3 of 2". The column CHECKSUMS is there only if some volume has
them.

It warns of lost data, and of files, devices and mounts that it could not read,
but passes over a mount's subdirectories that you may not list. It exits 0
whatever it finds, even on a machine with no persistent memory, and 1 if a
_DIRECTORY_ cannot be listed.

# OPTIONS

*--json*
	See *pmraid*(1).

# JSON

An array of volumes.

*uuid*, *name*, *level*, *size_bytes*, *state*, *lost_bytes*, *remedy*, *in_use*
	As in *pmraid-detail*(1).

*checksum_bytes* (number)
	As there too: 0 without checksums.

*member_count* (number), *found* (array)
	Its slots; and the *path* and *device* of each member that was found.

*error* (string)
	If the members do not make one volume, as after a split brain, *state* is
	null and this says why.

# SEE ALSO

*pmraid*(1), *pmraid-namespaces*(1), *pmraid_survey_take*(3)
