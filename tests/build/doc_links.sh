#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# doc_links.sh ROOT: the manual's links lead somewhere, the files that CONTRIBUTING.md names exist,
# and each function that the architecture follows is in the file beside it.
set -euo pipefail
cd "$1"
checked=0 failed=0

# expect COMPLAINT COMMAND...
expect() {
	checked=$((checked + 1))
	"${@:2}" || { echo "$1" && failed=1; }
}

# has_heading PAGE ANCHOR
has_heading() {
	sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] -]//g; s/ /-/g; p}' "$1" | grep -ixF -- "$2" >/dev/null
}

for page in *.md doc/*.md; do
	while IFS='#' read -r file anchor; do
		target=$(dirname "$page")/${file:-$(basename "$page")}
		expect "$page links to $file, which does not exist" test -e "$target"
		[[ -z $anchor ]] || expect "$page links to $file#$anchor, which is no heading" \
			has_heading "$target" "$anchor"
	done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
done

while read -r path; do
	expect "CONTRIBUTING.md names $path, which does not exist" test -e "$path"
done < <(grep -oP '\x60\K(src|tests|tools|doc|include)/[a-z0-9_./-]+(?=\x60)' CONTRIBUTING.md)

while read -r function file; do
	expect "doc/architecture.md looks for $function() in $file" grep -qE "^[a-zA-Z].*\b$function\(" "$file"
done < <(sed -nE 's/.*\| .(\w+)\(\). \| .*\(\.\.\/(src[^)]+)\).*/\1 \2/p' doc/architecture.md)

echo "$checked references checked"
((checked && !failed))
