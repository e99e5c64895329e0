#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Modes dr, ipip and gue with real sockets, and the stock kernel on the backends.
#
#	client ------ router ---+--- lb
#	                |       +--- web1, web2, web3
#	               far	network 3, by a route with an MTU of 1400

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

NARROW=1400

rig() {
	local ns

	lan_rig
	add_namespaces far
	plan_veth router far far eth0
	plan_addresses router far 3 1
	plan router "route replace 10.3.0.11/32 dev far mtu $NARROW" \
		"route replace fd00:3::11/128 dev far mtu $NARROW"
	plan_vip_routes router 2 1
	plan_addresses far eth0 3 11
	plan_route far default 3 1
	plan_direct_backend far
	build "${lan[@]}" far
	for ns in web{1..3} far; do
		act serve "$ns" 8080
	done
	act acceptors 80 web{1..3}
	# Or the size of an aggregate would depend on the machine's speed.
	act sysctl client ipv4/tcp_min_tso_segs=16
	reaches client 2 {11..13}
	reaches lb 2 {11..13}
	reaches lb 3 11
}

# forget_path_mtu NS FAMILY GATEWAY
forget_path_mtu() {
	if (($2 == 4)); then
		act sysctl "$1" ipv4/route/flush=1
	else
		batch "$1" "route replace ::/0 via $3"
	fi
}

connections_reach_their_backends_and_return_directly() {
	local taken

	use_carrier "$@"
	direct_service tcp 80
	defer act unpair
	each_answer '!(0)' pair client "$vip:80" 36
	taken=$REPLY
	answers "$taken" stats lb web flows
	act transfer up 1000
	act transfer down 1000
	each_answer 0 stats lb web reply-packets
	act unpair
	eventually total_is web flows 0

	direct_service udp 8080
	act open datagrams client udp "$vip:8080" count 6
	each_answer "$vip:8080" reached datagrams
	each_answer "$client:*" seen_as datagrams
	act echo datagrams
	fast_path_was_used
}

# The client's segments, less the packets that went to the backends. Acknowledgments,
# whose number depends on the machine's speed, cancel out. The bridge counts the
# packets, because a backend's tunnel device can merge them again.
segments_saved() {
	local saved port sent

	act snmp client Tcp OutSegs
	saved=$REPLY
	inside router cat /proc/net/dev
	while read -r port _ _ _ _ _ _ _ _ _ sent _; do
		[[ $port != web* ]] || saved=$((saved - sent))
	done <<<"$REPLY"
	REPLY=$saved
}

a_bulk_upload_finds_the_mtu_and_stays_in_aggregates() {
	local before

	use_carrier "$@"
	forget_path_mtu client "$family" "$front"
	direct_service tcp 8080
	segments_saved
	before=$REPLY
	act open bulk client tcp "$vip:8080"
	act echo bulk size 500000
	answers $((1500 - overhead)) path_mtu bulk
	segments_saved
	holds "$REPLY - $before > 500000 / 1500 / 4"
	fast_path_was_used "drop_too_big=$( ((overhead)) && echo some || echo 0)"
}

a_narrow_hop_inside_the_tunnel_is_reported_to_the_client() {
	use_carrier "$@"
	forget_path_mtu client "$family" "$front"
	forget_path_mtu lb "$carrier" fd00:2::254
	family=$carrier host 'backend[1]' 3 11
	pool=1 direct_service tcp 8080
	act open bulk client tcp "$vip:8080"
	act echo bulk size 50000
	answers $((NARROW - overhead)) path_mtu bulk
	fast_path_was_used drop_too_big=some
}

fragmented_datagrams_arrive() {
	use_carrier "$@"
	direct_service udp 8080
	act open big client udp "$vip:8080" size 4000 retry
	act echo big size 4000 retry
	counted 'drop_too_big=*'
}

a_client_on_the_balancer_is_served() {
	use_carrier "$@"
	direct_service tcp 8080
	act open own lb tcp "$vip:8080" count 6
	act echo own size 20000
	open_flows 6
	act close own
	counted 'drop_too_big=*'
}

