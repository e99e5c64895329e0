#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Rewriting the source: hairpin, masquerade, address ranges, and running out of ports.
#
#	client ---------- lb ---------- server
#	             front  back
#
# The server has no route to network 9, where some clients are.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

first='' last=''

# snat tcp|udp VALUE: the usual service, with that 'snat' set by ringctl.
snat() {
	service "$1"
	ctl service set web snat "${2//[][]/}"
}

# talks SET: small and large messages both ways.
talks() {
	act echo "$1"
	act echo "$1"
	act echo "$1" size 3000
}

hairpin_lets_a_backend_reach_its_own_service() {
	snat "$1" hairpin
	act open own server "$1" "$vip:80" count 10 from "${backend[1]}:$((23000 + fastpath * 100))"
	talks own
	answers "*${backend[1]}:8080*" reached own
	each_answer "$back:*" seen_as own

	act open outside client "$1" "$vip:80" count 3
	talks outside
	each_answer "$client:*" seen_as outside
	counted placed=13 'drop_redirect=*'
}

masquerade_needs_no_route_back() {
	local peer

	snat "$1" masquerade
	act open far client "$1" "$vip:80" count 4 from "$stranger"
	talks far
	each_answer "$back:*" seen_as far
	# The balancer's own sockets must never be given one of these ports.
	for peer in $REPLY; do
		holds "${peer##*:} < 32768 || ${peer##*:} > 60999"
	done
	act close far
	[[ $1 == udp ]] || eventually total_is web flows 0
	fast_path_was_used placed=4
}

a_range_is_used_from_end_to_end() {
	host first 6 1
	host last 6 2
	snat "$1" "$first-$last"
	act open far client "$1" "$vip:80" count 30 from "$stranger"
	act echo far
	each_answer "@($first|$last):*" seen_as far
	expect "the sources" "$REPLY" "*$first:*"
	expect "the sources" "$REPLY" "*$last:*"
	fast_path_was_used placed=30
}

# Leaves the balancer a few ports to allot, until the case ends.
few_ports() {
	defer act sysctl lb ipv4/ip_local_port_range=32768$'\t'60999
	act sysctl lb ipv4/ip_local_port_range=1024$'\t'65527
}

running_out_of_ports_is_counted_and_refused() {
	few_ports
	pool=1 service "$1" snat "$back"
	act open all client "$1" "$vip:80" count 8
	act echo all
	fails_with ECONNREFUSED open extra client "$1" "$vip:80"
	counted placed=8 drop_no_port=some
	act echo all

	[[ $1 == tcp ]] || return 0
	act abort all
	act open again client tcp "$vip:80" count 4
}

ports_are_allotted_for_each_backend() {
	few_ports
	pool=8 service udp snat "$back"
	act open many client udp "$vip:80" count 16 from "$client:24000"
	counted placed=16
}

a_rewritten_flow_is_not_adopted() {
	service tcp snat "$back"
	act open one client tcp "$vip:80"
	act clear lb
	service tcp snat "$back"
	fails_with ECONNRESET echo one
	counted adopted=0 drop_not_adopted=some
}

socket_rig
plan client 'address add 10.9.0.1/32 dev lo' 'address add fd00:9::1/128 dev lo'
plan server 'route add blackhole 10.9.0.0/16' 'route add blackhole fd00:9::/64'
build client server
for_tcp_and_udp each_way hairpin_lets_a_backend_reach_its_own_service
for_tcp_and_udp each_way masquerade_needs_no_route_back
each_family a_range_is_used_from_end_to_end udp
each_family_fast a_range_is_used_from_end_to_end tcp
for_tcp_and_udp each_way running_out_of_ports_is_counted_and_refused
each_family ports_are_allotted_for_each_backend
each_family a_rewritten_flow_is_not_adopted
run_cases
