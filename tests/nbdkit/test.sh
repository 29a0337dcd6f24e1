#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: test.sh PLUGIN PMRAID CLIENT CASE
# $uri in single quotes is for nbdkit's --run to expand.
# shellcheck disable=SC2016
set -Eeuo pipefail

# shellcheck source=tests/nbdkit/lib.sh
. "$(dirname "$0")/lib.sh"

case_fio() {
	create 5 a b c
	serve vol
	expect "what is offered" "$(nbdinfo --json "$URI" | jq -c '.exports[0] | [."export-size",
		.is_read_only, .can_fua, .can_flush, .can_multi_conn, .can_zero, .can_trim,
		.can_fast_zero, .block_size_minimum, .block_size_preferred]')" \
		"[$(detail .size_bytes),false,true,true,true,true,false,false,1,4096]"
	verify --fsync=16
	pmraid scrub vol >scrub.log 2>&1 || fail "$(<scrub.log)"
	stop
	expect "the log" "$(<server.log)" ""
}

# The image's holes arrive as zeroing, over old bytes.
case_image() {
	create 6 a b c d
	fill
	mke2fs -q -t ext4 -d "$SOURCE/src" image 16M >/dev/null
	captive vol --run 'nbdcopy --flush image "$uri"'
	pmraid read --length 16M vol | cmp - image
	captive vol/d vol/a volume=vol/c "$PWD/vol/b" --run 'nbdcopy "$uri" copy'
	cmp -n 16M image copy
	e2fsck -fn copy
}

case_zero() {
	create 5 a b c
	fill
	serve vol
	"$CLIENT" "$URI" zero 4097 3000001
	dd if=/dev/zero of=data bs=3000001 count=1 seek=4097 oflag=seek_bytes conv=notrunc status=none
	holds data
	stop
}

