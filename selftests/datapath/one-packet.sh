#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 'one-packet': the datagrams of one socket are placed one by one, and leave no entry.
#
#	client ---------- lb ---------- server

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# asks COUNT: more queries from the one socket, each of which must be answered.
asks() {
	act repeat asking rounds "$1" echo query
	eventually job_reaches asking "$1"
	job_was_clean asking
}

is_empty() {
	answers 0 info lb entries
}

# The share of backend 1 is a quarter. Chance passes these bounds once in 10^9 runs.
is_spread_by_weight() {
	act stats lb web placed
	holds "${REPLY% *} + ${REPLY#* } == 201 && ${REPLY% *} > 12 && ${REPLY% *} < 95"
}

queries_are_spread_by_weight() {
	local options='one-packet 1 vnodes 1024' address=$vip:80

	case $1 in
	snat) options+=" snat $back" ;;
	dr) options+=' mode 1' address=$vip2:8080 ;;
	esac
	act put lb web udp "$address" fastpath "$fastpath" "$options" \
		backend "${backend[1]}:8080" backend "${backend[2]}:8080" weight 3
	act open query client udp "$address"
	asks 200
	is_spread_by_weight
	is_empty
	open_flows 0
	counted placed=201 remapped=0
}

a_draining_backend_gets_no_more() {
	lineup udp '' 1
	act open query client udp "$vip:80"
	note "the flow that it had from before does not hold it"
	lineup udp 'one-packet 1' '1 state 1' 2
	asks 20
	answers '1 20' stats lb web placed
	open_flows 0
}

aggregates_and_fragments_are_answered_whole() {
	lineup udp 'one-packet 1' 1 2
	act open query client udp "$vip:80"
	act echo query burst 8
	act echo query size 5000
	is_empty
}

a_client_on_the_balancer_is_served() {
	lineup udp 'one-packet 1' 1 2
	act open query lb udp "$vip:80"
	asks 40
	answers '!(0) !(0)' stats lb web placed
	is_empty
}

a_closed_port_is_reported() {
	port=9 lineup udp 'one-packet 1' 1
	fails_with ECONNREFUSED open query client udp "$vip:80"
}

persist_keeps_the_datagrams_together() {
	local options="one-packet 1 persist 600000" address=$vip:80

	[[ $1 == nat ]] || options+=' mode 1' address=$vip2:8080
	lineup udp "$options" 1
	act open query client udp "$address"
	lineup udp "$options" '1 weight 0' 2
	asks 10
	answers '11 0' stats lb web placed
	answers 1 info lb entries
}

tcp_beside_it_keeps_its_flows() {
	ctl apply - <<-EOT
		service web tcp,udp $vip:8080 one-packet on
		backend ${backend[1]}
		backend ${backend[2]}
	EOT
	act open calls client tcp "$vip:8080" count 4
	act open query client udp "$vip:8080"
	act echo calls size 100000
	open_flows 4
	ctl lookup web "$client" protocol udp
	expect lookup "$REPLY" '* -> any backend, since each datagram is placed afresh'
}

socket_rig
plan server 'address add 192.0.2.2 dev lo' 'address add 2001:db8::2 dev lo'
plan lb 'route add 192.0.2.1 via 10.1.0.2' 'route add 2001:db8::1 via fd00:1::2'
build server lb
for mode in nat snat dr; do
	each_family_fast queries_are_spread_by_weight $mode
done
each_way a_draining_backend_gets_no_more
each_family aggregates_and_fragments_are_answered_whole
each_family a_client_on_the_balancer_is_served
each_family a_closed_port_is_reported
each_family persist_keeps_the_datagrams_together nat
each_family persist_keeps_the_datagrams_together dr
each_family tcp_beside_it_keeps_its_flows
run_cases
