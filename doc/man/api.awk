# SPDX-License-Identifier: BSD-3-Clause
# Reads libpmraid.h for api_pages.awk. The comments that it understands:
#
#   the file's second comment   the text of libpmraid(7)
#   /** DOC: title              starts a family of calls, with any text below. The family's page is
#                               named after its first call.
#   /** name() - summary        describes the next call, which must have one. Then come "@argument:"
#                               lines, paragraphs, "Crash:", "Threads:" and "Return:", whose cases
#                               are separated by semicolons.
#   any other comment           describes the type, field, value or #define below or beside it
#
# A page shows the types that its calls take, and the flags that their "@argument:" lines and their
# fields' comments name, as PMRAID_WRITE_ATOMIC or PMRAID_WRITE_*. libpmraid(7) shows all the rest.

function die(why) {
	print FILENAME ":" FNR ": " why "; see doc/man/api.awk" >"/dev/stderr"
	failed = 1
	exit 1
}

function squeeze(s) {
	gsub(/[ \t]+/, " ", s)
	sub(/^ /, "", s)
	sub(/ $/, "", s)
	return s
}

function next_line(    line) {
	if ((getline line) <= 0)
		die("the file ends too early")
	return line
}

# Returns the comment that starts on this line as paragraphs, one a line.
function read_comment(    line, last, text, gap) {
	line = substr($0, index($0, "/*"))
	sub(/^\/\*+/, "", line)
	for (;;) {
		last = sub(/\*\/.*/, "", line)
		sub(/^[ \t]*\*/, "", line)
		line = squeeze(line)
		if (line == "" || line ~ /^(@[a-z_0-9]+|Crash|Threads|Return):/)
			gap = "\n"
		if (line != "") {
			text = text (text == "" ? "" : gap) line
			gap = " "
		}
		if (last)
			return text
		line = next_line()
	}
}

function read_declaration(    text) {
	for (text = code; text !~ /;$/;)
		text = squeeze(text " " next_line())
	return text
}

function name_before_parenthesis(declaration) {
	match(declaration, /[a-z_0-9]+\)?\(/)
	declaration = substr(declaration, RSTART, RLENGTH)
	gsub(/[()]/, "", declaration)
	return declaration
}

function add_family(text) {
	family_title[++families] = text
	sub(/\n.*/, "", family_title[families])
	if (sub(/^[^\n]*\n/, "", text))
		family_text[families] = text
}

function add_call(declaration,    name) {
	name = name_before_parenthesis(declaration)
	if (index(above, name "() - ") != 1)
		die(name "() needs a comment that starts with \"" name "() - \"")
	if (!families)
		die(name "() comes before the first DOC: comment")
	call_name[++calls] = name
	call_family[calls] = families
	call_declaration[calls] = declaration
	call_text[calls] = substr(above, length(name "() - ") + 1)
	if (!(families in family_page))
		family_page[families] = name
	page_of[name] = family_page[families]
}

function add_type(name, heading) {
	type_name[++types] = name
	type_heading[types] = heading
	type_text[types] = above (above != "" && beside != "" ? "\n" : "") beside
}

function add_field(    key) {
	key = types SUBSEP (++type_fields[types])
	sub(/[;,]$/, "", code)
	field_code[key] = code
	field_above[key] = above
	field_text[key] = beside
	field_apart[key] = FNR == blank_line + 1
}

# A constant with no comment shares that of the line before it.
function add_define(    word) {
	split(code, word, " ")
	define_name[++defines] = word[2]
	define_value[defines] = squeeze(substr(code, length("#define " word[2]) + 1))
	define_text[defines] = above beside
	define_is_flag[defines] = code ~ /<</
	define_follows[defines] = last_define == FNR - 1 && above beside == "" && code !~ /<</
	last_define = FNR
}

{
	code = $0
	beside = ""
	if (sub(/\/\*.*/, "", code))
		beside = read_comment()
	code = squeeze(code)
}

!NF {
	blank_line = FNR
}

code == "" {
	above = beside
	if (above != "" && ++comments == 2)
		overview = above
	if (sub(/^DOC: /, "", above)) {
		add_family(above)
		above = ""
	}
	next
}

{
	if (in_type && code == "};") {
		in_type = 0
	} else if (in_type) {
		add_field()
	} else if (code ~ /^(struct|enum|union) [a-z_0-9]+ [{]$/) {
		in_type = 1
		add_type($2, $1 " " $2)
	} else if (code ~ /^#define [^ ]+ /) {
		add_define()
	} else if (code ~ /^typedef .*\(/) {
		code = read_declaration()
		add_type(name_before_parenthesis(code), name_before_parenthesis(code))
		type_declaration[types] = code
	} else if (code ~ /^[a-z].*\(/) {
		add_call(read_declaration())
	} else if (code !~ /^(#|extern "C"|[}]$|struct [a-z_0-9]+;$)/) {
		die("cannot put this in a man page")
	}
	above = ""
}
