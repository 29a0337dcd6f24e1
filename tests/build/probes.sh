#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# probes.sh LIBRARY PROGRAM PAGE: the library has the probes that the page lists, and each gives its
# arguments. gdb reads the same notes as bpftrace and perf do, and needs no privilege.
set -euo pipefail

library=$1 program=$2 page=$3
work=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$work"' EXIT

# shellcheck disable=SC2016
diff -u --label "$page" --label "$library" \
	<(awk -F'|' '/^\| `/ {print $2}' "$page" | grep -oE '[a-z_]+' | sort) \
	<(readelf -n "$library" | awk '$1 == "Name:" {print $2}' | sort -u)

# show PROBE FORMAT ARGUMENT...: gdb's commands to print those arguments, by their numbers.
show() {
	local arguments=("${@:3}")

	printf 'break -probe-stap pmraid:%s\ncommands\nsilent\n' "$1"
	printf 'printf "probe %s %s\\n"%s\n' "$1" "$2" "${arguments[*]/#/, \$_probe_arg}"
	printf 'continue\nend\n'
}

{
	printf '%s\n' 'handle SIGBUS nostop noprint pass' 'tbreak main' run
	show read_start '%lu %lu' 1 2
	show write_start '%lu %lu %#x' 1 2 3
	show readv_start %lu 2
	show writev_start '%lu %#x' 2 3
	show copy_start %lu 2
	show persist_start %lu 2
	for name in read write readv writev copy persist heal; do
		show "${name}_done" %d 0
	done
	show fault %s 0
	show heal_start '%u %lu' 1 2
	show repair_start %d 1
	show repair_done %lu 0
	show event '%d %u %lu %lu %s' 0 1 2 3 4
	printf '%s\n' 'break contend' continue
} >"$work/first"
# From here on no other probe is watched, so that the threads run at full speed.
printf '%s\n' delete 'tbreak -probe-stap pmraid:lock_wait_start' continue \
	'echo probe lock_wait_start\n' 'tbreak -probe-stap pmraid:lock_wait_done' continue \
	'echo probe lock_wait_done\n' 'set var *(int *)&waited = 1' continue >"$work/second"

gdb -nx -batch -iex 'set debuginfod enabled off' -x "$work/first" -x "$work/second" \
	--args "$program" "$work" >"$work/trace" 2>&1 || true
while read -r line; do
	grep -qxE -- "$line" "$work/trace" || { cat "$work/trace" && echo "Missing: $line" && exit 1; }
done <<'END'
probe write_start 8192 100 0x10000
probe write_start 4096 200 0
probe write_done 0
probe read_start 8192 100
probe read_done 0
probe read_done -34
probe writev_start 2 0x20000
probe writev_done 0
probe readv_start 1
probe readv_done 0
probe copy_start 300
probe copy_done 0
probe persist_start 400
probe persist_done 0
probe repair_start 2
probe repair_done 1048576
probe heal_start 0 12288
probe heal_done 0
probe event 17 1 12288 4096 slot 1 failed its checksum.*
probe fault /.*/d
probe lock_wait_start
probe lock_wait_done
.*exited normally.*
END
