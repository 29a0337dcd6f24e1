# SPDX-License-Identifier: BSD-3-Clause
# The rules of machine_code.sh, which names each input in `part`.
#
# A "carrier" is a function that takes a fence site and passes it on. A site is accounted for if
# a statement that names it leads to an SFENCE, or on aarch64 to a DSB SY, through carriers alone,
# inlined or called. The msync path does not count: members on persistent memory
# never take it.
#
# The sites of a round reach its two fences as data. A file gives the last one's in the statement
# that calls log_and_store(), and its `log` returns the first one's. They are accounted for if that
# fence is in the file's own inlined copy of log_and_store().

function base_name(path) { sub(/^(.*\/)?src\//, "", path); return path }
function plain_address(hex) { sub(/^(0x)?0*/, "", hex); sub(/:$/, "", hex); return hex }
# Without the suffix of a clone, such as store.part.0
function plain_name(name) { gsub(/[<>:]/, "", name); sub(/\..*/, "", name); return name }

function verdict(good, what) {
	print (good ? "ok " : "MISSING ") what
	if (!good)
		failed = 1
}

# `caller` is the line that called log_and_store().
function credit_round(fence, caller,    site) {
	if (fence == "data" && caller in site_at)
		fenced[site_at[caller]] = 1
	for (site in returned_in)
		if (fence == "records" && index(caller, returned_in[site] ":") == 1)
			fenced[site] = 1
}

# Follows a fencing instruction outwards. Returns whether it found a new function that fences.
function credit(at,    depth) {
	for (depth = 1; depth <= depths[at]; depth++) {
		if (frame_line[at, depth] in round_fence_at)
			credit_round(round_fence_at[frame_line[at, depth]], frame_line[at, depth + 1])
		if (frame_line[at, depth] in site_at)
			fenced[site_at[frame_line[at, depth]]] = 1
		if (!(frame_name[at, depth] in carriers))
			return 0
	}
	if (!depths[at] || (owner[at] in fences))
		return 0
	return fences[owner[at]] = 1
}

BEGIN {
	split("store store_any stream stream_sum mirror mirror_any store_fold store_fold_any " \
	      "spread spread_hash", storers)
	if (cpu == "x86_64")
		list_registers()
}

function list_registers() {
	register["sse2.c"] = "%xmm"; register["avx2.c"] = "%ymm"; register["avx512.c"] = "%zmm"
	register["avx2_gfni.c"] = "%ymm"; register["avx512_gfni.c"] = "%zmm"
}

part == "source" {
	if (FNR == 1 || previous !~ /(,|\(|&&|\|\||=)$/)
		statement = FNR
	previous = $0
	if (FILENAME ~ /cpu\/persist\.h$/ && match($0, /^\tX\([A-Z0-9_]+\)/))
		sites[++site_count] = substr($0, 4, RLENGTH - 4)
	if (/^[a-z]/ && match($0, /[a-z][a-z0-9_]*[a-z0-9]\(/))
		declared = substr($0, RSTART, RLENGTH - 1)
	if (/enum fence_site [a-z_]+[,)]/ && declared !~ /_sync$/)
		carriers[declared] = 1
	if (declared == "log_and_store" && /pending_fence\(/)
		round_fence_at[base_name(FILENAME) ":" FNR] = /data_fence/ ? "data" : "records"
	if (match($0, /return FENCE_[A-Z0-9_]+/))
		returned_in[substr($0, RSTART + 13, RLENGTH - 13)] = base_name(FILENAME)
	else if (!/[=!]= FENCE_/ && match($0, /FENCE_[A-Z0-9_]+/))
		for (line = statement; line <= FNR; line++)
			site_at[base_name(FILENAME) ":" line] = substr($0, RSTART + 6, RLENGTH - 6)
}

part == "symbols" && $4 == "FILE" { file = $8 }
part == "symbols" && $4 == "FUNC" && $5 == "LOCAL" { file_of[plain_address($2)] = file }

part == "frames" {
	if (/^0x/)
		at = plain_address($1)
	else if (!/:/)
		frame_name[at, ++depths[at]] = plain_name($1)
	else
		frame_line[at, depths[at]] = base_name($0 ~ / \(disc/ ? substr($0, 1, index($0, " (disc") - 1) : $0)
}

part == "code" && /^[0-9a-f]+ </ {
	start = plain_address($1)
	name = plain_name($2)
	file = file_of[start]
}
part == "code" && $2 ~ /^(sfence|call|jmp|dsb|bl?$)/ {
	at = plain_address($1)
	owner[at] = start
	target[at] = $2 == "sfence" || ($2 == "dsb" && $3 == "sy") ? "fence" : $3
}
part == "code" && $2 ~ /^v?movnt(dq|ps|pd)$/ { streams[file, name, substr($3, 1, 4)] = 1 }
part == "code" && $2 == "clwb" { flushes[file] = 1 }
part == "code" && $2 == "dc" { cleans[file, name, $3] = 1 }

END {
	fences["fence"] = 1
	do {
		more = 0
		for (at in target)
			if (target[at] in fences)
				more += credit(at)
	} while (more)

	verdict(site_count, "list of sites in cpu/persist.h")
	for (i = 1; i <= site_count; i++)
		if (sites[i] != unbuilt)
			verdict(sites[i] in fenced, "fence at FENCE_" sites[i])
	for (file in register) {
		for (i in storers)
			verdict((file, storers[i], register[file]) in streams,
				"stream from " register[file] " in " storers[i] "() of " file)
		verdict(file in flushes, "clwb in " file)
	}
	if (cpu == "aarch64") {
		for (i in storers) {
			verdict(("portable.c", storers[i], "cvap,") in cleans, "cvap in " storers[i] "()")
			verdict(("portable.c", storers[i], "cvac,") in cleans, "cvac in " storers[i] "()")
		}
	}
	exit failed
}
