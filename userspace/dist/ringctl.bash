# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for ringctl. Commands and service options come from its help,
# and services and backends from the kernel.

# Not compgen -W, which would run a service named '$(command)'.
_ringctl_offer() {
	local word

	for word; do
		[[ $word != "${cur//\\/}"* ]] || printf -v "COMPREPLY[${#COMPREPLY[@]}]" %q "$word"
	done
}

# _ringctl_lines COMMAND...: offer each line of its output.
_ringctl_lines() {
	local lines

	mapfile -t lines < <("$@" 2>/dev/null)
	_ringctl_offer "${lines[@]}"
}

# With no argument the commands, and with one that command's verbs.
_ringctl_commands() {
	"$program" help | awk -v command="${1-}" '
		/^  [a-z]/ && !command && !seen[$1]++ { print $1 }
		/^  [a-z]/ && $1 == command { print $2 }'
}

# The service options or, after the option $1, the words that it takes.
_ringctl_options() {
	"$program" service add help | awk -v last="$1" '
		/^Options/ { listing = 1 }
		listing && /^  [a-z]/ { all = all $1 "\n"; syntax[$1] = $2 }
		END {
			if (!(last in syntax))
				printf "%s", all
			for (n = split(syntax[last], word, "|"); n; n--)
				if (word[n] ~ /^[a-z]+$/)
					print word[n]
		}'
}

# With no argument the services, and with one that service's backends. Asking
# would load the module, which the Tab key should not do.
_ringctl_running() {
	[[ -d /sys/module/ringlb ]] || return 0
	"$program" ${netns:+-n "$netns"} save | name=${1-} awk '
		BEGIN { name = ENVIRON["name"] "" }
		$1 == "service" { service = $2 "" }
		name == "" ? $1 == "service" : $1 == "backend" && service == name { print $2 }'
}

_ringctl_service_option() {
	case ${args[-2]}\ $last in
	*\ check) _ringctl_offer none tcp http https udp ;;
	check\ udp) _ringctl_offer send ;;
	check\ http | check\ https | *\ send | *\ expect) ;;
	send\ *) _ringctl_offer expect ;&
	*) _ringctl_lines _ringctl_options "$last" ;;
	esac
}

# _ringctl_keywords WORD...: offer them, unless a value is due.
_ringctl_keywords() {
	case $last in
	state) _ringctl_offer active draining ;;
	hash) _ringctl_offer flow source ;;
	max-flows | max-ring-memory) _ringctl_offer auto ;;
	file | svg) _filedir ;;
	weight | id | deadline | port | service | backends | keys | vnodes | seed | seeds) ;;
	*) _ringctl_offer "$@" ;;
	esac
}

# Goes by how many words there are so far, and the first two.
_ringctl_word() {
	local last=${args[*]: -1} command="${args[*]:0:2} "

	last=${last,,}
	case ${#args[@]}:${command,,} in
	0:*) _ringctl_offer help ;&
	1:help\ *) _ringctl_lines _ringctl_commands ;;
	1:service\ * | 1:backend\ * | 1:import\ *) _ringctl_lines _ringctl_commands "$last" ;;
	1:show\ * | 1:lookup\ * | 1:flows\ * | 1:fingerprint\ * | 1:ring\ * | \
		2:service\ set\ * | 2:service\ del\ * | 2:backend\ *)
		_ringctl_lines _ringctl_running ;;
	[24]:service\ add\ * | *:service\ del\ * | 3:backend\ add\ *) ;;
	3:service\ add\ *) _ringctl_offer tcp udp ;;
	3:service\ set\ *) _ringctl_lines _ringctl_options '' ;;
	*:service\ *) _ringctl_service_option ;;
	3:backend\ *) _ringctl_lines _ringctl_running "${args[2]//\\/}" ;;
	*:backend\ add\ * | *:backend\ set\ *) _ringctl_keywords weight id state ;;
	*:backend\ drain\ *) _ringctl_keywords deadline wait ;;
	*:set\ *) _ringctl_keywords max-flows max-ring-memory ;;
	3:lookup\ *) _ringctl_offer port ;;
	2:ring\ *) _ringctl_offer svg ;;
	1:apply\ * | 1:plan\ * | 2:import\ * | 3:ring\ *) _filedir ;;
	2:plan\ *) _filedir ;&
	*:plan\ *) _ringctl_keywords service svg ;;
	1:simulate\ *) _ringctl_offer balance hashes ;&
	*:simulate\ *) _ringctl_keywords backends file service keys vnodes seed hash add del drain weight svg ;;
	esac
}

_ringctl() {
	local cur prev words cword program=$1 netns='' args=() i

	_init_completion -n : || return
	for ((i = 1; i < cword; i++)); do
		case ${words[i]} in
		-n | --netns) netns=${words[++i]} ;;
		-?*) ;;
		*) args+=("${words[i]}") ;;
		esac
	done

	if [[ $prev == -n || $prev == --netns ]]; then
		_ringctl_lines command ls /run/netns
	elif [[ $cur == -* ]]; then
		_ringctl_offer --json --netns --dry-run --help --version
		[[ ${args[0]-} != apply ]] || _ringctl_offer --allow-empty
		[[ ${args[0]-} != plan ]] || _ringctl_offer --exit-code
	else
		_ringctl_word
	fi
	__ltrim_colon_completions "$cur"
}

complete -F _ringctl ringctl
