#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 'persist' and 'source-prefix': who keeps a backend, who moves, and what becomes of the ties.
#
#	client ---------- lb ---------- server
#	                   |
#	                  peer, which gets records and no traffic

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

LONG='persist 600000'
near='' far='' caller=''

# lands HOST BACKEND [tcp|udp [VIP:PORT]]: a new flow of that client reaches that backend, and ends.
lands() {
	host caller 1 "$1"
	act open call client "${3:-tcp}" "${4:-$vip:80}" from "$caller"
	answers "${backend[$2]}:*" reached call
	act close call
}

ties_are() {
	answer_is "$1" stats lb web ties
}

# has_ties COUNTS: on each backend.
has_ties() {
	answers "$1" stats lb web ties
}

# From then on the ring has only backend 2 to offer.
ring_moves_on() {
	lineup "${1:-tcp}" "${2:-$LONG}" '1 weight 0' 2
}

a_client_stays_while_the_ring_changes() {
	lineup "$1" "$LONG" 1
	lands 2 1 "$1"
	ring_moves_on "$1"
	lands 2 1 "$1"
	lands 3 2 "$1"
	has_ties '1 1'
	counted placed=3
}

a_tie_spans_the_ports_and_protocols_of_one_service() {
	ctl apply - <<-EOT
		service web tcp,udp $vip:8080,8082 persist 10m
		backend ${backend[1]}
		service other tcp $vip:8081 persist 10m
		backend ${backend[2]}
	EOT
	lands 2 1 tcp "$vip:8080"
	ctl backend add web "${backend[3]}"
	ctl backend drain web "${backend[1]}"
	lands 2 1 udp "$vip:8082"
	lands 2 2 tcp "$vip:8081"
	lands 3 3 tcp "$vip:8082"
}

a_direct_mode_keeps_clients_too() {
	local address=$vip2:8080

	lineup tcp "$LONG mode 1" 1
	act open call client tcp "$address"
	ring_moves_on tcp "$LONG mode 1"
	act open calls client tcp "$address" count 3
	answers '4 0' stats lb web placed
}

a_client_moves_when_its_backend_is() {
	lineup tcp "$LONG" 1
	lands 2 1
	case $1 in
	down) lineup tcp "$LONG" 1 2 && mark_down "${backend[1]}:8080" ;;
	deleted) lineup tcp "$LONG" 2 ;;
	overdue) lineup tcp "$LONG" '1 state 1 deadline 0' 2 ;;
	esac
	lands 2 2
	lineup tcp "$LONG" '1 state 0' '2 weight 0'
	lands 2 2
	lands 3 1
}

a_client_leaves_a_backup_that_steps_back() {
	lineup tcp "$LONG" '2 backup'
	lands 2 2
	lineup tcp "$LONG" 1 '2 backup'
	lands 2 1
}

the_bound_places_only_new_clients() {
	lineup tcp "$LONG bound 1000" 1 2
	act open calls client tcp "$vip:80" count 6
	host caller 1 3
	act open more client tcp "$vip:80" from "$caller" count 2
	answers '@(6 2|2 6)' stats lb web flows
}

time_counts_from_the_last_flow() {
	lineup tcp 'persist 1' 1
	act open held client tcp "$vip:80"
	ring_moves_on tcp 'persist 1'
	note "the sweeps that end another client's tie spare this one"
	lands 3 2
	eventually ties_are '1 0'
	lands 2 1
	act close held
	eventually ties_are '0 0'
	lands 2 2
}

a_drain_waits_for_tied_clients() {
	lineup tcp "$LONG" 1
	lands 2 1
	lineup tcp "$LONG" '1 leaving' 2
	REPLY=$(ringctl -n lb backend drain web "${backend[1]}:8080" timeout 1500ms 2>&1) && fail "it drained"
	expect "the wait" "$REPLY" "*1 client kept by 'persist'*"
	lands 2 1
	lineup tcp 'persist 1' '1 leaving' 2
	comes_to 0 stats lb web placed
}

open_flows_are_tied_when_it_is_turned_on() {
	lineup tcp '' 1
	act open held client tcp "$vip:80"
	ring_moves_on
	eventually ties_are '1 0'
	lands 2 1
	ring_moves_on tcp 'persist 0'
	lands 2 2
	eventually ties_are '0 0'
}

