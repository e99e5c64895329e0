#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real traffic under each offload, and over VLANs and bridges.
#
#	client ---------- lb ---------- server
#	  eth0       front  back        eth0       networks 1 and 2
#	  eth0.7   front.7  back.8      eth0.8     networks 7 and 8
#	  port     left -br0- right     port       network 3, on one bridge

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

target='' origin='' on_link=''

# carries BACKEND [OPTION]...: streams, datagrams, UDP aggregates and fragments,
# from a client with those options.
carries() {
	act put lb web tcp "$vip:80" fastpath "$fastpath" backend "$1:8080"
	act put lb datagrams udp "$vip:80" fastpath "$fastpath" backend "$1:8080"
	act open stream client tcp "$vip:80" "${@:2}"
	act echo stream size 70000
	answers "$1:8080" reached stream
	act open datagrams client udp "$vip:80" "${@:2}"
	act echo datagrams size 101
	# Linux 6.1 sends no UDP aggregate by a device that cannot sum it.
	try echo datagrams size 1001 burst 8 || expect "a burst" "${tx_checksums:-on} $REPLY" 'off EIO*'
	act echo datagrams size 5001
	act close stream
	eventually total_is web flows 0
}

# TCP would hide a wrong checksum by sending again.
no_checksum_errors() {
	local ns

	for ns in "$@"; do
		# shellcheck disable=SC2016 # awk's
		inside "$ns" awk '
			FILENAME ~ /6/ { if ($1 ~ /CsumErrors/) errors += $2; next }
			FNR % 2 { split($0, name); next }
			{ for (i = 2; i <= NF; i++) if (name[i] ~ /CsumErrors/) errors += $i }
			END { print errors }' /proc/net/snmp /proc/net/snmp6
		expect "checksum errors in $ns" "$REPLY" 0
	done
}

# offloads ENDS BALANCER: ethtool's words for the two ends' devices, and for the
# balancer's. A veth believes any checksum unless its 'rx' is off.
offloads() {
	local ends balancer

	read -ra ends <<<"$1"
	read -ra balancer <<<"$2"
	inside client ethtool -K eth0 "${ends[@]}"
	inside server ethtool -K eth0 "${ends[@]}"
	inside lb ethtool -K front "${balancer[@]}"
	inside lb ethtool -K back "${balancer[@]}"
}

# ethtool is slow to start, so one case covers both families and both paths.
traffic_is_whole_with_offloads() {
	local gro='gro on rx-udp-gro-forwarding on'

	[[ $1 == @(on|at-the-ends) ]] || tx_checksums=off
	case $1 in
	on) ;;
	at-the-ends) offloads 'rx off' 'tx off sg off' ;;
	off) offloads 'rx off tx off sg off' 'rx off tx off sg off' ;;
	gro) offloads 'rx off tx off sg on' "rx off tx off sg on $gro rx-gro-list off" ;;
	gro-lists) offloads 'rx off tx off sg on' "rx off tx off sg on $gro rx-gro-list on" ;;
	esac
	for fastpath in 0 1; do
		for family in 4 6; do
			use_family $family
			act baseline lb
			carries "${backend[1]}"
			fast_path_was_used placed=2
			act clear lb
			# Local delivery checks what GRO has added up.
			carries "$back"
			act clear lb
		done
	done
	no_checksum_errors client server lb
}

vlans_carry_traffic() {
	host origin 7 2
	host target 8 11
	carries "$target" from "$origin"
	fast_path_was_used placed=2
}

# bridge_netfilter plain|br_netfilter
bridge_netfilter() {
	local on=0

	[[ $1 == plain ]] || on=1
	act sysctl lb bridge/bridge-nf-call-ip{,6}tables=$on
}

a_bridge_carries_traffic_in() {
	bridge_netfilter "$1"
	host origin 3 2
	host on_link 3 1
	vip=$on_link carries "${backend[1]}" from "$origin"
	fast_path_was_used placed=2
}

# As keepalived's use_vmac has it. To the bridge, these frames are for another host.
a_macvlan_on_a_bridge_carries_traffic_in() {
	bridge_netfilter "$1"
	host origin 3 2
	host on_link 3 5
	vip=$on_link carries "${backend[1]}" from "$origin"
	counted placed=2
}

a_bridge_carries_traffic_out() {
	bridge_netfilter "$1"
	host target 3 11
	carries "$target"
	fast_path_was_used placed=2
}

