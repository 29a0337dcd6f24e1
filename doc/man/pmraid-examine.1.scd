pmraid-examine(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-examine - show what each member's superblock says

# SYNOPSIS

*pmraid examine* [*--json*] _MEMBER_...

# DESCRIPTION

*examine* reads each member alone, so what it shows may be out of date: a member
does not know that it was failed while it was away. *pmraid-detail*(1) judges them
together. It changes nothing.

A spare, and a member that was failed, replaced or detached, are not told when the
volume is closed, so their *in_use* is no sign of a crash. If a member has lost its
superblocks but *pmraid-recover*(1) can bring it back, the error says so.

_Mapped_ is what the member records as mapped for stores, or not yet resynced.
libpmraid 0.1 refuses such a member until *pmraid-recover*(1) or the application
has resynced that.

_Reserved for_ is the initiator that *pmraid-target*(1) lets write to the member.

# OPTIONS

*--json*
	See *pmraid*(1).

# JSON

An array, with an object for each member that could be read. Fields that
*pmraid-detail*(1) also has are as there.

Of the volume
	*name*, *uuid*, *created*, *level*, *placement*, *size_bytes*,
	*chunk_bytes*, *page_bytes*, *checksum_bytes*, *member_count* and
	*failed_slots*.

Of the member
	*path*, *member_uuid*, *slot*, *state*, *in_use*, *persistence*, *node*,
	*data_offset*, *data_bytes*, *epoch*, *epoch_id* (a hexadecimal string),
	*format_version*, *valid_copies* and *reserved_for* (a string or null). Its
	*mapped_bytes* is null if that cannot be told, as of a remote member.

# SEE ALSO

*pmraid*(1), *pmraid-detail*(1), *pmraid_examine*(3)