a_packet_that_the_firewall_rejects_ties_nobody() {
	lineup tcp "$LONG" 1
	firewall lb <<<'table inet t { chain c { type filter hook forward priority 0; tcp dport 8080 reject with tcp reset; }; }'
	fails_with ECONNREFUSED open call client tcp "$vip:80"
	has_ties 0
}

a_source_that_nftables_rewrites_is_tied_at_once() {
	lineup tcp "$LONG" 1
	firewall lb <<<'table inet t { chain c { type nat hook postrouting priority 100; oif back masquerade; }; }'
	lands 2 1
	lineup tcp "$LONG" 1 2
	mark_down "${backend[1]}:8080"
	lands 2 2
	has_ties '0 1'
}

retry_ties_a_new_client_to_the_backend_that_answers() {
	local i

	act put lb web tcp "$vip:80" "$LONG" retry 1 backend "${backend[1]}:9" weight 100 backend "${backend[2]}:8080"
	lands 2 2
	for i in 1 2 3; do
		lands 2 2
	done
	counted retried=1 drop_refusal=some
}

# Hosts 2 to 9 share a /28 and a /124, and hosts 16 to 19 share the next.
a_prefix_is_one_client() {
	local prefix=10.1.0.0/28

	((family == 4)) || prefix=fd00:1::/124
	ctl service add web tcp "$vip:80" persist 10m source-prefix 28,124
	ctl backend add web "${backend[1]}:8080"
	lands 2 1
	ctl backend add web "${backend[2]}:8080"
	ctl backend drain web "${backend[1]}:8080"
	lands 9 1
	lands 16 2
	ctl flows
	expect flows "$REPLY" "*web * $prefix +( )$vip:80 *${backend[1]}:8080 +( )persist *"
	host caller 1 5
	ctl lookup web "${caller//[][]/}"
	expect lookup "$REPLY" "* -> ${backend[1]}:8080*'persist' keeps $prefix on ${backend[1]}:8080, until*"
	json '[.backend.address, .persist.client_prefix, .persist.idle_ms + .persist.expires_ms > 599000]' lookup web "$caller:1"
	expect "its JSON" "$REPLY" "[\"${backend[1]//[\[\]]/}\",${prefix#*/},true]"
	ctl flush web client "${caller//[][]/}" state persist
	has_ties '0 1'
	ctl save flows
	echo "$REPLY" >"$SCRATCH/flows"
	ctl flush web state persist
	ctl restore flows "$SCRATCH/flows"
	has_ties '0 1'
}

a_closed_flow_does_not_bring_a_flushed_tie_back() {
	lineup tcp "$LONG" 1
	name=clock address=$vip:81 service udp idle-timeout 1000
	lands 2 1
	eventually total_is web flows 0
	eventually all_is_acknowledged client server
	ctl flush web state persist
	note "a sweep has passed when this flow expires"
	act open tick client udp "$vip:81"
	eventually counter_reaches expired 1
	has_ties 0
}

hash_source_goes_by_the_prefix() {
	local i owner

	pool=8 service tcp hash 1
	ctl service set web source-prefix 28,124
	host caller 1 7
	json .backend.address lookup web "$caller"
	owner=$REPLY
	for i in 2 3 4 5; do
		host caller 1 $i
		act open call client tcp "$vip:80" from "$caller"
		act reached call
		expect "the backend" "${REPLY//[][]/}" "$owner:8080"
	done
	has_ties '0 0 0 0 0 0 0 0'
	ctl service set web hash flow
	REPLY=$(ringctl -n lb lookup web "$caller" 2>&1) && fail "it needed no port"
	expect "the message" "$REPLY" '*has no port*'
}

ties_are_under_the_cap_and_give_way() {
	local i

	defer limit_flows 0
	limit_flows 8
	lineup tcp "$LONG" 1
	for i in {2..7}; do
		host caller 1 "$i"
		act open "held$i" client tcp "$vip:80" from "$caller"
	done
	act info lb entries
	holds "$REPLY <= 8"
	act open more client tcp "$vip:80" count 2
	has_ties 0
	act echo held2
}

a_file_brings_ties_back() {
	lineup tcp "$LONG" 1
	lands 2 1
	ctl save flows
	expect "the file" "$REPLY" "ringlb flows 1?tcp ${client//[][]/} $vip:80 ${backend[1]}:8080 persist idle *end"
	echo "$REPLY" >"$SCRATCH/flows"
	act clear lb
	ring_moves_on
	lands 2 2
	ctl restore flows "$SCRATCH/flows"
	expect "the report" "$REPLY" 'restored 1 of 1 flow'
	lands 2 1
}

