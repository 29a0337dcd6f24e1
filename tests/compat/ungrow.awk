# SPDX-License-Identifier: BSD-3-Clause
# awk -f ungrow.awk BASELINE.xml NEW.xml: NEW, with each struct that starts with `sz` cut back to
# as many fields as the baseline has. A suppression in abidiff would also hide any other change
# to a struct that has grown.

# The order of the attributes differs between releases of libabigail.
function attribute(key,    value) {
	value = $0
	sub(".* " key "='", "", value)
	sub(/'.*/, "", value)
	return value
}

/<class-decl .* size-in-bits=/ {
	name = attribute("name")
	bits = attribute("size-in-bits")
	field = 0
}
/<data-member / { field++ }

NR == FNR {
	if (field == 1 && /<var-decl name='sz'/)
		old_bits[name] = bits
	if (/<\/class-decl>/ && name in old_bits)
		old_fields[name] = field
}

/<\/class-decl>/ { name = "" }
NR == FNR { next }

name in old_bits && /<class-decl / && bits + 0 > old_bits[name] + 0 {
	sub(/size-in-bits='[0-9]*'/, "size-in-bits='" old_bits[name] "'")
}

!(name in old_bits && field > old_fields[name])
