# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the scripts here share. Each works in a scratch directory, `work`, which is removed at exit.
set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
	"$@" >"$work/log" 2>&1 || { tail -n 60 "$work/log" && false; }
}

# Commits the sources as they are now to a new repository, $work/source.
snapshot() {
	local -x GIT_CONFIG_GLOBAL=/dev/null

	git init -q -b main source
	git -C "$here/../.." --git-dir="$work/source/.git" --work-tree=. add --all
	git -C source -c user.name=test -c user.email=test@example.invalid commit -q -m Snapshot
	git -C source checkout -q -- .
}

# unprivileged COMMAND...: runs it as this user, or as nobody in place of root.
unprivileged() {
	if ((EUID == 0)); then
		chmod a+rx "$work"
		setpriv --reuid=65534 --regid=65534 --clear-groups --no-new-privs "$@"
	else
		"$@"
	fi
}