# The argument is the number of 'adopt hash' or 'adopt probe'.
a_connection_is_adopted_by_its_tie() {
	lineup tcp "$LONG" 1
	act open held client tcp "$vip:80"
	eventually all_is_acknowledged client server
	ctl save flows
	grep -v established <<<"$REPLY" >"$SCRATCH/flows"
	act clear lb
	ring_moves_on tcp "$LONG adopt $1"
	ctl restore flows "$SCRATCH/flows"
	act echo held
	counter adopted
	expect adopted "$REPLY" 1
}

an_older_ringctl_leaves_it_alone() {
	use_release
	lineup tcp "$LONG" 1 '2 weight 0'
	lands 2 1
	run "$OLD_RINGCTL" -n lb backend set web "${backend[2]}:8080" weight 1
	run "$OLD_RINGCTL" -n lb backend drain web "${backend[1]}:8080"
	lands 2 1
	run "$OLD_RINGCTL" -n lb flows
	expect "its flows" "$REPLY" '!(*persist*|*unknown*|* 10.1.0.2 *)'
}

peer_sends_to() {
	run ringctl -n peer lookup web "$client"
	matches "$REPLY" "* -> ${backend[$1]}:8080*"
}

peers_learn_of_ties() {
	host near 3 1
	host far 3 2
	defer act clear peer
	lineup tcp "$LONG" 1
	act put peer web tcp "$vip:80" "$LONG" backend "${backend[1]}:8080" weight 0 backend "${backend[2]}:8080"
	start_peer lb "$far"
	start_peer peer "$near"
	act open held client tcp "$vip:80"
	eventually peer_sends_to 1
	lineup tcp 'persist 0' 1
	eventually peer_sends_to 2
}

# hint BACKEND: a peer says that the client is there.
hint() {
	ctl restore flows - <<<"ringlb flows 1"$'\n'"tcp $client $vip:80 ${backend[$1]}:8080 persist idle $2 hint"$'\nend'
}

hosts_that_differ_settle_on_one_backend() {
	lineup tcp "$LONG" 1 2 3
	hint 2 300000
	hint 3 300000
	has_ties '0 1 0'
	hint 1 300000
	has_ties '1 0 0'
	note "but a tie that was used much later wins"
	hint 3 0
	hint 1 300000
	has_ties '0 0 1'
	lands 2 3
}

socket_rig
add_namespaces peer
plan_veth lb side peer eth0
plan_addresses lb side 3 1
plan_addresses peer eth0 3 2
plan_addresses client eth0 1 {3..9} 16
plan server 'address add 192.0.2.2 dev lo' 'address add 2001:db8::2 dev lo'
# Without a source of its own, a client must be host 2.
plan client 'route replace 192.0.2.0/24 via 10.1.0.1 src 10.1.0.2' \
	'route replace 2001:db8::/64 via fd00:1::1 src fd00:1::2'
build lb peer client server
for_tcp_and_udp each_family_fast a_client_stays_while_the_ring_changes
each_family a_tie_spans_the_ports_and_protocols_of_one_service
each_family_fast a_direct_mode_keeps_clients_too
for reason in down deleted overdue; do
	each_family a_client_moves_when_its_backend_is $reason
done
once a_client_leaves_a_backup_that_steps_back
each_family the_bound_places_only_new_clients
once time_counts_from_the_last_flow
once a_drain_waits_for_tied_clients
once open_flows_are_tied_when_it_is_turned_on
each_family a_packet_that_the_firewall_rejects_ties_nobody
once a_source_that_nftables_rewrites_is_tied_at_once
once retry_ties_a_new_client_to_the_backend_that_answers
each_family a_prefix_is_one_client
once a_closed_flow_does_not_bring_a_flushed_tie_back
each_family_fast hash_source_goes_by_the_prefix
once ties_are_under_the_cap_and_give_way
each_family a_file_brings_ties_back
once a_connection_is_adopted_by_its_tie 0
add_case 6 0 IPv6 a_connection_is_adopted_by_its_tie 1
once an_older_ringctl_leaves_it_alone
add_case 6 0 IPv6 peers_learn_of_ties
once hosts_that_differ_settle_on_one_backend
run_cases