one_bridge_carries_both_sides_with_snat() {
	bridge_netfilter "$1"
	host origin 3 2
	host target 3 11
	host on_link 3 1
	for protocol in tcp udp; do
		act put lb $protocol $protocol "$on_link:80" fastpath "$fastpath" snat "$on_link" \
			backend "$target:8080"
		act open one client $protocol "$on_link:80" from "$origin"
		act echo one size 20000
		act echo one
		answers "$on_link:*" seen_as one
	done
	counted placed=2 'drop_redirect=*'
}

# The backend answers the client across the bridge, where only br_netfilter shows
# the replies to this host. The service's address is the bridge's own, or a routed one.
one_bridge_carries_both_sides_with_br_netfilter() {
	bridge_netfilter br_netfilter
	host origin 3 2
	host target 3 11
	[[ $1 == routed ]] || host vip 3 1
	carries "$target" from "$origin"
	answers "$origin:*" seen_as datagrams

	act open past client tcp "$target:8080" from "$origin"
	act echo past size 5000
	act open past client udp "$target:8080" from "$origin"
	act echo past size 5000

	act put lb datagrams udp "$vip:80" fastpath "$fastpath" backend "$target:9"
	fails_with ECONNREFUSED open one client udp "$vip:80" from "$origin"
	counted placed=3 icmp=1 'drop_redirect=*'
}

# The service has the address of a host on the bridge, which clients reach directly.
bridged_frames_are_not_rewritten() {
	bridge_netfilter "$1"
	host target 3 11
	for protocol in tcp udp; do
		act put lb $protocol $protocol "$target:8080" fastpath "$fastpath" \
			backend "${backend[1]}:8081"
		act open one client $protocol "$target:8080"
		act echo one size 5000
		answers "$target:8080" reached one
	done
	answers '' counters lb
}

# plan_end NS DEVICE NETWORK HOST: what is sent from this address leaves by this device.
plan_end() {
	plan_addresses "$@"
	plan "$1" "route add 10.$3.0.0/16 dev $2 table $3" "route add default via 10.$3.0.1 table $3" \
		"route add fd00:$3::/64 dev $2 table $3" "route add default via fd00:$3::1 table $3" \
		"rule add from 10.$3.0.$4 table $3"
	run ip -n "$1" -6 rule add from "fd00:$3::$4" table "$3"
}

add_vlans_and_a_bridge() {
	plan lb 'link add front.7 link front up type vlan id 7' \
		'link add back.8 link back up type vlan id 8' \
		'link add br0 up type bridge mcast_snooping 0'
	plan_veth lb left client port
	plan_veth lb right server port
	plan lb 'link set left master br0' 'link set right master br0'
	plan client 'link add eth0.7 link eth0 up type vlan id 7'
	plan server 'link add eth0.8 link eth0 up type vlan id 8'
	plan_addresses lb front.7 7 1
	plan_addresses lb back.8 8 1
	plan_addresses lb br0 3 1
	act sysctl lb ipv4/conf/all/arp_ignore=1
	plan lb 'link add vmac link br0 up type macvlan' 'address add 10.3.0.5/32 dev vmac' \
		'address add fd00:3::5/128 dev vmac nodad'
	plan_end client eth0.7 7 2
	plan_end client port 3 2
	plan_end server eth0 2 11
	plan_end server eth0.8 8 11
	plan_end server port 3 11
	build lb client server
	reaches client 8 11
	reaches client 3 1 5 11
	reaches server 3 1
}

run modprobe -a 8021q bridge br_netfilter macvlan
socket_rig
act serve lb 8080
add_vlans_and_a_bridge
each_way vlans_carry_traffic
for netfilter in plain br_netfilter; do
	each_way a_bridge_carries_traffic_in $netfilter
	each_family a_macvlan_on_a_bridge_carries_traffic_in $netfilter
	each_way a_bridge_carries_traffic_out $netfilter
	each_family_fast one_bridge_carries_both_sides_with_snat $netfilter
	each_family_fast bridged_frames_are_not_rewritten $netfilter
done
each_way one_bridge_carries_both_sides_with_br_netfilter own
each_family_fast one_bridge_carries_both_sides_with_br_netfilter routed
# Last, since the settings stay.
for setting in on at-the-ends off gro gro-lists; do
	once traffic_is_whole_with_offloads $setting
done
run_cases
