# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Servers, volumes and checks for test.sh. All of it works in the current directory.

fail() {
	echo "failed: $*" >&2
	[[ ! -s server.log ]] || tail -n 20 server.log >&2
	exit 1
}

# expect WHAT GOT WANTED
expect() {
	[[ $2 == "$3" ]] || fail "$1: got '$2', wanted '$3'"
	echo "ok: $1"
}

# refused TEXT COMMAND...: the command exits 1 and says TEXT.
refused() {
	local said status=0

	said=$("${@:2}" 2>&1) || status=$?
	[[ $status == 1 && $said == *"$1"* ]] || fail "${*:2}: wanted '$1', got status $status: $said"
	echo "ok: refused: $1"
}

# eventually COMMAND...
eventually() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || fail "never true: $*"
		sleep 0.02
	done
}

# [PAGE=SIZE] [CHECKSUMS=1] create LEVEL MEMBER_NAME...: a volume in the directory vol.
create() {
	local members=("${@:2}")

	mkdir vol
	pmraid create --level "$1" --size 32M ${PAGE:+--page-size "$PAGE"} ${CHECKSUMS:+--checksums} \
		"${members[@]/#/vol/}" >create.log 2>&1 || fail "$(<create.log)"
}

# detail JQ_FILTER. The tool exits 1 for a volume that is not healthy.
detail() {
	{ pmraid detail --json vol 2>/dev/null || true; } | jq -r "$1"
}

# Random bytes in the file data, and at the start of the volume.
fill() {
	head -c 8M /dev/urandom >data
	pmraid write vol <data 2>/dev/null
}

# corrupt MEMBER_NAME OFFSET: a stray store, so far into its data.
corrupt() {
	echo "stray store in $1" | dd of="vol/$1" bs=1 conv=notrunc status=none \
		seek=$(($(detail '.members[0].data_offset') + $2))
}

# holds FILE: the export starts with it.
holds() {
	nbdcopy "$URI" copy
	cmp -n "$(stat -c %s "$1")" "$1" copy
	rm copy
}

# serve ARGUMENT...: starts a server in the foreground. It answers only once it has the volume.
serve() {
	rm -f "$SOCKET" pid
	nbdkit -f --exit-with-parent -U "$SOCKET" -P pid "$PLUGIN" "$@" 2>server.log &
	server=$!
	eventually test -s pid
	nbdinfo --size "$URI" >/dev/null || fail "the server does not answer"
}

stop() {
	kill "$server"
	wait "$server" || fail "the server exited with status $?"
	expect "closed cleanly" "$(detail '[.in_use, .needs_recovery] | @csv')" false,false
}

# captive ARGUMENT...: a server that lives as long as the command of its --run.
captive() {
	rm -f "$SOCKET.captive"
	nbdkit -U "$SOCKET.captive" "$PLUGIN" "$@"
}

# verify OPTION...: four fio jobs, each with a connection and 4 MiB of its own.
verify() {
	fio --name=verify --ioengine=nbd --uri="$URI" --thread --numjobs=4 --iodepth=8 --size=4M \
		--offset=8M --offset_increment=4M --rw=randwrite --bsrange=512-64k --verify=crc32c \
		--verify_state_save=0 --group_reporting --output-format=json --output=fio.json "$@" \
		>/dev/null
	expect "fio verified data" \
		"$(sed -n '/^{/,$p' fio.json | jq '.jobs[0] | .error == 0 and .read.io_bytes > 0')" true
}
