#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A source that the host would not forward is not balanced or answered, and a
# request that the host rejects disturbs no other connection.
#
#	(actor) ---------- lb ---------- (actor)
#	            front  |  back
#	                   | side
#	                (actor)

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/policy.sh
source "$HERE/lib/policy.sh"

# Sets $martians. The IPv6 stack drops loopback and multicast sources before any hook.
martians() {
	if ((family == 4)); then
		martians=(0.0.0.0 127.0.0.1 224.0.0.9 255.255.255.255 "$front" "$back")
	else
		martians=('[::]' '[fe80::2]')
	fi
}

# nothing_passes_from ADDRESS: four packets, of every kind that a service takes.
nothing_passes_from() {
	act send front udp "$1:40000" "$vip:80"
	act send front tcp "$1:40000" "$vip:80" S 1 0
	act send front tcp "$1:40001" "$vip:80" A 1 1
	act send front icmp too-big "$1" "$vip" mtu 1280 quoting tcp "$vip:80" "$client:40000" A 1 1
	silence
}

both_services() {
	mode_service tcp
	mode_service udp
}

martians_are_dropped() {
	local each

	carry_by "$1"
	both_services
	opened tcp
	martians
	for each in "${martians[@]}"; do
		nothing_passes_from "$each"
	done
	passes
	counted drop_source=$((4 * ${#martians[@]}))
}

a_full_table_lets_no_martian_through() {
	carry_by "$1"
	both_services
	ctl set max-flows 2
	opened tcp "$client:50000"
	opened tcp "$client:50001"
	martians
	nothing_passes_from "${martians[1]}"
	flow udp
	passes
	counted drop_source=4 stateless=some
}

accept_local_admits_this_hosts_address() {
	carry_by "$1"
	mode_service udp
	setting ipv4/conf/front/accept_local=1
	opened udp "$back:40000"
	act sysctl lb ipv4/conf/front/accept_local=0
	is_stopped
	counted drop_source=1
}

strict_rp_filter_wants_the_way_back() {
	carry_by "$1"
	both_services
	setting ipv4/conf/all/rp_filter=1
	opened tcp
	nothing_passes_from "${backend[8]}"
	counted drop_source=4
}

loose_rp_filter_wants_any_route() {
	carry_by "$1"
	both_services
	setting ipv4/conf/front/rp_filter=2
	route unreachable "$stranger"
	opened tcp "${backend[8]}:40000"
	nothing_passes_from "$stranger"
	counted drop_source=4
}

# In NAT mode the stack does the dropping.
dropped_for_their_source() {
	if is_direct; then
		counted fastpath=0 drop_source="$1"
	else
		counted fastpath=0 'drop_source=*'
	fi
}

turning_rp_filter_on_stops_an_open_flow() {
	carry_by "$1"
	mode_service tcp
	# A source whose way back is the side.
	flow tcp 10.3.0.2:40000
	flags=S passes 0
	if ! is_direct; then
		flags=SA send_reply 0
		sees side "tcp $via $from SA *"
	fi
	passes 0
	settles passes
	setting ipv4/conf/front/rp_filter=1
	is_stopped
	is_stopped
	dropped_for_their_source 2
	act sysctl lb ipv4/conf/front/rp_filter=2
	settles passes
}

a_new_route_to_the_client_stops_an_open_flow() {
	carry_by "$1"
	mode_service udp
	setting ipv4/conf/all/rp_filter=1
	opened udp "$stranger:40000"
	route "$stranger" via 10.3.0.2
	is_stopped
	is_stopped
	dropped_for_their_source 2
}

an_open_flow_is_not_taken_from_another_device() {
	carry_by "$1"
	mode_service udp
	setting ipv4/conf/all/rp_filter=1
	opened udp
	for _ in 1 2; do
		act send side udp "$from" "$via"
		is_direct || act send side udp "$to" "$source"
	done
	silence
	dropped_for_their_source 2
	settles passes
}

a_bad_source_is_not_refused() {
	local each

	carry_by "$1"
	pool=0 both_services
	martians
	if ((family == 4)); then
		setting ipv4/conf/all/rp_filter=1
		martians+=("${backend[8]}")
	fi
	for each in "${martians[@]}"; do
		nothing_passes_from "$each"
	done
	counted refusals=0 'drop_source=*' 'drop_no_backend=*'
	for protocol in tcp udp; do
		flow $protocol
		flags=S send_request 0
		sees_refusal
	done
}

a_bad_source_gets_no_error() {
	carry_by "$1"
	mode_service udp
	setting ipv4/conf/all/rp_filter=1
	flow udp "${backend[8]}:40000"
	is_stopped 'ttl 1'
	send_request 3000
	silence
	counted drop_source=2
}

# reject routing|ipsec|forward|postrouting: requests that come from the side.
reject() {
	case $1 in
	routing) rule iif side blackhole ;;
	ipsec) block fwd dst "$vip" ;;
	*) firewall lb <<<"table inet t { chain c { type filter hook $1 priority 0; iif side drop; }; }" ;;
	esac
}

