# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the tests use these variables
# Addresses, namespaces and the usual service. Every rig has both families, and
# its balancer is the namespace 'lb'.
#
# Host H of network N is 10.N.0.H/16 and [fd00:N::H]/64. Variables hold IPv6
# addresses in brackets, so "$vip:80" suits either family.
#
#	network 1, the front	$front (the balancer) and $client
#	network 2, the back	$back (the balancer) and ${backend[1]} to ${backend[8]}
#	network 9		$stranger: no such host, but routed to the client
#	$vip, $vip2		routed to the balancer, and on no device
#	$vip_prefix		around those two, with 4 host bits

BALANCER_MAC=02:00:00:00:00:01
PEER_MAC=02:00:00:00:00:02

namespaces=()
fastpath=0 front='' back='' client='' stranger=''

# host VARIABLE NETWORK HOST
host() {
	if ((family == 4)); then
		printf -v "$1" '10.%d.0.%d' "$2" "$3"
	else
		printf -v "$1" '[fd00:%d::%d]' "$2" "$3"
	fi
}

use_family() {
	local i

	family=$1
	host front 1 1
	host client 1 2
	host back 2 1
	host stranger 9 1
	backend=()
	for i in {1..8}; do
		host "backend[$i]" 2 $((10 + i))
	done
	if ((family == 4)); then
		vip=192.0.2.1 vip2=192.0.2.2 vip_prefix=192.0.2.0/28 ip_header=20
	else
		vip='[2001:db8::1]' vip2='[2001:db8::2]' vip_prefix='[2001:db8::]/124' ip_header=40
	fi
}

# batch NS LINE...: ip commands, in one process. Brackets are dropped.
batch() {
	local IFS=$'\n' lines

	lines=${*:2}
	IFS=' '
	run ip -n "$1" -batch - <<<"${lines//[][]/}"
}

# inside NS COMMAND...: a program that must succeed.
inside() {
	run nsenter --net="/run/netns/$1" "${@:2}"
}

# A rig is built in three steps: add_namespaces; then plan and its kin, which
# collect ip commands for each namespace; then build.
declare -A planned=()

# add_namespaces NS...: with no duplicate address detection and no ICMP rate limit.
add_namespaces() {
	local ns

	run ip -batch - <<<"${*/#/$'\n'netns add }"
	for ns; do
		[[ " ${namespaces[*]} " == *" $ns "* ]] || namespaces+=("$ns")
		act sysctl "$ns" ipv6/conf/default/{accept_dad,router_solicitations}=0 \
			ipv4/icmp_ratemask=0 ipv6/icmp/ratelimit=0
		plan "$ns" "link set lo up"
	done
}

