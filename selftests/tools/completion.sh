#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bash completion, against the running module.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# offers PATTERN WORD...: the last word is the one at the cursor.
# shellcheck disable=SC2034 # the completion reads these
offers() {
	local COMP_WORDS=(ringctl "${@:2}") COMP_CWORD=$(($# - 1)) COMP_LINE="ringctl ${*:2}"
	local COMP_POINT=${#COMP_LINE} COMP_WORDBREAKS=$' \t\n:' COMPREPLY=()

	# As in an interactive shell, which has neither 'set -e' nor 'set -u'.
	set +u
	_ringctl ringctl || true
	set -u
	expect "$COMP_LINE" "${COMPREPLY[*]}" "$1"
}

commands_and_options_come_from_the_help() {
	offers 'show service set save simulate' s
	offers 'add set drain del' backend ''
	offers 'tcp udp sctp fwmark' service add web ''
	offers 'seed snat slow-start source-prefix' -j service add web tcp "$vip:80" s
	offers 'gue ipip dr nat' service set web MODE ''
	offers 'http https' service set web check h
	offers 'active draining' backend set web "${backend[1]}" state ''
	offers 'closing closed' flush web state c
	offers 'on off' xdp ''
	offers lo -n lb xdp on l
	offers 'weight wait' backend add web "${backend[1]}" w
	offers 'group drain-removed max-moved' apply x.conf ''
	offers '--exit-code' plan --e
}

services_and_backends_come_from_the_kernel() {
	pool=2 service tcp
	use_family 6
	name=dns pool=1 service udp
	offers lb -n l
	offers 'dns web' -n lb show ''
	offers '' show ''
	offers '10.2.0.11:8080 10.2.0.12:8080' -n lb backend drain web ''
	offers 'all dns web' -n lb backend drain ''
	offers '10.2.0.11:8080 10.2.0.12:8080' -n lb backend drain all 10
	offers '8080' -n lb backend del web 10.2.0.12:
	offers '\\[fd00:2::11\\]:8080' --netns lb backend set dns ''
}

a_name_is_quoted_and_never_run() {
	cd "$SCRATCH"
	# shellcheck disable=SC2016 # it must not expand
	name='$(>ran)' service tcp
	offers '\\$\\(\\>ran\\)' -n lb show ''
	[[ ! -e ran ]] || fail "the name was run"
}

it_does_not_load_the_module() {
	defer run modprobe ringlb
	act unload
	offers '' show ''
	[[ ! -d /sys/module/ringlb ]] || fail "the module was loaded"
}

set +u
# shellcheck source=/dev/null
BASH_COMPLETION_COMPAT_DIR=/nonexistent source /usr/share/bash-completion/bash_completion
# Since version 2.12, the helpers that every version has are in this file.
# shellcheck source=/dev/null
declare -F _init_completion >/dev/null || source /etc/bash_completion.d/000_bash_completion_compat.bash
set -u
# shellcheck source=/dev/null
source "$RINGLB_SRC/userspace/dist/ringctl"

add_namespaces lb
once commands_and_options_come_from_the_help
once services_and_backends_come_from_the_kernel
once a_name_is_quoted_and_never_run
once it_does_not_load_the_module
run_cases
