#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The main job, with real sockets: flows are spread, translated and counted.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

flows_are_spread_and_keep_their_source() {
	local clients before

	service "$1"
	act open many client "$1" "$vip:80" count 20 from "$client:20000"
	distinct reached many
	expect "backends reached" "$REPLY" 3
	each_answer "@(${backend[1]}|${backend[2]}|${backend[3]}):8080" reached many
	act clients many
	clients=$REPLY
	answers "$clients" seen_as many

	act reached many
	before=$REPLY
	act echo many size 1000
	act echo many size 1000
	answers "$before" reached many
	open_flows 20
	fast_path_was_used placed=20
}

closed_connections_are_not_open() {
	service tcp
	act open polite client tcp "$vip:80" count 6
	act open rude client tcp "$vip:80" count 4
	act echo polite
	act echo rude
	open_flows 10
	act close polite
	eventually total_is web flows 4
	act abort rude
	eventually total_is web flows 0
	answers 'closed=10 fast=*' states lb
}

packets_and_bytes_are_counted_exactly() {
	local size=$((ip_header + 8 + 200))

	pool=1 service udp
	act open few client udp "$vip:80" count 5 size 200
	for _ in 1 2 3; do
		act echo few size 200
	done
	answers 5 stats lb web placed
	answers 20 stats lb web packets
	answers 20 stats lb web reply-packets
	answers $((20 * size)) stats lb web bytes
	answers $((20 * size)) stats lb web reply-bytes
}

a_range_keeps_the_port_if_the_backend_has_none() {
	local each

	address=$vip:8080-8081 port=0 pool=1 service "$1"
	for each in 8080 8081; do
		act open one client "$1" "$vip:$each"
		act echo one
		answers "${backend[1]}:$each" reached one
	done
	counted placed=2
}

one_port_reaches_one_backend_by_two_doors() {
	local doors door

	pool=1 address=$vip:80-81 service "$1"
	pool=1 name=other address=$vip2:80 service "$1"
	doors=("$vip:80" "$vip:81" "$vip2:80")
	for door in 0 1 2; do
		act open "door$door" client "$1" "${doors[door]}" from "$client:21000"
	done
	for door in 0 1 2 0 1 2; do
		act echo "door$door" size 3000
	done
	counted placed=3 remapped=2
}

many_services_each_have_their_own_backends() {
	local i

	act begin lb
	for i in {1..40}; do
		act stage "tcp$i" tcp "$vip:$((1000 + i))" vnodes 1 fastpath "$fastpath" \
			backend "${backend[i % 8 + 1]}:8080"
		act stage "udp$i" udp "$vip:$((1000 + i))" vnodes 1 fastpath "$fastpath" \
			backend "${backend[i % 7 + 1]}:8081"
	done
	act commit
	for i in 1 13 27 40; do
		act open one client tcp "$vip:$((1000 + i))"
		answers "${backend[i % 8 + 1]}:8080" reached one
		act open one client udp "$vip:$((1000 + i))"
		answers "${backend[i % 7 + 1]}:8081" reached one
	done
}

other_traffic_is_left_alone() {
	service "$1"
	act open direct client "$1" "${backend[1]}:8080" count 3
	act echo direct size 3000
	each_answer "${backend[1]}:8080" reached direct
	answers '' counters lb
}

the_vip_can_be_a_local_address() {
	act put lb web "$1" "$front:80" fastpath "$fastpath" backend "${backend[2]}:8080"
	act open one client "$1" "$front:80"
	act echo one
	act echo one
	answers "${backend[2]}:8080" reached one
	fails_with ECONNREFUSED open closed client "$1" "$front:81"
	fast_path_was_used placed=1
}

# The arguments are the namespaces of the client and of the backend, and perhaps "snat".
# Neither end sends anything, so only the balancer's resets can have told them.
a_cut_resets_both_sockets() {
	local -A resets=() address=([server]=${backend[1]} [lb]=$back)
	local ns options=()

	[[ ${3:-} != snat ]] || options=(snat "$back")
	act put lb web tcp "$front:80" fastpath "$fastpath" "${options[@]}" backend "${address[$2]}:8080"
	act open few "$1" tcp "$front:80" count 4
	act echo few
	eventually all_is_acknowledged "$1" "$2"
	for ns in "$1" "$2"; do
		act snmp "$ns" Tcp EstabResets
		resets[$ns]=$((${resets[$ns]:-$REPLY} + 4))
	done
	act put lb web tcp "$front:80" fastpath "$fastpath" "${options[@]}"
	for ns in "$1" "$2"; do
		comes_to "${resets[$ns]}" snmp "$ns" Tcp EstabResets
	done
	counted refusals=0
}

socket_rig
act serve lb 8080
for_tcp_and_udp each_way flows_are_spread_and_keep_their_source
each_way closed_connections_are_not_open
each_way packets_and_bytes_are_counted_exactly
for_tcp_and_udp each_way a_range_keeps_the_port_if_the_backend_has_none
for_tcp_and_udp each_way one_port_reaches_one_backend_by_two_doors
each_family many_services_each_have_their_own_backends
for_tcp_and_udp each_family_fast other_traffic_is_left_alone
for_tcp_and_udp each_way the_vip_can_be_a_local_address
two_ways a_cut_resets_both_sockets client server
two_ways a_cut_resets_both_sockets client server snat
each_family a_cut_resets_both_sockets lb server
each_family a_cut_resets_both_sockets client lb
run_cases
