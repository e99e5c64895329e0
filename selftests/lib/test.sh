# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What every test sources. A test builds a rig, names its cases and runs them:
#
#	source "$(dirname "$0")/../lib/test.sh"
#
#	a_client_is_served() {
#		service tcp
#		act open web client tcp "$vip:80"
#		counted placed=1
#	}
#
#	socket_rig
#	each_way a_client_is_served
#	run_cases
#
# A case runs in a subshell under 'set -e', with no service, socket or job, and
# with the counters at zero. Its function's name is its name in the KTAP.
# RINGLB_CASE='*glob*' runs only the cases that match, and RINGLB_PATIENCE=SECONDS
# makes those that fail give up sooner.
#
#	lib/actor.sh	commands to the actor (lib/actor/actor.c), and checks
#	lib/rig.sh	addresses, namespaces and the usual service
#	lib/wire.sh	one flow, packet by packet
#
# Processes are slow to start under emulation. Run ringctl for what a case is
# about, and let the actor set the scene and read the results.

set -u
shopt -s extglob
# Not exported. Patterns are much faster on bytes than on characters.
LC_ALL=C

# The top of the installed collection.
HERE=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)

if [[ ! -v RINGLB_SRC ]]; then
	echo "Bail out! These tests load a kernel module. 'make test' runs them in a guest."
	exit 1
fi

# shellcheck source=/dev/null
source "$HERE/../kselftest/ktap_helpers.sh"
# shellcheck source=../lib/actor.sh
source "$HERE/lib/actor.sh"
# shellcheck source=../lib/rig.sh
source "$HERE/lib/rig.sh"
# shellcheck source=../lib/wire.sh
source "$HERE/lib/wire.sh"

cases=()
deferred=()

# note TEXT...: a diagnostic.
note() {
	local text=$*

	echo "# ${text//$'\n'/$'\n'# }" >&2
}

# fail TEXT...: end the case or, outside one, the whole test.
fail() {
	local frame

	note "$*"
	for ((frame = 1; frame < ${#FUNCNAME[@]}; frame++)); do
		[[ ${FUNCNAME[frame]} != run_case ]] || break
		[[ ${BASH_SOURCE[frame]} != "$HERE"/lib/* ]] || continue
		note "  in ${FUNCNAME[frame]}, ${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]}"
	done
	((BASH_SUBSHELL)) || echo "Bail out! $1"
	exit 1
}

# defer COMMAND...: run it when the case ends, however it does; the last one first.
defer() {
	deferred=("${*@Q}" "${deferred[@]}")
}

# add_case FAMILY FASTPATH LABEL FUNCTION [ARGUMENT]...
add_case() {
	local name="${4//_/ }${5:+: ${*:5}}${3:+ ($3)}"

	# shellcheck disable=SC2053 # a glob
	[[ $name == ${RINGLB_CASE:-*} ]] || return 0
	set -- "$name" "$1" "$2" "${@:4}"
	cases+=("${*@Q}")
}

# These take FUNCTION [ARGUMENT]..., and set $family and $fastpath for it.
once() {
	add_case 4 0 '' "$@"
}

each_family() {
	add_case 4 0 IPv4 "$@"
	add_case 6 0 IPv6 "$@"
}

each_family_fast() {
	add_case 4 1 'IPv4, fast path' "$@"
	add_case 6 1 'IPv6, fast path' "$@"
}

each_way() {
	each_family "$@"
	each_family_fast "$@"
}

# for_tcp_and_udp each_way FUNCTION: the protocol is the first argument.
for_tcp_and_udp() {
	"$1" "$2" tcp "${@:3}"
	"$1" "$2" udp "${@:3}"
}

# use_release [COMMIT]: set $OLD_RINGCTL, $OLD_RINGD and $OLD_MODULE to those of
# a commit in selftests/releases, the first by default. $RELEASES has them all.
# 'make test' builds releases only for a test that names this function.
# shellcheck disable=SC2034,SC2120 # the tests use these
use_release() {
	local all=/run/ringlb/releases release

	[[ -d $all ]] || fail "this guest has no releases; add 'releases' to the -b of selftests/vm/run"
	[[ ! -e $all/missing ]] || fail "$(<$all/missing)"
	mapfile -t RELEASES <$all/list
	release=$all/${1:-${RELEASES[0]}}
	[[ -d $release ]] || fail "$1 is not among the releases: ${RELEASES[*]}"
	OLD_RINGCTL=$release/ringctl OLD_RINGD=$release/ringd OLD_MODULE=$release/ringlb.ko
}

# For a test of races. Under emulation, 'make test' gives a second CPU only to those
# that name this function.
use_two_cpus() {
	(($(nproc) > 1)) || fail "this guest has one CPU, where nothing can race"
}

end_case() {
	local status=$? command

	set +e
	trap - ERR
	if ((status)) && [[ -d /sys/module/ringlb ]]; then
		try counters lb && note "counters: $REPLY"
		try config lb && note "services: $REPLY"
		note "$(ringctl -n lb flows 2>&1 | head -n 4)"
	fi
	try stop
	try abort
	for command in "${deferred[@]}"; do
		eval "$command" || status=1
	done
	exit "$status"
}

run_case() {
	use_family "$1"
	fastpath=$2
	set -eE
	trap 'fail "status $? from: $BASH_COMMAND"' ERR
	trap end_case EXIT
	act clear lb
	act discard
	act baseline lb
	"${@:3}"
}

run_cases() {
	local entry status fields

	ktap_print_header
	ktap_set_plan ${#cases[@]}
	for entry in "${cases[@]}"; do
		eval "fields=($entry)"
		# Not as the condition of an 'if', where 'set -e' would do nothing.
		(run_case "${fields[@]:1}")
		status=$?
		if ((status)); then
			ktap_test_fail "${fields[0]}"
		else
			ktap_test_pass "${fields[0]}"
		fi
	done
	ktap_finished
}

end_test() {
	stop_actor
	remove_namespaces
	rm -rf "$SCRATCH"
}

SCRATCH=$(mktemp -d)
trap end_test EXIT
trap 'exit 1' INT TERM
modprobe -a ringlb veth tun || fail "the modules did not load"
start_actor
