#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Clients on the balancer, backends on the balancer, and both at once.
#
#	client ---------- lb ---------- server
#	             front  back
#	           lo: 10.5.0.1, the local backend; 10.5.0.2, a local VIP

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# Sets $here, the local backend, and $local_vip.
addresses() {
	host here 5 1
	host local_vip 5 2
}

here='' local_vip=''

# works NS tcp|udp VIP BACKEND [OPTION]...: three flows, each balanced once.
works() {
	act put lb web "$2" "$3:80" fastpath "$fastpath" "${@:5}" backend "$4:8080"
	act open few "$1" "$2" "$3:80" count 3
	each_answer "$4:8080" reached few
	act echo few
	act echo few size 5000
	open_flows 3
	if [[ $2 == udp ]]; then
		answers 9 stats lb web packets
		answers 9 stats lb web reply-packets
	fi
	act close few
	[[ $2 == udp ]] || eventually total_is web flows 0
	# The fast path is only for packets that are forwarded.
	counted placed=3 adopted=0 fastpath=0
}

a_local_client_reaches_a_remote_backend() {
	addresses
	works lb "$1" "${!2}" "${backend[1]}"
}

a_remote_client_reaches_a_local_backend() {
	addresses
	works client "$1" "${!2}" "$here"
}

a_local_client_reaches_a_local_backend() {
	addresses
	works lb "$1" "${!2}" "$here"
}

the_backend_can_have_the_vips_own_address() {
	addresses
	works "$2" "$1" "$local_vip" "$local_vip"
}

local_ends_work_with_a_rewritten_source() {
	addresses
	works lb "$1" "$local_vip" "${backend[1]}" snat "$back"
	act clear lb
	act baseline lb
	works client "$1" "$vip" "$here" snat "$back"
}

a_loopback_service_works() {
	local loopback=127.0.0.1

	((family == 4)) || loopback='[::1]'
	works lb "$1" "$loopback" "$loopback"
}

# With a socket on the VIP's own port, early demultiplexing could hand it the packet.
a_server_on_the_vips_port_is_passed_over() {
	addresses
	act put lb web "$1" "$local_vip:8081" fastpath "$fastpath" backend "$here:8080"
	act open one client "$1" "$local_vip:8081"
	act echo one
	answers "$here:8080" reached one
}

a_local_client_is_refused_at_once() {
	addresses
	act put lb web "$1" "${!2}:80" fastpath "$fastpath"
	fails_with ECONNREFUSED open one lb "$1" "${!2}:80"
	counted drop_no_backend=some
}

a_closed_port_refuses_with_either_end_local() {
	addresses
	act put lb web "$1" "$vip:80" fastpath "$fastpath" backend "$here:9"
	fails_with ECONNREFUSED open one client "$1" "$vip:80"
	fails_with ECONNREFUSED open one lb "$1" "$vip:80"
	act put lb web "$1" "$vip:80" fastpath "$fastpath" backend "${backend[1]}:9"
	fails_with ECONNREFUSED open one lb "$1" "$vip:80"
	counted refusals=0
}

a_direct_backend_on_this_host_counts_each_packet_once() {
	addresses
	act put lb web udp "$local_vip:8080" fastpath "$fastpath" mode 1 backend "$here"
	act open one client udp "$local_vip:8080"
	act echo one
	act echo one
	answers 3 stats lb web packets
	counted fastpath=0
}

socket_rig
plan lb 'address add 10.5.0.1/32 dev lo' 'address add fd00:5::1/128 dev lo' \
	'address add 10.5.0.2/32 dev lo' 'address add fd00:5::2/128 dev lo'
# A local client needs a route to a VIP that is on no device.
plan_route lb default 1 2
build lb
act serve lb 8080 8081
for where in vip local_vip; do
	for_tcp_and_udp each_way a_local_client_reaches_a_remote_backend $where
	for_tcp_and_udp each_way a_remote_client_reaches_a_local_backend $where
	for_tcp_and_udp each_way a_local_client_reaches_a_local_backend $where
	for_tcp_and_udp each_family a_local_client_is_refused_at_once $where
done
for_tcp_and_udp each_family_fast the_backend_can_have_the_vips_own_address client
for_tcp_and_udp each_family_fast the_backend_can_have_the_vips_own_address lb
for_tcp_and_udp each_family_fast local_ends_work_with_a_rewritten_source
for_tcp_and_udp each_family a_loopback_service_works
for_tcp_and_udp each_family_fast a_server_on_the_vips_port_is_passed_over
for_tcp_and_udp each_family a_closed_port_refuses_with_either_end_local
each_family_fast a_direct_backend_on_this_host_counts_each_packet_once
run_cases
