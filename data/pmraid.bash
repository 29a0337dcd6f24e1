# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Completion for pmraid and the programs beside it. Commands, options and their values are
# read from --help, so they are always those of the program that is installed.

_pmraid_offer() {
	local word

	while read -r word; do
		[[ $word && $word == "$cur"* ]] && COMPREPLY+=("$1$word")
	done
}

_pmraid_commands() {
	"$1" --help 2>/dev/null | awk '!NF {on = 0} on {print $1} /^Commands:/ {on = 1}'
}

# Prints the words of a description such as "a, b or c (default a); also d, e".
_pmraid_choices() {
	sed -E 's/ ?\([^)]*\)//g; s/^[^:]*: //; s/; also /, /' |
		sed -En '/^[^ ]+(, [^ ]+)* or [^ ]+(, [^ ]+)*$/ s/, | or /\n/gp'
}

# _pmraid_value PLACEHOLDER DESCRIPTION
_pmraid_value() {
	local before=${cur%"${cur##*,}"}

	case $1 in
	FILE | MEMBER | PATH) _filedir ;;
	UNIT) _pmraid_offer "" <<<"${2%%:*}" ;;
	DIR) _filedir -d ;;
	LIST) cur=${cur##*,} _pmraid_offer "$before" < <(_pmraid_choices <<<"$2") ;;
	*) _pmraid_offer "" < <(_pmraid_choices <<<"$2") ;;
	esac
}

# _pmraid_operand PROGRAM USAGE_LINE
_pmraid_operand() {
	if [[ $2 == *VOLUME* && $cur =~ ^(name|uuid)= ]]; then
		# A name that the shell would have to quote is left out.
		cur=${cur#*=} _pmraid_offer "" < <("${1%-ublk}" list --json 2>/dev/null |
			sed -En "s/^ *\"${cur%%=*}\": *\"([[:alnum:]_.-]+)\",?$/\1/p")
	elif [[ $2 == *DIRECTORY* ]]; then
		_filedir -d
	elif [[ $2 == *VOLUME* || $2 == *MEMBER* ]]; then
		_filedir
	fi
}

_pmraid() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split
	local program=${1/#\~\//$HOME/} command=() help ended='' pattern

	_init_completion -s || return
	if [[ ${program##*/} == pmraid ]]; then
		if ((cword == 1)) && [[ $cur == -* ]]; then
			_pmraid_offer "" < <(printf '%s\n' --help --version)
			return
		elif ((cword == 1)) || [[ $cword == 2 && $prev == help ]]; then
			_pmraid_offer "" < <(_pmraid_commands "$program")
			return
		fi
		command=("${words[1]}")
	fi
	help=$("$program" "${command[@]}" --help 2>/dev/null) || return
	[[ " ${words[*]:0:cword} " == *" -- "* ]] && ended=yes
	pattern=$'\n'"  $prev ([A-Z]+) +([^"$'\n'"]*)"

	if [[ ! $ended && $prev =~ ^--[a-z-]+$ && $help =~ $pattern ]]; then
		_pmraid_value "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
	elif [[ ! $ended && $cur == -* ]]; then
		_pmraid_offer "" < <(awk '/^  --/ {print $1}' <<<"$help")
	elif [[ $split != true ]]; then
		_pmraid_operand "$program" "${help%%$'\n'*}"
	fi
}

complete -F _pmraid pmraid pmraid-create pmraid-bench pmraid-ublk pmraid-target
