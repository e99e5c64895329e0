#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Routing rules steer and stop balanced traffic. Table 100 leads out of the side.
#
#	(actor) ---------- lb ---------- (actor)
#	            front  |  back
#	                   | side
#	                (actor)

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/policy.sh
source "$HERE/lib/policy.sh"

MARK=0x10
side='' router=''

replies_by() {
	send_reply 10
	sees "$1" "$protocol $via $from $words ttl 63"
}

all_quiet() {
	silence
	answers nothing capture side now
}

a_rule_for_the_vip_steers_replies() {
	carry_by "$2"
	mode_service "$1"
	opened "$1"
	under_rule "from $vip lookup 100" steered_replies
	replies_by front
	settles replies_by front
	all_quiet
	counted
}

steered_replies() {
	replies_by side
	settles replies_by side
	act send back icmp port "${to%:*}" "${source%:*}" quoting "$protocol $source $to" \
		"$([[ $protocol == udp ]] || echo A 1 1)"
	sees side "icmp port $vip $client quoting $protocol $from $via"
	passes
}

a_rule_for_the_vip_steers_a_local_backends_replies() {
	rule from "$vip" lookup 100
	protocol=$1
	act put lb web "$1" "$vip:80" backend "$back:8080"
	local_server "$back:8080" side "$vip:80" "$client:40000"
	silence
}

a_rule_for_the_vip_can_stop_replies() {
	carry_by nat
	mode_service udp
	opened udp
	rule from "$vip" blackhole
	send_reply 10
	all_quiet
	counted drop_no_route=1
}

steered_to_the_side() {
	replies_by side
	settles replies_by side
}

# To route the reply again as this host's own would lose what these select on.
other_rules_keep_their_say_over_replies() {
	local selector

	carry_by "$1"
	mode_service udp mark $MARK
	opened udp
	rule from "$vip2" blackhole
	for selector in 'iif back' "fwmark $MARK" "from ${backend[1]}"; do
		under_rule "$selector to $client lookup 100" steered_to_the_side
	done
	replies_by front
	all_quiet
}

stopped_by_the_rule() {
	act baseline lb
	is_stopped
	from=$client:40001 is_stopped
	act send front icmp port "$client" "$vip" quoting udp "$via" "$from"
	all_quiet
	counted drop_no_route=3
}

a_rule_stops_a_direct_mode() {
	local each

	carry_by "$1"
	mode_service udp mark $MARK
	opened udp
	for each in "from $client prohibit" 'iif front blackhole' "fwmark $MARK unreachable"; do
		under_rule "$each" stopped_by_the_rule
		settles passes
	done
}

# The two share a backend, and must not share its verdict.
a_rule_stops_only_its_own_client() {
	carry_by "$1"
	mode_service udp
	rule from "$stranger" prohibit
	opened udp
	for _ in 1 2; do
		from=$stranger:40000 is_stopped
		passes
	done
	counted drop_no_route=2
}

leaves_by_the_side() {
	local out=side back=$side

	passes
	settles passes
}

dr_is_steered_as_forwarding_is() {
	local selector

	carry_by dr
	mode_service udp mark $MARK
	opened udp
	for selector in 'iif front' "fwmark $MARK" "from $client"; do
		under_rule "$selector lookup 100" leaves_by_the_side
		settles passes
	done
	rule from "$client" lookup 100
	for _ in 1 2; do
		leaves_by_the_side
		from=$stranger:40000 passes
	done
	all_quiet
}

a_tunnel_is_routed_as_this_hosts_own() {
	carry_by "$@"
	family=$carrier host side 3 1
	mode_service udp
	opened udp
	rule from "$client" iif front lookup 100
	family=$carrier rule fwmark $MARK lookup 100
	passes
	settles passes
	mode_service udp mark $MARK
	leaves_by_the_side
	all_quiet
}

the_firewalls_mark_steers_a_direct_mode() {
	carry_by "$1"
	host side 3 1
	firewall lb <<-EOT
		table inet test {
			chain early { type filter hook prerouting priority raw; udp sport 40001 mark set $MARK; }
		}
	EOT
	rule fwmark $MARK lookup 100
	mode_service udp
	flow udp
	for _ in 1 2; do
		passes
		from=$client:40001 leaves_by_the_side
	done
	all_quiet
}

a_tunnels_path_mtu_is_learned_under_a_mark() {
	local out=side

	carry_by "$@"
	family=$carrier host back 3 1
	family=$carrier host router 3 2
	family=$carrier host 'backend[1]' 4 11
	route "${backend[1]}" via "$router" table 101
	family=$carrier rule fwmark $MARK lookup 101
	mode_service tcp mark $MARK
	opened tcp
	learns_the_path_mtu "$router"
}

wire_rig
plan_side_wire
plan_route lb default 3 2 'table 100'
# There, the backends are on the side's link.
plan lb 'route add 10.2.0.0/16 dev side table 100' 'route add fd00:2::/64 dev side table 100'
plan_neighbours lb side 2 11
build lb
for mode in nat snat; do
	for_tcp_and_udp each_way a_rule_for_the_vip_steers_replies $mode
	each_family_fast other_rules_keep_their_say_over_replies $mode
done
for_tcp_and_udp each_family a_rule_for_the_vip_steers_a_local_backends_replies
each_way a_rule_for_the_vip_can_stop_replies
in_direct_modes each_family_fast a_rule_stops_a_direct_mode
in_direct_modes each_way a_rule_stops_only_its_own_client
each_way dr_is_steered_as_forwarding_is
each_tunnel each_family_fast a_tunnel_is_routed_as_this_hosts_own
in_direct_modes each_family the_firewalls_mark_steers_a_direct_mode
each_tunnel each_family_fast a_tunnels_path_mtu_is_learned_under_a_mark
run_cases
