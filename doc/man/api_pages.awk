# SPDX-License-Identifier: BSD-3-Clause
# Writes what api.awk has read as man pages: DIR/man3/*.3 and DIR/libpmraid.7.
# Takes the variables dir, date, version and example, the path of a program to show.

function put(line) {
	print line >out
}

function literal(s,    part, count, i) {
	count = split(s, part, /\\/)
	s = part[1]
	for (i = 2; i <= count; i++)
		s = s "\\e" part[i]
	gsub(/-/, "\\-", s)
	gsub(/'/, "\\(aq", s)
	gsub(/~/, "\\(ti", s)
	return s ~ /^\./ ? "\\&" s : s
}

# Sets names in their fonts, and notes the other pages that they refer to.
function prose(s,    done, word) {
	s = literal(s)
	while (match(s, /pmraid_[a-z_0-9]+\(\)|PMRAID_[A-Z_0-9]+\*?|\\-E[A-Z2]+|@[a-z_0-9]+|`[^`]+`/)) {
		word = substr(s, RSTART, RLENGTH)
		done = done substr(s, 1, RSTART - 1)
		s = substr(s, RSTART + RLENGTH)
		if (sub(/\(\)$/, "", word)) {
			if (!(word in page_of))
				die("a comment names " word "(), which is not declared")
			see_also[page_of[word]]
			done = done "\\fB" word "\\fR()"
		} else {
			done = done (gsub(/[@`]/, "", word) ? "\\fI" : "\\fB") word "\\fR"
		}
	}
	return done s
}

function sentence(s) {
	if (s !~ /^pmraid_/)
		s = toupper(substr(s, 1, 1)) substr(s, 2)
	return s (s ~ /\.$/ ? "" : ".")
}

# The first paragraph goes on from a heading or a tag, and each later one follows the macro.
function paragraphs(text, macro,    part, count, i) {
	count = split(text, part, "\n")
	for (i = 1; i <= count; i++)
		put((i > 1 ? macro "\n" : "") prose(part[i]))
}

function start_page(path, name, section, names, title) {
	out = dir "/" path
	split("", see_also)
	put(".\\\" Made from libpmraid.h: change that instead.")
	put(".TH " toupper(name) " " section " " date " \"libpmraid " version "\"")
	put(".nh\n.ad l\n.SH NAME\n" names " \\- " literal(title))
	put(".SH SYNOPSIS\n.nf\n.B #include <libpmraid.h>")
}

