#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A service inside a VRF. The main table leads out of the side, where nothing may go.
#
#	(actor) ---------- lb ---------- (actor)	front and back are in the VRF 'red'
#	            front  |  back
#	                   | side
#	                (actor)

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/policy.sh
source "$HERE/lib/policy.sh"

router=''

vrf_rig() {
	local each

	add_namespaces lb
	forwarding lb
	plan lb 'link add red up type vrf table 10'
	for each in front back; do
		plan_tap $each
		plan lb "link set $each master red"
	done
	plan_addresses lb front 1 1
	plan_addresses lb back 2 1
	plan_neighbours lb front 1 2
	plan_neighbours lb back 2 {11..18}
	plan_route lb 9 1 2 'vrf red'
	plan_route lb default 2 11 'vrf red'
	plan_side_wire
	plan_route lb default 3 2
	build lb
}

the_main_table_was_not_used() {
	answers nothing capture side now
}

flows_stay_in_the_vrf() {
	carry_by "$@"
	for protocol in tcp udp; do
		mode_service $protocol
		opened $protocol "$stranger:40000"
		passes
		reply
		silence
		fast_path_was_used
	done
	the_main_table_was_not_used
}

masquerade_takes_the_vrfs_address() {
	carry_by snat
	pool=1 service "$1"
	ctl service set web snat masquerade
	opened "$1"
	the_main_table_was_not_used
}

# Only a client on the backends' own link needs another source.
hairpin_asks_the_vrfs_table() {
	carry_by nat
	pool=1 service udp
	ctl service set web snat hairpin
	opened udp
	flow udp "${backend[8]}:40000"
	act send back udp "$from" "$via" len 10
	sees back "udp $back:* ${backend[1]}:8080 len 10 ttl 63"
	the_main_table_was_not_used
}

# The second flow would have the first one's reply tuple.
a_clash_gets_another_source_port() {
	carry_by nat
	mode_service udp
	name=other address=$vip2:80 mode_service udp
	opened udp
	flow udp "$from" "$vip2:80"
	source="$client:!(40000)"
	converses
	settles passes
	settles reply
	the_main_table_was_not_used
}

a_refusal_stays_in_the_vrf() {
	pool=0 service "$1"
	flow "$1" "$stranger:40000"
	flags=S send_request 0
	the_main_table_was_not_used
	sees_refusal
	counted refusals=1 drop_no_backend=1
}

this_hosts_errors_stay_in_the_vrf() {
	carry_by "$1"
	mode_service tcp
	opened tcp
	send_request 10 'ttl 1'
	the_main_table_was_not_used
	sees front "icmp ttl * $client quoting tcp $from $via"
	send_request 1600
	the_main_table_was_not_used
	sees front "icmp too-big * $client mtu $((1500 - overhead)) quoting tcp $from $via"
	silence
}

others_errors_cross_the_vrf() {
	local error="icmp too-big $stranger $vip mtu 1280 quoting udp $vip:80 $client:40000"

	carry_by "$1"
	mode_service udp
	opened udp
	act send front "$error"
	if is_direct; then
		comes_out "$error"
	else
		sees back "icmp too-big * ${to%:*} mtu 1280 quoting udp $to $source"
		act send back icmp port "${to%:*}" "${source%:*}" quoting udp "$source" "$to"
		sees front "icmp port $vip $client quoting udp $from $via"
	fi
	silence
	the_main_table_was_not_used
}

a_tunnels_path_mtu_is_learned() {
	carry_by "$@"
	family=$carrier host router 2 18
	family=$carrier host 'backend[1]' 4 11
	route "${backend[1]}" via "$router" vrf red
	mode_service tcp
	opened tcp
	learns_the_path_mtu "$router"
	the_main_table_was_not_used
}

rp_filter_asks_the_vrfs_table() {
	carry_by "$1"
	mode_service udp
	setting ipv4/conf/all/rp_filter=1
	opened udp "$stranger:40000"
	from=${backend[8]}:40000 is_stopped
	the_main_table_was_not_used
}

# To the stack, the input device is the enslaved one in IPv4, and the VRF in IPv6.
a_rule_for_the_input_device_is_obeyed() {
	local input=front

	((family == 4)) || input=red
	carry_by "$1"
	mode_service udp
	opened udp
	rule pref 500 iif $input blackhole
	is_stopped
	the_main_table_was_not_used
}

a_local_backend_is_reached() {
	protocol=$1 device=red
	act put lb web "$1" "$vip:80" fastpath "$fastpath" backend "$back:8080"
	local_server "$back:8080" front "$vip:80" "$client:40000"
	the_main_table_was_not_used
	counted placed=1
}

a_local_client_is_served() {
	local seen_as=$front:40000

	carry_by "$2"
	[[ $mode == nat ]] || seen_as="$back:*"
	protocol=$1 device=red
	mode_service "$1"
	local_client "$front:40000" "$vip:80" back "$seen_as" "${backend[1]}:8080"
	the_main_table_was_not_used
	counted placed=1
}

a_local_client_is_sent_on_directly() {
	carry_by "$1"
	mode_service udp
	defer act socket close
	act socket open lb udp "$front:40000" red
	act socket connect "$vip:80"
	act socket write 10
	the_main_table_was_not_used
	comes_out "udp $front:40000 $vip:80 len 10 ttl 64"
	silence
	counted placed=1
}

# A VRF shows each packet to the hooks twice.
packets_are_counted_once() {
	carry_by "$1"
	mode_service udp
	flow udp
	converses
	answers 4 stats lb udp packets
	is_direct || answers 4 stats lb udp reply-packets
}

run modprobe vrf
vrf_rig
each_way flows_stay_in_the_vrf nat
each_way flows_stay_in_the_vrf snat
each_carrier each_way flows_stay_in_the_vrf
for_tcp_and_udp each_family_fast masquerade_takes_the_vrfs_address
each_family hairpin_asks_the_vrfs_table
each_way a_clash_gets_another_source_port
for_tcp_and_udp each_family a_refusal_stays_in_the_vrf
in_each_mode each_way this_hosts_errors_stay_in_the_vrf
in_each_mode each_family others_errors_cross_the_vrf
each_tunnel each_family_fast a_tunnels_path_mtu_is_learned
in_each_mode each_ipv4_path rp_filter_asks_the_vrfs_table
for mode in nat dr ipip; do
	each_family_fast a_rule_for_the_input_device_is_obeyed $mode
done
for_tcp_and_udp each_family_fast a_local_backend_is_reached
for_tcp_and_udp each_family_fast a_local_client_is_served nat
for_tcp_and_udp each_family_fast a_local_client_is_served snat
in_direct_modes each_family a_local_client_is_sent_on_directly
in_each_mode each_family_fast packets_are_counted_once
run_cases