case_readonly() {
	local option

	create 1 a b
	fill
	chmod a-w vol/*
	serve -r vol
	# Root could write all the same.
	expect "access to the members" "$(awk '/\/vol\// {print $2}' "/proc/$server/maps" | sort -u)" r--s
	refused "not permitted" "$CLIENT" "$URI" write 0 4096
	for option in -r -fr --read-only --readonly readonly=true; do
		captive vol "$option" --run 'nbdinfo --is read-only "$uri"'
	done
	holds data
	chmod u+w vol/*
	refused "in use" captive vol --run true
	stop
}

case_degraded() {
	create 5 a b c
	fill
	rm vol/b
	refused "add degraded=true" captive vol --run true
	serve vol degraded=true
	grep -q "is degraded" server.log
	holds data
	verify
	stop
	expect "the absent member" "$(detail '.members[1].state')" failed

	# What a member held is an error, never wrong bytes.
	rm -r vol
	create linear a b
	serve vol
	truncate -s 0 vol/b
	refused "Input/output error" "$CLIENT" "$URI" read $((30 << 20)) 4096
	grep -q "read of 4096 bytes at $((30 << 20))" server.log
	kill "$server"
	wait "$server"
}

case_checksums() {
	local block

	CHECKSUMS=1 create 4 a b c
	fill
	serve vol
	for block in {0..18..2}; do
		corrupt a $((block * 4096))
	done
	holds data
	eventually grep -q "vol/a: slot 0 keeps failing its checksums" server.log
	expect "repairs in the log" \
		"$(grep -c "vol/a: slot 0 failed its checksum .* was repaired" server.log)" 10

	corrupt a 4096
	corrupt c 4096
	refused "Input/output error" "$CLIENT" "$URI" read 4096 4096
	"$CLIENT" "$URI" read 0 4096
	nbdcopy data "$URI"
	holds data
	pmraid scrub vol >scrub.log 2>&1 || fail "$(<scrub.log)"
	stop
}

# fill_up: a member gets holes, and the file system has no room to fill them.
fill_up() {
	fallocate --punch-hole --offset 24M --length 4M vol/a
	! cat /dev/zero 2>/dev/null >>vol/filler
}

# It runs in a mount namespace of its own.
case_full() {
	local monitor

	mkdir small
	mount -t tmpfs -o size=66M tmpfs small
	ln -s small vol
	pmraid create --level 1 --size 32M vol/{a,b} >create.log 2>&1
	fill
	serve vol
	pmraid monitor vol >events 2>notes &
	monitor=$!
	eventually grep -q attached notes
	fill_up
	refused "No space left" "$CLIENT" "$URI" write $((17 << 20)) 4096
	eventually grep -q "no-space slot 0" events
	kill "$monitor"
	wait "$monitor"
	"$CLIENT" "$URI" read 0 4096
	rm vol/filler
	"$CLIENT" "$URI" write $((17 << 20)) 4096
	stop

	fill_up
	refused "no space for" captive vol --run true
	refused "no space for" pmraid write vol <data
	pmraid read --length 8M vol | cmp - data
	expect "state" "$(detail .state)" healthy
	rm vol/filler
	pmraid write vol <data
}

has_lines() {
	(($(wc -l <"$1") >= $2))
}

# start_stream: a client that writes until the server goes. Returns when it is well under way.
start_stream() {
	: >acknowledged
	"$CLIENT" "$URI" stream >>acknowledged &
	stream=$!
	eventually has_lines acknowledged 40
}

case_repair() {
	create 5 a b c
	serve vol
	verify
	start_stream
	expect "detail reaches the server" "$(detail '.live and .members[0].writes.local_bytes +
		.members[0].writes.remote_bytes > 0')" true
	pmraid fail --slot 1 vol
	eventually grep -q "error: .*vol/b" server.log
	rm vol/b
	pmraid replace --slot 1 --with vol/new vol
	expect "state" "$(detail .state)" healthy
	kill -0 "$stream"
	stop
	wait "$stream"

	# Without another member, the new one has to be right.
	rm vol/a
	serve vol degraded=true
	verify --verify_only
	"$CLIENT" "$URI" check "$(tail -n 1 acknowledged)"
	stop
}

case_kill() {
	local round

	create 5 a b c
	serve vol atomic=true
	expect "the largest request" \
		"$(nbdinfo --json "$URI" | jq '.exports[0].block_size_maximum')" $((256 << 10))
	refused "Invalid argument" "$CLIENT" "$URI" write 0 $(((256 << 10) + 1))
	for round in 1 2 3 4 5; do
		start_stream
		kill -9 "$server"
		wait "$server" 2>/dev/null || true
		wait "$stream"
		expect "round $round left a crash" "$(detail .needs_recovery)" true
		((round > 1)) || refused "recover" captive -r vol --run true
		serve vol atomic=true
		"$CLIENT" "$URI" check "$(tail -n 1 acknowledged)"
	done
	pmraid scrub vol >scrub.log 2>&1 || fail "$(<scrub.log)"
	stop
}

# long_requests PREFERRED_BYTES: on the volume in vol, which is then removed.
long_requests() {
	fill
	serve vol atomic=blocks
	expect "block sizes" "$(nbdinfo --json "$URI" | jq -c '.exports[0] | [.block_size_minimum,
		.block_size_preferred, .block_size_maximum >= 33554432, .can_trim]')" "[1,$1,true,false]"
	head -c 8M /dev/urandom >data
	nbdcopy --request-size=$((8 << 20)) data "$URI"
	"$CLIENT" "$URI" zero 4097 3000001
	dd if=/dev/zero of=data bs=3000001 count=1 seek=4097 oflag=seek_bytes conv=notrunc status=none
	holds data
	stop
	expect "the log" "$(<server.log)" ""
	rm -r vol
}

case_long_requests() {
	create 5 a b c
	long_requests 4096
	PAGE=512 create 5 a b c
	long_requests 4096
	PAGE=64K create 6 a b c d e
	long_requests 65536
}

# crash_and_check ROUND ARGUMENT...: kills the server in a request, and starts it again with these
# arguments. Sets torn to whether a block is then part old and part new.
crash_and_check() {
	local status=0

	"$BLOCK_CLIENT" "$URI" crash "$1" "$server"
	wait "$server" 2>/dev/null || true
	serve "${@:2}"
	"$BLOCK_CLIENT" "$URI" check "$1" || status=$?
	((status == 0 || status == 2)) || fail "the volume holds bytes that are neither old nor new"
	torn=$((status == 2))
}

# The control: without the parameter, the same kills do tear a block.
case_tearing() {
	local round

	create 1 a b
	serve vol
	for ((round = 1, torn = 0; !torn; round++)); do
		((round <= 300)) || fail "no kill tore a block"
		crash_and_check "$round" vol
	done
	stop
}

# blocks_stay_whole: on the volume in vol, which is then removed.
blocks_stay_whole() {
	local round

	serve vol atomic=blocks
	for ((round = 1; round <= 10; round++)); do
		crash_and_check "$round" vol atomic=blocks
		expect "blocks torn in round $round" "$torn" 0
	done
	pmraid scrub vol >scrub.log 2>&1 || fail "$(<scrub.log)"
	stop
	rm -r vol
}

case_blocks() {
	create 0 a b
	blocks_stay_whole
	create 1 a b
	blocks_stay_whole
	create 5 a b c
	blocks_stay_whole
}

case_blocks_on_strips() {
	local page

	for page in 1K 4K 16K; do
		PAGE=$page create 5 a b c d
		blocks_stay_whole
	done
}

is_closed() {
	[[ $(detail .in_use) == false ]]
}

case_background() {
	create 10 a b c d
	fill
	nbdkit -U "$SOCKET" -P daemon.pid "$PLUGIN" vol
	expect "held as soon as nbdkit returns" "$(detail .live)" true
	holds data
	refused "in use" nbdkit -U "$SOCKET.2" "$PLUGIN" vol
	kill "$(<daemon.pid)"
	eventually is_closed
	rm daemon.pid
	expect "closed cleanly" "$(detail .needs_recovery)" false

	# The trial open succeeds as root, and the forked server's does not.
	((EUID == 0)) || return 0
	refused "the server did not start" nbdkit -U "$SOCKET.2" -u 65534 "$PLUGIN" vol
}

# not_started TEXT ARGUMENT...
not_started() {
	refused "$1" nbdkit -U "$SOCKET" -P daemon.pid "$PLUGIN" "${@:2}"
	[[ ! -e $SOCKET && ! -e daemon.pid ]] || fail "${*:2} left a socket or a pid file"
}

case_remote() {
	local far="nbd+unix:///?socket=$sockets/far" far_pid

	truncate -s 32M far
	nbdkit -f --exit-with-parent -U "$sockets/far" -P far.pid file far 2>far.log &
	far_pid=$!
	eventually test -s far.pid
	mkdir vol
	pmraid create --level 1 --size 32M vol/a "$far" >create.log 2>&1 || fail "$(<create.log)"
	head -c 1M /dev/urandom >data
	captive vol "$far" timeout=1000s --run "nbdcopy data \"\$uri\""
	pmraid read --degraded --length 1M far 2>/dev/null | cmp - data
	kill -STOP "$far_pid"
	not_started "did not answer within 50 ms" vol "$far" timeout=50ms
}

case_parameters() {
	local absent=nbdkit-test-$$

	create 1 a b
	not_started "no volume is named"
	not_started "volume= is empty" volume=
	not_started "no parameter 'colour'" vol colour=red
	not_started "give degraded=true or" vol degraded=perhaps
	not_started "give atomic=blocks, atomic=true or atomic=false" vol atomic=block
	not_started "write atomic=blocks or atomic=true" vol atomic
	not_started "timeout=soon is not a time" vol timeout=soon
	not_started "write readonly=true" vol readonly
	not_started "write timeout=SECONDS" vol timeout 5
	not_started "$PWD/absent" absent
	not_started "degraded=true" vol/a
	refused "$PWD/absent" captive absent --run 'touch ran'
	[[ ! -e ran ]] || fail "--run ran without a volume"

	# These are not paths, and reach the library as they are.
	for name in "name=$absent" "volume=name=$absent" "none://$absent" namespace999.0; do
		not_started "${name##*=}" "$name"
		! captive "$name" --run true 2>&1 | grep -F "$PWD" || fail "$name was taken for a path"
	done
}

# warned TEXT ARGUMENT...: the server runs, and has said TEXT and no more.
warned() {
	captive "${@:2}" --run true 2>server.log
	[[ $(<server.log) == *"warning: "*"$1"* ]] || fail "${*:2}: wanted '$1'"
	expect "warned: $1" "$(wc -l <server.log)" 1
}

case_ignored() {
	create 1 a b
	warned "ro is not a member of the volume" vol ro
	warned "it has no superblock" vol create.log
	warned "degraded= is given twice" vol degraded=true degraded=false
	warned "no remote member is named" vol timeout=1
	warned "readonly=false is ignored" -r vol readonly=false
	warned "atomic=true has no writes" vol readonly=true atomic=true
	warned "atomic=blocks has no writes" -r vol atomic=Blocks
	pmraid replace --slot 0 --with vol/c vol
	pmraid spare --add vol/spare vol
	warned "vol/a is not a member of the volume, and is ignored: it has been replaced" vol/*
	expect "a right command" "$(captive vol/{b,c,spare} atomic=true --run true 2>&1)" ""
}

clean_up() {
	local pid

	for pid in $(jobs -pr) $(cat daemon.pid 2>/dev/null || true); do
		kill -9 "$pid" 2>/dev/null || true
	done
	! mountpoint -q "$work/small" || umount --lazy "$work/small"
	rm -rf "$work" "$sockets"
}

SOURCE=$(realpath "$(dirname "$0")/../..")
PLUGIN=$(realpath "$1")
PATH=$(dirname "$(realpath "$2")"):$PATH:/usr/sbin:/sbin
CLIENT=$(realpath "$3")
BLOCK_CLIENT=$(dirname "$CLIENT")/block-client
for program in nbdkit nbdcopy nbdinfo fio jq mke2fs; do
	command -v "$program" >/dev/null && continue
	echo "$program is missing; run tools/install-deps test"
	exit 77
done

if [[ $4 == full && ${5:-} != unshared ]]; then
	unshare -rm mount -t tmpfs tmpfs /tmp || exit 77
	exec unshare -rm "$0" "$@" unshared
fi

# A socket's path has to be short.
sockets=$(mktemp -d /tmp/pmraid-nbd.XXXXXX)
work=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/pmraid-nbd.XXXXXX")
SOCKET=$sockets/socket
URI="nbd+unix:///?socket=$SOCKET"
trap clean_up EXIT
trap 'fail "line $LINENO: $BASH_COMMAND"' ERR
cd -P "$work"
"case_$4"
