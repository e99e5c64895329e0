# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # shared with lib/rig.sh and the tests
# The balancer's own policy: rules, routes, sysctls and IPsec. What these functions
# set lasts until the case ends. Source it after lib/test.sh.

# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"
# shellcheck source=../lib/modes.sh
source "$HERE/lib/modes.sh"
# shellcheck source=../lib/socket.sh
source "$HERE/lib/socket.sh"

# A third tap, 'side', on network 3. Its neighbour is host 2.
plan_side_wire() {
	plan_tap side
	plan_addresses lb side 3 1
	plan_neighbours lb side 3 2
}

# ip_rule FAMILY add|del WORD...
ip_rule() {
	set -- "${@//[][]/}"
	run ip -n lb "-$1" rule "${@:2}"
}

# rule WORD...: in the case's family.
rule() {
	ip_rule "$family" add "$@"
	defer ip_rule "$family" del "$@"
}

# under_rule 'WORD...' COMMAND...: with that rule for one command, which defers nothing.
under_rule() {
	# shellcheck disable=SC2086 # words
	rule ${1//[][]/}
	"${@:2}"
	eval "${deferred[0]}"
	deferred=("${deferred[@]:1}")
}

# route WORD...
route() {
	batch lb "route add $*"
	defer batch lb "route del $*"
}

# setting KEY=VALUE: a sysctl under net/ that is otherwise 0.
setting() {
	act sysctl lb "$1"
	defer act sysctl lb "${1%=*}=0"
}

# ipsec LINE...: ip xfrm commands.
ipsec() {
	defer batch lb 'xfrm policy flush' 'xfrm state flush'
	batch lb "${@/#/xfrm }"
}

# block in|fwd|out SELECTOR...
block() {
	ipsec "policy add ${*:2} dir $1 action block"
}

# block_by_default in|fwd|out
block_by_default() {
	defer batch lb "xfrm policy setdefault $1 accept"
	batch lb "xfrm policy setdefault $1 block"
}

# esp_between HERE THERE [NEAR FAR]...: ESP, as the actor speaks it, between this
# host's address HERE and its peer THERE. It is required between each NEAR, on this
# side, and its FAR. Sets $esp_in and $esp_out, the details of such packets.
# Set $esp_mode to transport, or $esp_options for more words on every line.
esp_between() {
	local kind="mode ${esp_mode:-tunnel}" more=${esp_options:-}
	local in="src $2 dst $1" out="src $1 dst $2" lines

	esp_in="esp ${esp_mode:-$2 $1}" esp_out="esp ${esp_mode:-$1 $2}"
	lines=("state add "{"$in","$out"}" proto esp spi 1 $kind enc cipher_null \"\" $more")
	shift 2
	while (($#)); do
		lines+=("policy add src $2 dst $1 dir "{in,fwd}" $more tmpl $in proto esp $kind"
			"policy add src $1 dst $2 dir out $more tmpl $out proto esp $kind")
		shift 2
	done
	ipsec "${lines[@]}"
}

# IPv6 has neither rp_filter nor accept_local.
each_ipv4_path() {
	add_case 4 0 IPv4 "$@"
	add_case 4 1 'IPv4, fast path' "$@"
}
