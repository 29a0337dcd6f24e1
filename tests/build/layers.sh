#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# layers.sh ARCHIVE SRC LAYER...: the library's folders, named from the bottom up, call and include
# only downward, and no object files call each other in a circle. Each check is then shown a
# planted violation, which it must find.
set -euo pipefail
export LC_ALL=C

archive=$1 src=$2 layers=${*:3}
rules=$(dirname "$(realpath "$0")")/layers.awk
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The inputs have one fact on a line. Meson names an object after its source, with _ for /.
list_facts() {
	nm -A -P -g "$archive" | sed -E 's/^.*[[/]([^]/]+)\.o\]?: (\S+) (\S).*/symbol \1 \3 \2/' >"$work/symbols"
	cd "$src"
	find . \( -name '*.[ch]' -o -path './*/*' \) -type f -printf 'source %P\n'
	cat "$work/symbols"
	grep -r --include='*.[ch]' '^#include "' . | sed -E 's/^\.\/([^:]+):#include "([^"]+)".*/include \1 \2/'
	grep -rliE --include='*.[ch]' '(\b|_|lib)nbd' . | sed 's/^\.\//nbd /'
}
(list_facts) >"$work/facts"

# check [PLANTED_FACT...]: prints what is wrong, if anything is.
check() {
	printf '%s\n' "$@" | awk -v layers="$layers" -v calls="$work/calls" -f "$rules" "$work/facts" -
	{ tsort "$work/calls" >/dev/null || true; } 2>&1 | sed -E 's/^tsort: .*input contains a loop:/circle:/'
}

problems=$(check)
if [[ $problems ]]; then
	echo "$problems"
	exit 1
fi
echo "$(sort -u "$work/calls" | wc -l) calls between files point down, and none goes in a circle"

# plant COMPLAINT FACT...
plant() {
	[[ $(check "${@:2}") == *"$1"* ]] || { echo "this was not found: ${*:2}" && false; }
}

plant 'calls upward' 'symbol group_mirror.c U pmraid_open'
plant 'circle' 'symbol io_alone.c U pmraid_write'
plant 'into a backend' 'symbol member_nbd_queue.c T planted' 'symbol io_read.c U planted'
plant 'includes upward' 'include volume/volume.h meta/meta.h'
plant 'into a backend' 'include group/span.c member/nbd/queue.h'
plant 'is private' 'include repair/spare.c meta/private.h'
plant 'mentions NBD' 'nbd io/read.c'
plant 'is in no layer' 'source misc/util.c'
