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

# ports_of SET: the source ports that the server saw, one to a line and in order.
ports_of() {
	local peers

	act seen_as "$1"
	read -ra peers <<<"$REPLY"
	run sort -n <<<"$(printf '%s\n' "${peers[@]##*:}")"
}

# No socket of the balancer can have that address, so no port can clash.
an_address_of_no_device_has_every_port() {
	local ports

	few_ports
	host first 6 1
	pool=1 service "$1" snat "$first"
	act open many client "$1" "$vip:80" count 40
	act echo many
	ports_of many
	mapfile -t ports <<<"$REPLY"
	holds "${ports[0]} >= 1024 && ${ports[0]} < 32768 && ${ports[30]} < 65528 && ${ports[39]} > 32768"
	counted placed=40
}

# The second argument is the value of 'snat'. Ports below 1024 are never used.
reserved_ports_are_used_once_the_others_run_out() {
	few_ports
	defer act sysctl lb ipv4/ip_local_reserved_ports=80
	act sysctl lb ipv4/ip_local_reserved_ports=80,1024,30000-30001,65527-65530
	pool=1 snat "$1" "${!2:-$2}"
	act open outside client "$1" "$vip:80" count 8
	each_answer "$back:655@(28|29|3?)" seen_as outside
	act open reserved client "$1" "$vip:80" count 4
	act echo reserved
	ports_of reserved
	expect "the ports" "${REPLY//$'\n'/ }" '1024 30000 30001 65527'
	fails_with ECONNREFUSED open extra client "$1" "$vip:80"
	counted placed=12 drop_no_port=some
}

# The balancer gains an address while the service runs, as under VRRP. The arguments
# name that end of the range, and the other.
each_address_of_a_range_has_its_own_ports() {
	few_ports
	host first 6 1
	host last 6 2
	pool=1 snat udp "$first-$last"
	defer batch lb "address del ${!1} dev lo"
	batch lb "address add ${!1} dev lo"
	act open many client udp "$vip:80" count 40
	each_answer "@(${!1}:655@(28|29|3?)|${!2}:*)" seen_as many
	counted placed=40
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
two_ways an_address_of_no_device_has_every_port tcp
two_ways an_address_of_no_device_has_every_port udp
two_ways reserved_ports_are_used_once_the_others_run_out tcp back
two_ways reserved_ports_are_used_once_the_others_run_out udp masquerade
each_family each_address_of_a_range_has_its_own_ports first last
each_family each_address_of_a_range_has_its_own_ports last first
each_family a_rewritten_flow_is_not_adopted
run_cases