remove_namespaces() {
	((${#namespaces[@]} == 0)) || ip -force -batch - <<<"${namespaces[*]/#/$'\n'netns del }"
}

# forwarding NS...
forwarding() {
	local ns

	for ns; do
		act sysctl "$ns" ipv4/ip_forward=1 ipv6/conf/all/forwarding=1
	done
}

# plan NS LINE...
plan() {
	local IFS=$'\n'

	planned[$1]+="${*:2}"$'\n'
}

# plan_veth NS DEVICE PEER_NS PEER_DEVICE: NS must be built before PEER_NS.
plan_veth() {
	plan "$1" "link add $2 address $BALANCER_MAC up type veth peer name $4 netns $3"
	plan "$3" "link set $4 up"
}

# plan_addresses NS DEVICE NETWORK HOST...
plan_addresses() {
	local host

	for host in "${@:4}"; do
		plan "$1" "address replace 10.$3.0.$host/16 dev $2" \
			"address replace fd00:$3::$host/64 dev $2 nodad"
	done
}

# plan_route NS default|NETWORK GATEWAY_NETWORK GATEWAY_HOST [OPTIONS]
plan_route() {
	local ipv4=10.$2.0.0/16 ipv6=fd00:$2::/64

	[[ $2 != default ]] || ipv4=0.0.0.0/0 ipv6=::/0
	plan "$1" "route replace $ipv4 via 10.$3.0.$4 ${5:-}" \
		"route replace $ipv6 via fd00:$3::$4 ${5:-}"
}

# plan_neighbours NS DEVICE NETWORK HOST...: permanent, at $PEER_MAC.
plan_neighbours() {
	local host address

	for host in "${@:4}"; do
		for address in "10.$3.0.$host" "fd00:$3::$host"; do
			plan "$1" "neighbour replace $address lladdr $PEER_MAC dev $2"
		done
	done
}

# build NS...: carry out their plans, in this order.
build() {
	local ns

	for ns; do
		batch "$ns" "${planned[$ns]}"
		planned[$ns]=
	done
}

# reaches NS NETWORK HOST...: wait until plain routing gets to a server on port 8080.
reaches() {
	local host address

	for host in "${@:3}"; do
		for address in "10.$2.0.$host" "[fd00:$2::$host]"; do
			comes_to '' open scout "$1" udp "$address:8080" retry
		done
	done
	act abort scout
}

#	client ---------- lb ---------- server
#	  eth0       front  back        eth0
#
# The server has every backend's address, and echoes on ports 8080 to 8082.
socket_rig() {
	add_namespaces lb client server
	forwarding lb
	plan_veth lb front client eth0
	plan_veth lb back server eth0
	plan_addresses lb front 1 1
	plan_addresses lb back 2 1
	plan_route lb 9 1 2
	plan_addresses client eth0 1 2
	plan_route client default 1 1
	plan_addresses server eth0 2 {11..18}
	plan_route server default 2 1
	build lb client server
	act serve server 8080 8081 8082
	reaches client 2 11
}

#	(actor) ---------- lb ---------- (actor)
#	              front  back
#
# Two taps. The default route is out of the back, through host 11.
wire_rig() {
	add_namespaces lb
	forwarding lb
	plan_front_wire
	plan_back_wire
	build lb
}

# plan_tap DEVICE
plan_tap() {
	act tap "$1" lb
	plan lb "link set $1 address $BALANCER_MAC up"
}

plan_front_wire() {
	plan_tap front
	plan_addresses lb front 1 1
	plan_neighbours lb front 1 2
	plan_route lb 9 1 2
}

plan_back_wire() {
	plan_tap back
	plan_addresses lb back 2 1
	plan_neighbours lb back 2 {11..18}
	plan_route lb default 2 11
}

# service tcp|udp [OPTION N]...: the usual service, 'web', from $vip:80 to port
# 8080 of the first $pool backends (3), with the case's fast path. The options
# are the actor's. Set $name, $address, $port or $vnodes to change those.
service() {
	local i backends=()

	for ((i = 1; i <= ${pool:-3}; i++)); do
		backends+=(backend "${backend[i]}:${port:-8080}")
	done
	act put lb "${name:-web}" "$1" "${address:-$vip:80}" vnodes "${vnodes:-64}" fastpath "$fastpath" \
		"${@:2}" "${backends[@]}"
}

# mark_down BACKEND: of the usual service.
mark_down() {
	ctl service set web check tcp
	act mark_down lb web "$1"
}

# fast_path_was_used: if the case has it on, and otherwise not. Nothing was dropped.
# The arguments are more for 'counted'.
# shellcheck disable=SC2120
fast_path_was_used() {
	if ((fastpath)); then
		counted fastpath=some "$@"
	else
		counted fastpath=0 "$@"
	fi
}

# firewall NS: load the nftables rules on standard input, until the case ends.
firewall() {
	defer inside "$1" nft flush ruleset
	inside "$1" nft -f -
}

# set_failslab KEY=VALUE...: on the debug kernel.
set_failslab() {
	local setting

	for setting; do
		echo "${setting#*=}" >"/sys/kernel/debug/failslab/${setting%%=*}"
	done
}
