# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Machine: recent
# Seconds: 15
# pmraid-ublk where something is missing, beside other servers, on other kernels, and under systemd
# and udev.

# shellcheck source=tests/guest/ublk.sh
. /run/source/tests/guest/ublk.sh
DISGUISED=$BUILD/tests/ublk/pmraid-ublk-disguised
mkdir vol other
create --level 5 --size 32M --name 'my db/1' vol/{0..2}
create --level 1 --size 32M other/{0,1}
random_file data 1
pmraid write vol <data

# lacks TEXT COMMAND...: the server, run by that command, says TEXT and names NBD.
lacks() {
	refused "$1" "${@:2}" "$UBLK" vol
	refused "over NBD" "${@:2}" "$UBLK" vol >/dev/null
}

load ublk_drv dm-mod loop
lacks "modprobe ublk_drv" unshare -m sh -c 'mount -t tmpfs none /dev && exec "$@"' -
lacks "needs root" setpriv --reuid 1000
lacks CAP_SYS_ADMIN setpriv --bounding-set -sys_admin
echo 2 >/proc/sys/kernel/io_uring_disabled
lacks io_uring_disabled env
echo 0 >/proc/sys/kernel/io_uring_disabled
refused "standard output" sh -c 'exec "$@" >/dev/full' - "$UBLK" vol
expect "devices after refusals" "$(echo /dev/ublk*)" /dev/ublk-control

for kind in plain encoded; do
	DISGUISE=$kind UBLK=$DISGUISED serve vol
	holds data
	stop TERM
	echo "ok: only $kind opcodes"
done

# A dead device of another program stays, as does a live one of ours. Our dead ones do not pile up.
DISGUISE=stranger UBLK=$DISGUISED serve other
kill_server
strangers=${device/ublkb/ublkc}
serve --readonly vol
reader=$server readers=$device
for _ in 1 2; do
	serve other
	kill_server
done
serve --readonly vol
holds data
stop TERM
server=$reader device=$readers
expect "devices after kills" "$(echo /dev/ublkc*)" "$strangers ${device/ublkb/ublkc}"
holds data
DISGUISE=stranger "$DISGUISED" --delete "${strangers##*ublkc}"
DISGUISE=stranger "$DISGUISED" --delete "${device##*ublkb}"
wait "$server" || fail "a removal from outside gave status $?"
expect "devices after a removal from outside" "$(echo /dev/ublk*)" /dev/ublk-control

"$BUILD/tests/ublk/notified" notify >notified &
listener=$!
eventually test -S notify
NOTIFY_SOCKET=$PWD/notify serve vol
wait $listener
expect readiness "$(<notified)" "READY=1"$'\n'"STATUS=Serving $device"
expect "safe from the OOM killer" "$(<"/proc/$server/oom_score_adj")" -1000
uuid=$(pmraid detail --json vol 2>/dev/null | jq -r .uuid)
echo , | sfdisk -q "$device"
mkfs.ext4 -qF -L served -E lazy_journal_init "${device}p1"

# No member may lie on the device: here in a partition, and then beneath dm and a loop device too.
mkdir inner
mount "${device}p1" inner
refused "this very volume" pmraid replace --slot 0 --with inner/member vol
truncate -s 8M inner/image
loop=$(losetup -f --show inner/image)
dmsetup create --noudevsync stacked --table "0 16384 linear $loop 0"
dmsetup mknodes stacked
mkfs.ext4 -qF /dev/mapper/stacked
mkdir inner/most
mount /dev/mapper/stacked inner/most
refused "this very volume" pmraid replace --slot 0 --with inner/most/member vol
umount inner/most
dmsetup remove --noudevsync stacked
losetup -d "$loop"
eventually umount inner
pmraid replace --slot 0 --with vol/3 vol >replace.log 2>&1 || fail "$(<replace.log)"
mv vol/3 vol/0
stop TERM

mkdir -p /run/udev/rules.d
cp /run/source/data/61-pmraid-ublk.rules /run/udev/rules.d
# Only our rules, so that udev leaves the other cases' devices alone.
unshare -m sh -c 'mount -t tmpfs none /lib/udev/rules.d && exec /lib/systemd/systemd-udevd' 2>udev.log &
udev=$!
servers+=("$udev")
eventually test -S /run/udev/control
serve vol
eventually test "/dev/disk/by-id/pmraid-uuid-$uuid" -ef "$device"
eventually test '/dev/disk/by-id/pmraid-name-my\x20db\x2f1' -ef "$device"
eventually test "/dev/disk/by-id/pmraid-uuid-$uuid-part1" -ef "${device}p1"
eventually test /dev/disk/by-label/served -ef "${device}p1"
echo "ok: udev gives the device its names"
kill $udev
wait $udev
rm -r /run/udev

before=$(blockdev --getsize64 "$device")
pmraid grow --size 40M vol >grow.log 2>&1 || fail "$(<grow.log)"
grown=$(pmraid detail --json vol 2>/dev/null | jq .size_bytes)
((grown > before))
eventually grep -qE 'keeps its size until|now has' server.log
grep -E 'keeps its size until|now has' server.log
if grep -q 'keeps its size' server.log; then
	stop TERM
	serve vol
fi
expect "size after a grow" "$(blockdev --getsize64 "$device")" "$grown"

truncate -s 0 vol/{0,1}
refused "Input/output error" dd if="$device" of=/dev/null bs=1M count=1 iflag=direct
refused "Input/output error" dd if=data of="$device" bs=4K count=1 oflag=direct
eventually grep -E '(read|write) of [0-9]+ bytes at' server.log
kill "$server"
wait "$server" || (($? == 1))
expect "devices after the volume has failed" "$(echo /dev/ublk*)" /dev/ublk-control
