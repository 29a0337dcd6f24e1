# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Machine: recent
# Seconds: 25
# ext4 and XFS on pmraid-ublk, each losing a member of a RAID 6 and then the server, under load.

# shellcheck source=tests/guest/ublk.sh
. /run/source/tests/guest/ublk.sh
# shellcheck source=tests/guest/file_systems.sh
. /run/source/tests/guest/file_systems.sh
load ublk_drv xfs
use_fsdax "${MEMMAPS[0]}"
volume=/run/mnt/${MEMMAPS[0]}

# survives_kill TYPE: the new server starts while the dead device is still mounted.
survives_kill() {
	local dead=$device

	start_writing "$1" "$device"
	kill_server
	! wait_for_writer || fail "the writer met no error"
	serve "$volume"
	logged "recovered the volume after a crash"
	logged "deleted ublk device ${dead##*ublkb}, whose server had died"
	umount $MNT
	expect "devices after a kill" "$(echo /dev/ublk[bc]*)" "$device ${device/ublkb/ublkc}"
	has_the_files "$1" "$device"
}

create --level 6 --size 48M "$volume"/{0..3}
serve "$volume"

mkfs.ext4 -qF -E lazy_journal_init "$device"
survives_loss ext4 "$device" "$volume" 1
survives_kill ext4

# --unsupported: it is smaller than 300 MB.
mkfs.xfs -qf --unsupported "$device"
survives_loss xfs "$device" "$volume" 2
survives_kill xfs

# A server that is stopped under a mount first takes what the file system has cached.
mkdir $MNT
mount "$device" $MNT
cp data $MNT/unsynced
stop TERM
logged "is removed while in use"
umount $MNT
serve "$volume"
mount "$device" $MNT
cmp data $MNT/unsynced
umount $MNT
rmdir $MNT
stop TERM
expect "after the server" "$(members .state "$volume")" "active failed failed active"
