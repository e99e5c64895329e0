# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # shared with lib/wire.sh and the tests
# For tests of routing: as lib/wire.sh, but a tunnel's outer addresses are checked, its
# outer family can differ, and it can leave by any wire. Source it after lib/fleet.sh.

# carry_by nat|snat|dr|ipip|gue [over IPv4|IPv6]: in NAT, the backends are on port 8080.
carry_by() {
	use_mode "$1"
	use_carrier "$@"
	is_direct || overhead=0 port=8080
}

# mode_service tcp|udp [OPTION N]...: the usual service in $mode, named after its
# protocol, with one backend.
mode_service() {
	local name=${name:-$1} pool=${pool:-1}

	case $mode in
	nat) service "$@" ;;
	snat) service "$@" snat "$back" ;;
	*) direct_service "$1" "${port:-80}" "${@:2}" ;;
	esac
}

# comes_out PATTERN: as a direct mode carries it, on the wire $out (back). Sets
# $outer_source and $outer_target, which in dr are link addresses.
comes_out() {
	case $mode in
	dr)
		sees "${out:-back}" "$1"
		act link "${out:-back}"
		REPLY="dr $REPLY"
		;;
	ipip) answers "ipip $back * $1" unwrap "${out:-back}" ;;
	gue) answers "gue $back:* *:${gue_port:-6080} $1" unwrap "${out:-back}" ;;
	esac
	read -r _ outer_source outer_target _ <<<"$REPLY"
}

# passes [LENGTH [DETAILS]]: a request comes out as $mode sends it.
passes() {
	if is_direct; then
		send_request "${1:-10}" "${2:-}"
		comes_out "$protocol $from $via $words ttl 63"
	else
		request "${1:-10}" "${2:-}"
		[[ $mode == nat ]] || expect "the source" "$source" "$back:*"
	fi
}

# is_stopped [DETAILS]: a request draws nothing out of either side.
# shellcheck disable=SC2120
is_stopped() {
	local seq=$seq

	send_request 10 "${1:-}"
	silence
}

# converses [DETAILS_SENT [DETAILS_SEEN]]: from the handshake to a few exchanges.
# The details are those of the packets on the front wire.
# shellcheck disable=SC2120
converses() {
	local each

	flags=S passes 0 "${1:-}"
	flags=SA reply 0 '' "${2:-}"
	for each in 0 10 10; do
		passes $each "${1:-}"
		reply $each '' "${2:-}"
	done
}

took_the_fast_path() {
	act baseline lb
	"$@"
	counter fastpath
	((REPLY))
}

# settles COMMAND...: it sends one packet. If the case has the fast path on, repeat
# it until that is used. The kernel changes routes for a second after a device comes
# up, and each change sends a packet the ordinary way. The counters start again.
settles() {
	if ((fastpath)); then
		eventually took_the_fast_path "$@"
	else
		"$@"
	fi
	act baseline lb
}

# opened tcp|udp [FROM [VIA]]: a new flow, established and on the case's path.
opened() {
	flow "$@"
	converses
	settles passes
	is_direct || settles reply
}

# learns_the_path_mtu ROUTER: it finds a tunnel packet of the open TCP flow too big.
learns_the_path_mtu() {
	local mtu=$((1400 - overhead))
	local room=$((mtu - ip_header - 20))

	send_request $((room + 1))
	act bounce "${out:-back}" "$1" 1400
	send_request $((room + 1))
	answers "icmp too-big * $client mtu $mtu quoting tcp $from $via" capture front now
	passes $room
	counted drop_too_big=1
}
