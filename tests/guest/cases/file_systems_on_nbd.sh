# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 15
# ext4 and XFS on the nbdkit plugin, each losing a member of a RAID 6 under load.

load nbd xfs
use_fsdax "${MEMMAPS[0]}"
volume=/run/mnt/${MEMMAPS[0]}
head -c 300K /dev/urandom >data

# Prints each file's name once it is durable, until told to stop.
write_files() {
	local i

	for ((i = 0; ; i++)); do
		[[ ! -e stop ]] || return 0
		dd if=data of="$mnt/$i" bs=1M iflag=skip_bytes skip="$i" conv=fsync status=none
		echo "$i"
	done
}

wait_for_files() {
	local i

	for ((i = 0; i < $1; i++)); do
		read -r last <&4
	done
}

# survives TYPE SLOT: the member in that slot is cut short under load.
survives() {
	local mnt=/run/mnt/nbd writer last i

	mkdir -p $mnt
	mount -t "$1" /dev/nbd0 $mnt
	exec 4< <(write_files)
	writer=$!
	wait_for_files 2
	truncate -s 0 "$volume/$2"
	while read -rt 0 <&4; do
		wait_for_files 1
	done
	wait_for_files 3
	touch stop
	while read -r i <&4; do
		last=$i
	done
	wait $writer
	rm stop

	# A new mount reads from the volume, not from the page cache.
	umount $mnt
	blockdev --flushbufs /dev/nbd0
	mount -t "$1" /dev/nbd0 $mnt
	for ((i = 0; i <= last; i++)); do
		cmp -i "$i:0" data "$mnt/$i"
	done
	umount $mnt
	rmdir $mnt
	echo "ok: $1 kept $((last + 1)) files"
	grep "error: $volume/$2: slot $2 has failed" server.log
}

create --level 6 --size 32M "$volume"/{0..3}
nbdkit -f --exit-with-parent -U socket -P pid "$BUILD/plugins/nbdkit/nbdkit-pmraid-plugin.so" \
	"$volume" 2>server.log &
server=$!
until [[ -s pid ]]; do
	kill -0 $server || fail "$(<server.log)"
	sleep 0.2
done
nbd-client -unix socket /dev/nbd0 -block-size 4096 -connections 2 >/dev/null

mkfs.ext4 -qF -b 4096 -E lazy_journal_init /dev/nbd0
survives ext4 1
e2fsck -fn /dev/nbd0

# --unsupported: it is smaller than 300 MB.
mkfs.xfs -qf --unsupported /dev/nbd0
survives xfs 2
xfs_repair -n /dev/nbd0 >repair.log 2>&1 || fail "$(<repair.log)"
echo "ok: xfs_repair -n"

nbd-client -d /dev/nbd0
kill $server
wait $server
pmraid detail --json "$volume" >detail.json || (($? == 1))
expect "after the server" "$(jq -r '[.needs_recovery, .members[].state] | join(" ")' detail.json)" \
	"false active failed failed active"
