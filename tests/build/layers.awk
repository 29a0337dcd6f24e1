# SPDX-License-Identifier: BSD-3-Clause
# The rules of layers.sh. Prints each violation, and writes "CALLER CALLEE" lines to `calls`.

function layer(path) { sub(/\/.*/, "", path); return path }
function folder(path) { sub(/\/[^\/]*$/, "", path); return path }

# A backend is a folder inside member/. Only its own files, and those of member/ itself, may use it.
function enters_backend(from, to) {
	return folder(to) ~ /\// && folder(from) != folder(to) && folder(from) != layer(to)
}

function judge(from, verb, to, what) {
	if (height[layer(from)] < height[layer(to)])
		print from, verb, "upward:", to, what
	if (enters_backend(from, to))
		print from, verb, "into a backend:", to, what
}

BEGIN {
	for (i = split(layers, names); i; i--)
		height[names[i]] = i
	printf "" >calls
}

$1 == "source" {
	object = $2
	gsub(/\//, "_", object)
	source_of[object] = $2
	if (!(layer($2) in height) || layer($2) == $2)
		print $2, "is in no layer"
}

$1 == "symbol" && !($2 in source_of) { print "the object", $2, "has no source" }
$1 == "symbol" && $3 == "U" { users[++uses] = source_of[$2]; used[uses] = $4 }
$1 == "symbol" && $3 != "U" { definer[$4] = source_of[$2] }

$1 == "include" && $3 ~ /\// { judge($2, "includes", $3, "") }
$1 == "include" && $3 ~ /\/private\.h$/ && folder($2) != folder($3) {
	print $2, "includes", $3 ", which is private"
}

$1 == "nbd" && layer($2) != "member" { print $2, "mentions NBD" }

END {
	for (i = 1; i <= uses; i++) {
		if (!(used[i] in definer))
			continue
		judge(users[i], "calls", definer[used[i]], used[i])
		print users[i], definer[used[i]] >calls
	}
}
