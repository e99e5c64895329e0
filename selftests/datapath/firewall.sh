#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's firewall rules, and what the manual says a firewall sees.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

MARK=0x10

# extra_chain TYPE HOOK PRIORITY RULES: beside the manual's, until the case ends.
extra_chain() {
	defer inside lb nft delete table inet extra
	inside lb nft -f - <<<"table inet extra { chain c { type $1 hook $2 priority $3; $4; }; }"
}

# A port that no earlier case has left with conntrack.
fresh_port() {
	REPLY=$(($(<"$SCRATCH/port") + 20))
	echo "$REPLY" >"$SCRATCH/port"
}

# talk tcp|udp [ADDR:PORT]: open the set 'few' and use it.
talk() {
	fresh_port
	first_port=$REPLY
	act open few client "$1" "${2:-$vip:80}" count 4 from "$client:$first_port"
	act echo few
	act echo few
	act echo few size 5000
}

tracked_as() {
	inside lb conntrack -L -f "ipv$family" -p tcp --orig-port-src "$first_port"
	matches "$REPLY" "$1"
}

marked_traffic_passes_and_closes_cleanly() {
	local target

	service udp mark $MARK
	talk udp
	act clear lb
	service tcp mark $MARK
	talk tcp
	act echo few size 50000
	act reached few
	target=${REPLY%%:8080*}
	act close few
	eventually total_is web flows 0
	fast_path_was_used placed=8
	eventually is_healthy lb
	# One ordinary connection, from the client to the backend.
	eventually tracked_as "* TIME_WAIT src=${client//[][]/} dst=${target//[][]/} *dport=8080 *"
	inside lb nft list chain inet balancer forward
	expect "the chain" "$REPLY" '*invalid counter packets 0 *'
}

unmarked_traffic_is_dropped() {
	service tcp
	fails_with ETIMEDOUT open one client tcp "$vip:80" timeout 200
	answers 'unanswered=1 *' states lb
}

errors_and_refusals_get_through() {
	port=9 service udp mark $MARK
	fails_with ECONNREFUSED open one client udp "$vip:80"
	act clear lb
	for protocol in tcp udp; do
		name=$protocol pool=0 service $protocol mark $MARK
		fails_with ECONNREFUSED open one client $protocol "$vip:80"
	done
}

a_deleted_backends_client_is_reset() {
	pool=1 service tcp mark $MARK
	talk tcp
	pool=0 service tcp mark $MARK
	fails_with ECONNRESET echo few
}

backends_still_call_out_through_masquerade() {
	service tcp mark $MARK
	talk tcp
	act open out server tcp "$client:8080"
	act echo out size 5000
	answers "$front:*" seen_as out
}

a_rewritten_source_passes() {
	service "$1" mark $MARK snat "$back"
	talk "$1"
	each_answer "$back:*" seen_as few
	act close few
	[[ $1 == udp ]] || eventually total_is web flows 0
}

nftables_can_masquerade_balanced_flows() {
	extra_chain nat postrouting srcnat 'oifname "back" masquerade'
	for protocol in tcp udp; do
		name=$protocol service $protocol mark $MARK
		talk $protocol
		each_answer "$back:*" seen_as few
		act close few
	done
	eventually total_is tcp flows 0
	counted placed=8 fastpath=0
}

the_raw_table_sees_the_vip() {
	local element=("inet balancer blocked$family { ${client//[][]/} }")

	service udp mark $MARK
	defer inside lb nft delete element "${element[@]}"
	inside lb nft add element "${element[@]}"
	fails_with ETIMEDOUT open one client udp "$vip:80" timeout 200
	counted placed=0
}

both_directions_have_the_mark_and_no_dnat_status() {
	extra_chain filter forward -10 "meta l4proto tcp meta mark != $MARK drop; ct status dnat drop"
	service tcp
	ctl service set web mark $MARK
	talk tcp
}

the_mark_steers_policy_routing() {
	defer run ip -n lb "-$family" rule del fwmark 0x20 prohibit
	run ip -n lb "-$family" rule add fwmark 0x20 prohibit
	service udp mark 0x20
	fails_with '@(EHOSTUNREACH|EACCES|ETIMEDOUT)' open one client udp "$vip:80" timeout 200
	eventually counter_reaches drop_no_route 1
	service udp mark $MARK
	act open one client udp "$vip:80"
}

a_flowtable_leaves_the_mark_out() {
	defer inside lb nft delete table inet shortcut
	inside lb nft -f "$HERE/examples/flowtable.nft"
	service tcp mark $MARK
	talk tcp
	act open out server tcp "$client:8080"
	act echo out
	inside lb conntrack -L -f "ipv$family" -p tcp --status OFFLOAD
	expect "offloaded flows" "$REPLY" "*: 1 flow entries*"
	expect "offloaded flows" "$REPLY" "*dst=${client//[][]/} sport=*OFFLOAD*"
}

echo 10000 >"$SCRATCH/port"
socket_rig
act serve client 8080
inside lb nft -f "$HERE/examples/firewall.nft"
each_way marked_traffic_passes_and_closes_cleanly
each_family unmarked_traffic_is_dropped
each_way errors_and_refusals_get_through
each_way a_deleted_backends_client_is_reset
each_family_fast backends_still_call_out_through_masquerade
for_tcp_and_udp each_way a_rewritten_source_passes
each_family_fast nftables_can_masquerade_balanced_flows
each_family the_raw_table_sees_the_vip
once both_directions_have_the_mark_and_no_dnat_status
each_family the_mark_steers_policy_routing
each_family a_flowtable_leaves_the_mark_out
run_cases