# forge SOURCE FLAGS: a request that is rejected.
forge() {
	local head=''

	[[ $protocol == udp ]] || head="$2 99 99"
	act send side "$protocol $1 $vip:80 $head"
}

# The client talks to the backend directly, from the port of a rejected request.
another_hosts_connection_is_not_disturbed() {
	local port_in_use=40000 each kind

	reject "$1"
	for each in nat snat; do
		act clear lb
		carry_by $each
		both_services
		# The packets that are checked are not the service's.
		carry_by nat
		for kind in 'tcp S' 'tcp A' 'udp -'; do
			# A snat service adopts nothing, so there an ACK opens no flow.
			[[ "$each $kind" != 'snat tcp A' ]] || continue
			flow "${kind% *}" "$client:$((port_in_use++))" "${backend[1]}:8080"
			to=$via
			forge "$from" "${kind#* }"
			silence
			establish

			flow "${kind% *}" "$client:$((port_in_use++))" "${backend[1]}:8080"
			to=$via
			establish
			forge "$from" "${kind#* }"
			silence
			reply
			exchange
			exchange
		done
	done
}

this_hosts_connection_is_not_disturbed() {
	local own=40000 target=${backend[1]}:8080 kind

	reject "$1"
	carry_by nat
	both_services
	for kind in 'tcp S' 'tcp A' 'udp -'; do
		protocol=${kind% *}
		forge "$back:$((++own))" "${kind#* }"
		local_client "$back:$own" "$target" back "$back:$own" "$target"

		own=$((own + 1))
		local_client "$back:$own" "$target" back "$back:$own" "$target"
		forge "$back:$own" "${kind#* }"
		socket_hears
		socket_speaks
		socket_hears
	done
}

a_flow_works_once_a_request_gets_through() {
	carry_by "$2"
	mode_service "$1"
	flow "$1"
	flags=S under_rule 'iif front blackhole' is_stopped
	converses
	fast_path_was_used
}

wire_rig
plan_side_wire
build lb
in_direct_modes each_way martians_are_dropped
in_direct_modes each_family a_full_table_lets_no_martian_through
in_each_mode each_family a_bad_source_is_not_refused
in_direct_modes each_ipv4_path accept_local_admits_this_hosts_address
in_direct_modes each_ipv4_path strict_rp_filter_wants_the_way_back
in_direct_modes each_ipv4_path loose_rp_filter_wants_any_route
in_each_mode each_ipv4_path turning_rp_filter_on_stops_an_open_flow
in_each_mode each_ipv4_path a_new_route_to_the_client_stops_an_open_flow
in_each_mode each_ipv4_path an_open_flow_is_not_taken_from_another_device
in_direct_modes once a_bad_source_gets_no_error
for obstacle in routing ipsec forward postrouting; do
	each_family_fast another_hosts_connection_is_not_disturbed $obstacle
	each_family this_hosts_connection_is_not_disturbed $obstacle
done
for_tcp_and_udp each_way a_flow_works_once_a_request_gets_through nat
for_tcp_and_udp each_way a_flow_works_once_a_request_gets_through snat
run_cases
