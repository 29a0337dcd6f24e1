# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 10
# Machine: both
# Poison and listed bad blocks under files on ext4 -o dax.

use_fsdax "${MEMMAPS[0]}"
disk=$(device_of "${MEMMAPS[0]}")
export PMRAID_TEST_DIR=/run/mnt/${MEMMAPS[0]}
programs=$BUILD/tests/guest

# Writing to a listed sector takes it off the list, so that later cases find none.
tidy_up() {
	local sector count

	unmount_all
	[[ ! -e ${disk}p1 ]] || wipefs --quiet --all --force "$disk"
	[[ ! -e ${disk}p1 ]] || partx --delete "$disk"
	while read -r sector count; do
		[[ -z $sector ]] ||
			dd if=/dev/zero of="$disk" seek="$sector" count="$count" oflag=direct status=none
	done <<<"$(<"/sys/block/${disk#/dev/}/badblocks")"
}
trap tidy_up EXIT

health_of_a_file() {
	truncate -s 4M "$PMRAID_TEST_DIR/file"
	"$programs/member_health" "$PMRAID_TEST_DIR/file"
}

# A memmap= region has no modules, so its count of 0 says nothing.
expect "health on a namespace" "$(health_of_a_file)" "count unknown, bad blocks known"

"$programs/bad_blocks" clearing_takes_a_block_off_the_list
"$programs/bad_blocks" bad_blocks_are_repaired_from_parity
"$programs/bad_blocks" a_bad_block_with_no_copy_is_lost_until_rewritten
"$programs/device_faults" poison_never_fails_a_call

umount "$PMRAID_TEST_DIR"
sfdisk --quiet --wipe always "$disk" <<<4096,32768
mkfs.ext4 -qF -b 4096 -O ^has_journal "${disk}p1" >/dev/null
mount -o dax "${disk}p1" "$PMRAID_TEST_DIR"
expect "health on a partition" "$(health_of_a_file)" "count unknown, bad blocks unknown"