# Breaks after a comma, to fit a terminal of 80 columns.
function prototype(declaration,    head, argument, count, i, line, width, indent, name) {
	match(declaration, /\([^(]*\);$/)
	head = substr(declaration, 1, RSTART)
	count = split(substr(declaration, RSTART + 1, RLENGTH - 3), argument, ", ")
	width = length(head)
	indent = sprintf("%" (width < 32 ? width : 8) "s", "")
	line = "\\fB" head
	for (i = 1; i <= count; i++) {
		if (i > 1 && width + length(argument[i]) > 68) {
			line = line ",\n" indent
			width = length(indent)
		} else if (i > 1) {
			line = line ", "
			width += 2
		}
		width += length(argument[i])
		name = argument[i]
		if (name != "void" && match(name, /[a-z_0-9]+(\[\])?$/))
			name = substr(name, 1, RSTART - 1) "\\fI" substr(name, RSTART) "\\fB"
		line = line name
	}
	put(line ");\\fR")
}

function describe_call(c,    part, count, i, label) {
	count = split(call_text[c], part, "\n")
	put(".SS " call_name[c] "()\n" prose(sentence(part[1])))
	for (i = 2; i <= count; i++) {
		if (part[i] ~ /^Return:/)
			continue
		if (!match(part[i], /^(@[a-z_0-9]+|Crash|Threads): /)) {
			put(".PP\n" prose(part[i]))
			continue
		}
		label = substr(part[i], 1, RLENGTH - 2)
		part[i] = substr(part[i], RLENGTH + 1)
		put(".TP 10\n" (sub(/^@/, "", label) ? ".I " : ".B ") label "\n" prose(part[i]))
	}
}

function describe_returns(f,    c, text, any_int, any_case) {
	put(".SH RETURN VALUE")
	for (c = 1; c <= calls; c++) {
		if (call_family[c] != f)
			continue
		any_int += call_declaration[c] ~ /^int / && call_text[c] !~ /\nReturn: 1/
		if (!match(call_text[c], /\nReturn: [^\n]*/))
			continue
		text = substr(call_text[c], RSTART + 9, RLENGTH - 9)
		sub(/^0;/, "0 on success;", text)
		gsub(/; /, ";\n", text)
		put(".TP 4\n.BR " call_name[c] " ()")
		paragraphs(text, ".br")
		any_case = 1
	}
	if (any_int)
		put((any_case ? ".PP\n" : "") prose("A call that returns an int gives 0 unless " \
		    "this page says otherwise, or a negative errno value that pmraid_errormsg() explains."))
}

function describe_type(t,    i, key) {
	put(".SS " type_heading[t])
	if (t in type_declaration) {
		put(".nf")
		prototype(type_declaration[t])
		put(".fi\n.PP")
	}
	paragraphs(type_text[t], ".PP")
	for (i = 1; i <= type_fields[t]; i++) {
		key = t SUBSEP i
		if (field_above[key] != "")
			put(".sp\n" prose(field_above[key]))
		if (i > 1 || type_text[t] field_above[key] != "")
			put(i == 1 || field_apart[key] ? ".sp" : ".br")
		put("\\fB" literal(field_code[key]) "\\fR")
		if (field_text[key] != "")
			put(".RS 4\n" prose(field_text[key]) "\n.RE")
	}
	type_shown[t]
}

function describe_defines(heading, wanted,    d, first) {
	for (d = 1; d <= defines; d++) {
		if (!(d in wanted))
			continue
		if (heading != "")
			put(".SH " heading)
		heading = ""
		if (!define_follows[d])
			first = d
		put((define_follows[d] ? ".TQ" : ".TP 4") "\n\\fB" define_name[d] "\\fR" \
		    (define_is_flag[d] ? "" : " = " literal(define_value[d])))
		if (!define_follows[d + 1])
			paragraphs(define_text[first], ".IP")
		define_shown[d]
	}
}

function describe_types(wanted,    t, headed) {
	for (t = 1; t <= types; t++) {
		if (!(t in wanted))
			continue
		if (!headed++)
			put(".SH TYPES")
		describe_type(t)
	}
}

# Adds the types that the code uses, and theirs. Returns the comments of their fields.
function find_types(source, wanted,    t, i, text) {
	for (t = 1; t <= types; t++) {
		if (t in wanted || source !~ "(^|[ (])" type_name[t] " ")
			continue
		wanted[t]
		for (i = 1; i <= type_fields[t]; i++)
			text = text " " field_text[t, i] find_types(field_code[t, i], wanted)
	}
	return text
}

function find_flags(text, wanted,    pattern, d) {
	while (match(text, /PMRAID_[A-Z_0-9]+\*?/)) {
		pattern = substr(text, RSTART, RLENGTH)
		text = substr(text, RSTART + RLENGTH)
		sub(/\*/, ".*", pattern)
		for (d = 1; d <= defines; d++)
			if (define_is_flag[d] && define_name[d] ~ "^" pattern "$")
				wanted[d]
	}
}

function describe_what_calls_take(f,    c, part, i, text, its_types, its_flags) {
	split("", its_types)
	split("", its_flags)
	for (c = 1; c <= calls; c++) {
		if (call_family[c] != f)
			continue
		text = text " " find_types(call_declaration[c], its_types)
		for (i = split(call_text[c], part, "\n"); i; i--)
			if (part[i] ~ /^@/)
				text = text " " part[i]
	}
	find_flags(text, its_flags)
	describe_defines("FLAGS", its_flags)
	describe_types(its_types)
}

function names_in(f, before, after,    c, names) {
	for (c = 1; c <= calls; c++)
		if (call_family[c] == f)
			names = names (names == "" ? "" : ", ") before call_name[c] after
	return names
}

function write_family(f,    page, c, other) {
	page = family_page[f]
	start_page("man3/" page ".3", page, 3, names_in(f), family_title[f])
	for (c = 1; c <= calls; c++) {
		if (call_family[c] != f)
			continue
		put(".PP")
		prototype(call_declaration[c])
	}
	put(".fi\n.SH DESCRIPTION")
	paragraphs(family_text[f], ".PP")
	for (c = 1; c <= calls; c++)
		if (call_family[c] == f)
			describe_call(c)
	describe_what_calls_take(f)
	describe_returns(f)
	put(".SH SEE ALSO")
	for (other = 1; other <= families; other++)
		if (other != f && family_page[other] in see_also)
			put(".BR " family_page[other] " (3),")
	put(".BR libpmraid (7)")
	close(out)
}

function write_link(c) {
	out = dir "/man3/" call_name[c] ".3"
	put(".so man3/" page_of[call_name[c]] ".3")
	close(out)
}

function show_example(    line) {
	put(".SH EXAMPLES\n.EX")
	while ((getline line <example) > 0) {
		gsub(/\t/, "    ", line)
		if (line !~ /SPDX/)
			put(line == "" ? "\\&" : literal(line))
	}
	put(".EE")
}

function write_overview(    title, i, other_types, other_defines) {
	title = overview
	gsub(/^libpmraid: |\.\n.*/, "", title)
	sub(/^[^\n]*\n/, "", overview)
	start_page("libpmraid.7", "libpmraid", 7, "libpmraid", title)
	put(".PP\n" literal("cc program.c $(pkg-config --cflags --libs libpmraid)"))
	put(".fi\n.SH DESCRIPTION")
	paragraphs(overview, ".PP")
	put(".SH CALLS")
	for (i = 1; i <= families; i++)
		put(".TP 4\n" prose(sentence(family_title[i])) "\n" names_in(i, "\\fB", "\\fR(3)"))
	split("", other_defines)
	split("", other_types)
	for (i = 1; i <= defines; i++)
		if (!(i in define_shown))
			other_defines[i]
	for (i = 1; i <= types; i++)
		if (!(i in type_shown))
			other_types[i]
	describe_defines("CONSTANTS", other_defines)
	describe_types(other_types)
	show_example()
	put(".SH SEE ALSO\n.BR pmraid (1),\n.BR ndctl (1),\n.BR libpmem2 (7)")
	close(out)
}

END {
	if (failed)
		exit 1
	for (n = 1; n <= families; n++) {
		if (!(n in family_page))
			die("the family \"" family_title[n] "\" has no call")
		write_family(n)
	}
	for (n = 1; n <= calls; n++)
		if (page_of[call_name[n]] != call_name[n])
			write_link(n)
	write_overview()
}
