# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For the cases that put a file system on a block server, which logs to server.log.

MNT=/run/mnt/served
head -c 300K /dev/urandom >data

# Prints each file's name once it is durable, until told to stop or until a write fails.
write_files() {
	local i

	for ((i = 0; ; i++)); do
		[[ ! -e stop ]] || return 0
		dd if=data of="$MNT/$i" bs=1M iflag=skip_bytes skip="$i" conv=fsync status=none \
			2>writer.log || exit
		echo "$i"
	done
}

# wait_for_files COUNT: sets `last`.
wait_for_files() {
	local i

	for ((i = 0; i < $1; i++)); do
		read -r last <&4 || fail "the writer has stopped: $(<writer.log)"
	done
}

# start_writing TYPE DEVICE: mounts it, and sets `writer`.
start_writing() {
	mkdir -p $MNT
	mount -t "$1" "$2" $MNT
	rm -f stop $MNT/[0-9]*
	exec 4< <(write_files)
	writer=$!
	wait_for_files 2
}

# Sets `last`, and gives the writer's status.
wait_for_writer() {
	local i

	while read -r i <&4; do
		last=$i
	done
	wait "$writer"
}

# has_the_files TYPE DEVICE: a new mount, which reads from the volume, has them all; and fsck passes.
has_the_files() {
	local i

	blockdev --flushbufs "$2"
	mount -t "$1" "$2" $MNT
	for ((i = 0; i <= last; i++)); do
		cmp -i "$i:0" data "$MNT/$i"
	done
	umount $MNT
	rmdir $MNT
	case $1 in
	ext4) e2fsck -fn "$2" ;;
	xfs) xfs_repair -n "$2" ;;
	esac >fsck.log 2>&1 || fail "$(<fsck.log)"
	echo "ok: $1 kept $((last + 1)) files, and passes fsck"
}

# survives_loss TYPE DEVICE DIRECTORY SLOT: the member with the slot's name is cut short under load.
survives_loss() {
	start_writing "$1" "$2"
	truncate -s 0 "$3/$4"
	while read -rt 0 <&4; do
		wait_for_files 1
	done
	wait_for_files 3
	touch stop
	wait_for_writer || fail "$(<writer.log)"
	umount $MNT
	has_the_files "$1" "$2"
	grep ": $3/$4: slot $4 has failed" server.log
}
