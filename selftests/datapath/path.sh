#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real clients and servers learn what they need about a path with routers on it.
#
#	client ------ near ------ lb ------ far ------ server
#	        net 1       net 3     net 4      net 2

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

routed_rig() {
	add_namespaces lb near far client server
	forwarding lb near far
	plan_veth lb front near up0
	plan_veth lb back far up0
	plan_veth near down0 client eth0
	plan_veth far down0 server eth0
	plan_addresses lb front 3 1
	plan_addresses lb back 4 1
	plan_addresses near up0 3 2
	plan_addresses near down0 1 1
	plan_addresses far up0 4 2
	plan_addresses far down0 2 1
	plan_addresses client eth0 1 2
	plan_addresses server eth0 2 11
	plan_route lb 1 3 2
	plan_route lb 2 4 2
	plan_route near default 3 1
	plan_route far default 4 1
	plan_route client default 1 1
	plan_route server default 2 1
	build lb near far client server
	act serve server 8080
	reaches client 2 11
}

# narrow NS NETWORK ROUTE: that router's hop to the client or the backend takes
# 1280 bytes. The ends' own links stay wide, so their MSS does not give it away.
narrow() {
	local target=$client

	(($2 == 1)) || target=${backend[1]}
	defer batch "$1" "route del $target"
	batch "$1" "route add $target $3 mtu lock 1280"
}

forget_path_mtu() {
	local ns

	for ns in client server; do
		if ((family == 4)); then
			act sysctl $ns ipv4/route/flush=1
		else
			run ip -n $ns -6 route flush cache
		fi
	done
}

# The argument is the router whose hops are narrow.
path_mtu_is_discovered() {
	local gateway

	case $1 in
	near) narrow near 1 'dev down0' ;;
	far) narrow far 2 'dev down0' ;;
	lb)
		host gateway 3 2
		narrow lb 1 "via $gateway"
		host gateway 4 2
		narrow lb 2 "via $gateway"
		;;
	esac
	pool=1 service tcp
	pool=1 name=datagrams service udp

	for protocol in tcp udp; do
		forget_path_mtu
		act open one client $protocol "$vip:80"
		act echo one
		if [[ $protocol == tcp ]]; then
			act echo one size 50000
		else
			act echo one size 1400 retry
		fi
		[[ $1 == near ]] || answers 1280 path_mtu one
		act abort one
	done
	fast_path_was_used icmp=some
}

traceroute_ends_at_the_vip() {
	local hops=() hop balancer far_router

	pool=1 port=9 service udp
	inside client traceroute -n -U -p 80 -q 1 -N 1 -m 6 -w "$PATIENCE,0,0" "${vip//[][]/}"
	while read -r _ hop _; do
		hops+=("$hop")
	done <<<"${REPLY#*$'\n'}"
	host balancer 3 1
	host far_router 4 2
	expect "the hops" "${hops[*]}" "${front//[][]/} ${balancer//[][]/} ${far_router//[][]/} ${vip//[][]/}"
}

a_closed_backend_port_refuses_the_client() {
	pool=1 port=9 service "$1"
	fails_with ECONNREFUSED open one client "$1" "$vip:80"
	counted refusals=0
}

routed_rig
for router in near lb far; do
	each_way path_mtu_is_discovered $router
done
each_way traceroute_ends_at_the_vip
for_tcp_and_udp each_way a_closed_backend_port_refuses_the_client
run_cases