connections_stay_put_when_the_ring_changes() {
	use_carrier "$@"
	pool=1 direct_service tcp 80
	defer act unpair
	answers '20 0 0' pair client "$vip:80" 20
	direct_service tcp 80
	act transfer mixed 1000
	answers '20 0 0' stats lb web flows
	fast_path_was_used
}

# Neither end sends anything, so only the balancer's resets can have told them.
a_cut_resets_both_sockets() {
	local client_resets server_resets

	use_carrier "$@"
	pool=1 direct_service tcp 80
	defer act unpair
	answers '4 0 0' pair client "$vip:80" 4
	act transfer mixed 1000
	eventually all_is_acknowledged client web1
	act snmp client Tcp EstabResets
	client_resets=$REPLY
	act snmp web1 Tcp EstabResets
	server_resets=$REPLY
	pool=0 direct_service tcp 80
	comes_to $((client_resets + 4)) snmp client Tcp EstabResets
	comes_to $((server_resets + 4)) snmp web1 Tcp EstabResets
	counted refusals=0
}

a_full_table_loses_no_connection() {
	use_carrier "$@"
	direct_service tcp 80
	ctl set max-flows 4
	defer act unpair
	each_answer '!(0)' pair client "$vip:80" 40
	act transfer mixed 1000
	answers 4 info lb entries
	counted stateless=some 'evict_answered=*' 'evict_unanswered=*'
}

# wide_service mark|prefix OPTIONS [WEIGHT]: over two backends, the second with that weight.
wide_service() {
	local match='fwmark 9'

	[[ $1 == mark ]] || match="tcp,udp $vip_prefix:8080,9000"
	ctl apply - <<-EOT
		service web $match mode $mode fastpath on $2
		backend ${backend[1]}
		backend ${backend[2]} weight ${3:-1}
	EOT
}

a_tunnel_serves_what_ipvs_can_match() {
	use_carrier "${@:2}"
	[[ $1 == prefix ]] || firewall lb <<-EOT
		table inet t { chain c { type filter hook prerouting priority mangle; th dport 8080 meta mark set 9; }; }
	EOT
	wide_service "$1" 'one-packet on'
	act open query client udp "$vip:8080"
	act repeat asking rounds 40 echo query
	eventually job_reaches asking 40
	job_was_clean asking
	answers '!(0) !(0)' stats lb web placed
	answers 0 info lb entries

	act clear lb
	wide_service "$1" 'persist 10m' 0
	act open first client tcp "$vip:8080"
	wide_service "$1" 'persist 10m' 1000
	act open more client tcp "$vip:8080" count 4
	act echo more
	answers '5 0' stats lb web flows
}

rig
each_carrier each_family_fast connections_reach_their_backends_and_return_directly
each_carrier each_family_fast a_bulk_upload_finds_the_mtu_and_stays_in_aggregates
each_tunnel each_family a_narrow_hop_inside_the_tunnel_is_reported_to_the_client
each_carrier each_family fragmented_datagrams_arrive
each_family a_client_on_the_balancer_is_served dr
each_family a_client_on_the_balancer_is_served gue over IPv6
each_family a_client_on_the_balancer_is_served ipip over IPv4
each_family_fast connections_stay_put_when_the_ring_changes dr
once connections_stay_put_when_the_ring_changes gue
two_ways a_cut_resets_both_sockets dr
add_case 4 0 IPv4 a_cut_resets_both_sockets ipip over IPv6
add_case 6 0 IPv6 a_cut_resets_both_sockets gue over IPv4
each_family a_full_table_loses_no_connection dr
once a_full_table_loses_no_connection ipip
each_family a_tunnel_serves_what_ipvs_can_match mark ipip
add_case 4 1 IPv4 a_tunnel_serves_what_ipvs_can_match prefix gue over IPv6
add_case 6 1 IPv6 a_tunnel_serves_what_ipvs_can_match prefix gue over IPv4
run_cases
