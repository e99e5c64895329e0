#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What takes the fast path, and that it follows the network's changes at once.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

OTHER_MAC=02:00:00:00:00:99

# fast_packets N: of one request and one reply, that many take the fast path.
fast_packets() {
	act baseline lb
	exchange
	counter fastpath
	((REPLY == $1))
}

# After any change of routes, a packet each way has to find the path again. The
# kernel makes such changes itself for a second after a device comes up.
is_fast() {
	eventually fast_packets 2
}

established() {
	service "${1:-tcp}"
	flow "${1:-tcp}"
	establish
	is_fast
}

both_directions_are_fast() {
	established "$1"
	answers "$BALANCER_MAC $PEER_MAC" link front
	answers "$BALANCER_MAC $PEER_MAC" link back
}

with_a_firewall() {
	firewall lb <<<'table inet t { chain c { type filter hook forward priority 0; }; }'
}

a_firewall_sees_the_handshake() {
	with_a_firewall
	service tcp
	flow tcp
	seq=1000 first_request
	first_request
	flags=SA ack=5000 reply 0
	flags=SA reply 0
	request 0
	counted fastpath=0
}

one_way_udp_is_fast() {
	with_a_firewall
	service udp
	flow udp
	for _ in {1..5}; do
		request
	done
	counted fastpath=4
}

it_can_be_switched_under_an_open_flow() {
	established
	ctl service set web fastpath off
	fast_packets 0
	ctl service set web fastpath on
	is_fast
}

it_skips_the_firewall_only_when_on() {
	established
	firewall lb <<<'table inet t { chain c { type filter hook forward priority 0; drop; }; }'
	is_fast
	keep open
	flow tcp "$client:40001"
	flags=S send_request 0
	silence
	resume open
	fastpath=0 service tcp
	send_request 10
	send_reply 10
	silence
}

unusual_packets_take_the_ordinary_path() {
	established udp
	act baseline lb
	request 10 options options
	send_request 10 'ttl 1'
	sees front 'icmp ttl *'
	send_request 2000 'fragments 0,1'
	sees back "udp $from $to len 2000 ttl 63 fragments 2"
	counted fastpath=0
}

frames_for_another_host_or_vlan_are_not_forwarded() {
	established udp
	send_request 10 bridged
	send_request 10 'vlan 7'
	silence
}

a_new_neighbour_address_is_used() {
	established
	defer batch lb "neighbour replace ${to%:*} lladdr $PEER_MAC dev back" \
		"neighbour replace $client lladdr $PEER_MAC dev front"
	batch lb "neighbour replace ${to%:*} lladdr $OTHER_MAC dev back" \
		"neighbour replace $client lladdr $OTHER_MAC dev front"
	exchange
	answers "* $OTHER_MAC" link back
	answers "* $OTHER_MAC" link front
	is_fast
}

a_deleted_neighbour_is_not_used() {
	established
	defer batch lb "neighbour replace ${to%:*} lladdr $PEER_MAC dev back"
	batch lb "neighbour del ${to%:*} dev back"
	send_request 10
	silence
}

a_new_device_address_is_used() {
	established
	defer rebuild_back
	batch lb "link set back address $OTHER_MAC" \
		"neighbour replace ${to%:*} lladdr $PEER_MAC dev back"
	request
	answers "$OTHER_MAC $PEER_MAC" link back
}

a_new_route_is_used() {
	local gateway

	established
	host gateway 2 18
	defer batch lb "route del ${to%:*}" "route del $client"
	batch lb "route add ${to%:*} via $client" "route add $client via $gateway"
	for _ in 1 2; do
		send_request 10
		sees front "tcp $from $to $words ttl 63"
		send_reply 10
		sees back "tcp $via $from $words ttl 63"
	done
	silence
}

a_blackhole_is_obeyed() {
	established
	batch lb "route add blackhole ${to%:*}"
	send_request 10
	batch lb "route del blackhole ${to%:*}"
	silence
	is_fast
}

a_policy_rule_is_obeyed() {
	established
	run ip -n lb "-$family" rule add iif front blackhole
	send_request 10
	run ip -n lb "-$family" rule del iif front blackhole
	silence
	is_fast
}

a_route_mtu_is_obeyed() {
	established
	request 1400
	defer batch lb "route del ${to%:*}"
	batch lb "route add ${to%:*} dev back mtu lock 1300"
	for _ in 1 2; do
		send_request 1400
		sees front "icmp too-big * $client mtu 1300 quoting tcp $from $via"
		request 1200
	done
}

turning_forwarding_off_is_obeyed() {
	established
	defer forwarding lb
	act sysctl lb ipv4/ip_forward=0 ipv6/conf/all/forwarding=0
	send_request 10
	send_reply 10
	silence
}

rebuild_back() {
	plan_back_wire
	build lb
}

a_device_can_go_down() {
	established
	defer rebuild_back
	batch lb 'link set back down'
	send_request 10
	sees front "icmp network * $client quoting tcp $from $via"
	rebuild_back
	is_fast
}

devices_can_be_replaced() {
	established
	plan_front_wire
	rebuild_back
	is_fast
}

# Conntrack sees only the packets that take the ordinary path, one every 8.2 s at
# HZ=250. From the first of them to the second is a whole period.
conntrack_remembers_a_busy_flow() {
	local shown=0 end

	firewall lb <<-EOT
		table inet test {
			chain entries { type filter hook forward priority 0; ct state new counter; }
		}
	EOT
	act sysctl lb netfilter/nf_conntrack_udp_timeout{,_stream}=12
	established udp
	end=$((SECONDS + 13))
	while ((shown < 2 || SECONDS < end)); do
		holds "$SECONDS < $end + 20"
		fast_packets 2 || shown=$((shown + 1))
		pause 0.2
	done
	holds "$shown <= 4"
	inside lb nft list chain inet test entries
	expect "new entries" "$REPLY" '*counter packets 1 *'
}

wire_rig
for_tcp_and_udp each_family_fast both_directions_are_fast
each_family_fast a_firewall_sees_the_handshake
each_family_fast one_way_udp_is_fast
each_family_fast it_can_be_switched_under_an_open_flow
each_family_fast it_skips_the_firewall_only_when_on
each_family_fast unusual_packets_take_the_ordinary_path
each_family_fast frames_for_another_host_or_vlan_are_not_forwarded
each_family_fast a_new_neighbour_address_is_used
each_family_fast a_deleted_neighbour_is_not_used
each_family_fast a_new_device_address_is_used
each_family_fast a_new_route_is_used
each_family_fast a_blackhole_is_obeyed
each_family_fast a_policy_rule_is_obeyed
each_family_fast a_route_mtu_is_obeyed
each_family_fast turning_forwarding_off_is_obeyed
add_case 4 1 'IPv4, fast path' conntrack_remembers_a_busy_flow
each_family_fast a_device_can_go_down
each_family_fast devices_can_be_replaced
run_cases
