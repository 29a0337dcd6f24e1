# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For the cases that run pmraid-ublk.

UBLK=$BUILD/plugins/ublk/pmraid-ublk
# A case that fails must leave no server to the next.
servers=()
trap '((!${#servers[@]})) || kill -KILL "${servers[@]}" 2>/dev/null || true' EXIT

# serve ARGUMENT...: sets `server` and `device`. The output ends once the device is usable.
serve() {
	[[ -p name ]] || mkfifo name
	"$UBLK" "$@" >name 2>server.log &
	server=$!
	servers+=("$server")
	device=$(<name)
	[[ -b $device ]] || fail "pmraid-ublk $* printed '$device': $(<server.log)"
}

# ends SIGNAL STATUS
ends() {
	local status=0

	kill -"$1" "$server"
	wait "$server" 2>/dev/null || status=$?
	mapfile -t servers < <(printf '%s\n' "${servers[@]}" | grep -vx "$server" || true)
	((status == $2)) || fail "after SIG$1 the server gave status $status: $(<server.log)"
}

# stop SIGNAL
stop() {
	ends "$1" 0
	[[ ! -e $device && ! -e ${device/ublkb/ublkc} ]] || fail "$device is left behind"
}

is_free() {
	(: <"$1") 2>/dev/null
}

# Returns once the kernel, in the background, has let go of the server's files.
kill_server() {
	ends KILL 137
	eventually is_free "${device/ublkb/ublkc}"
}

# logged TEXT
logged() {
	eventually grep -qF -- "$1" server.log
	echo "ok: logged: $1"
}

# limits NAME...: those of the device's queue, on one line.
limits() {
	(cd "/sys/block/${device##*/}/queue" && cat "$@") | paste -sd ' '
}

# verify OPTION...: a fio job on each CPU, with 4 MiB of its own.
verify() {
	fio --name=verify --filename="$device" --direct=1 --ioengine=libaio --iodepth=32 \
		--iodepth_batch_submit=16 --thread --numjobs=2 --cpus_allowed=0,1 \
		--cpus_allowed_policy=split --size=4M --offset=8M --offset_increment=4M --rw=randwrite \
		--verify=crc32c --verify_state_save=0 --clocksource=clock_gettime --group_reporting \
		--minimal "$@" >fio.log 2>&1 || fail "$(<fio.log)"
	# Its fields are the error, and the KiB that were read.
	expect "fio verified data" "$(awk -F ';' '$3 == "verify" {print $5, ($6 > 0)}' fio.log)" "0 1"
}

# holds FILE: the device starts with it.
holds() {
	dd if="$device" iflag=direct,count_bytes bs=1M count="$(stat -c %s "$1")" status=none | cmp - "$1"
}
