#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: tool.sh PMRAID_ROCKSDB PMRAID
set -euo pipefail

tool=$(realpath "$1") pmraid=$(realpath "$2")
top=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/test-rocksdb.XXXXXX")
trap 'rm -rf "$top"' EXIT
cd "$top"
uri=pmraid://vol

# refused STATUS TEXT ARGUMENT...
refused() {
	local said status=0

	said=$("$tool" "${@:3}" 2>&1) || status=$?
	if [[ $status != "$1" || $said != *"$2"* ]]; then
		echo "FAIL: '${*:3}' gave $status: $said"
		exit 1
	fi
}

paths() {
	"$tool" ls "$@" | awk '{print $4}' | paste -s -d ' '
}

mkdir -p vol source/empty source/sub
seq 500000 >source/long
echo short >source/sub/short
touch source/none
"$pmraid" create --level 1 --size 32M vol/{a,b} &>/dev/null

refused 1 'the volume is empty' ls "$uri"
refused 1 'the volume is empty' rm "$uri" /absent
refused 1 'No such file' put "$uri" absent /absent
refused 1 'the volume is empty' df "$uri"
"$tool" mkdir "$uri" /top
empty=$("$tool" df "$uri")
"$tool" put "$uri" source /top/in
"$tool" mv "$uri" /top/in /top/db
[[ $(paths "$uri" top/db) == "$(echo /top/db/{,empty/,long,none,sub/,sub/short})" ]]
"$tool" get "$uri" / all
diff -r source all/top/db
"$tool" get "$uri" /top/db/long one
cmp source/long one
before=$("$tool" ls "$uri" && "$tool" df "$uri")

refused 64 'no command'
refused 64 "no command 'cat'" cat "$uri"
refused 64 'takes URI PATH COPY' get "$uri" /top
refused 64 'pmraid://VOLUME' ls vol
refused 64 "no parameter 'x'" ls "$uri?x=1"
refused 64 'forbid' rm "$uri?readonly=1" /top/db/long
refused 1 'No such file' ls "$uri" /absent
refused 64 "no option '-p'" mkdir "$uri" -p
refused 1 'own name' put "$uri" one /top/new/
refused 1 'last slash' rm "$uri" /top/db/none/
refused 1 'into itself' mv "$uri" /top /top/in
touch cut.partial
refused 1 'cut short' get "$uri" /top cut
(
	ulimit -f 1024
	refused 1 'File too large' get "$uri" /top limited
)
[[ ! -e limited && ! -e limited.partial ]] || exit 1
refused 1 'it exists' get "$uri" /top/db/none one
cmp source/long one
refused 1 'it exists' put "$uri" one /top/db/none
refused 1 'it exists' mv "$uri" /top/db/long /top/db/none
refused 1 '/absent: No such file' put "$uri" one /absent/one
refused 1 'rmtree' rm "$uri" /top
refused 1 'root' rmtree "$uri" /top/..
refused 1 'No such file' rmtree "$uri" ''
ln -s short source/sub/link
refused 1 'only plain files' put "$uri" source /again
truncate -s 30M huge
refused 1 'the volume is full' put "$uri" huge /huge
[[ $("$tool" ls "$uri" && "$tool" df "$uri") == "$before" ]]

printf X | "$pmraid" write vol &>/dev/null
refused 1 'salvage=1' ls "$uri"
"$tool" get "$uri?salvage=1" / saved
diff -r all saved
printf p | "$pmraid" write vol &>/dev/null
"$pmraid" read --offset 8064 --length 128 vol >slot 2>/dev/null
printf XXXX | "$pmraid" write --offset 8064 vol &>/dev/null
refused 1 'files may be missing' get "$uri?salvage=1" / doubted
diff -r all doubted
"$pmraid" write --offset 8064 vol <slot &>/dev/null

rm vol/b
refused 1 'degraded=1' rm "$uri" /top/db/long
"$tool" rm "$uri?degraded=1" /top/db/long
"$tool" rmtree "$uri" /top/db
[[ $("$tool" df "$uri") == "$empty" ]]
