#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who gives way when the table is full, the room that is kept for small services,
# and a service's own max-flows.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# For this many seconds after its last packet, a connection is in use.
GRACE=3

next_port=40000

# another tcp|udp [VIA]: a flow from a port that the case has not used.
another() {
	flow "$1" "$client:$((next_port++))" "${2:-}"
}

# gets_in: a new connection finds room, and is established.
gets_in() {
	another tcp
	dial 1
	((REPLY == 1))
}

# have_gone NAME..., are_there NAME...: flows that were put aside with 'keep'.
have_gone() {
	local each

	for each; do
		resume "$each"
		entry_has state none
	done
}

are_there() {
	local each

	for each; do
		resume "$each"
		entry_has state '!(none)'
	done
}

# keeps_talking NAME: its client acknowledges the same data, until the case ends.
keeps_talking() {
	resume "$1"
	act repeat "$1" pause 100 send front "tcp $from $via A $seq $ack"
}

# The flows are opened in the opposite order, so that age does not explain the result.
flows_give_way_by_rank() {
	local each

	use_mode nat
	lineup tcp '' 1
	another tcp; handshake; keep established
	another tcp; handshake; flags=FA request 0; keep half-closed
	name=datagrams lineup udp '' 1
	another udp; handshake; keep exchange
	another tcp; handshake; finish; keep closed
	another tcp; first_request; keep unanswered
	lineup tcp '' '1 weight 0' 2
	another tcp; handshake; keep cut
	lineup tcp '' 1
	sees front "tcp $via $from R*"
	sees back "tcp $from $to R*"
	# By now even the last of them could be evicted.
	pause $GRACE.1

	limit_flows 6
	for each in cut unanswered closed exchange half-closed; do
		are_there $each
		eventually gets_in
		have_gone $each
	done
	! gets_in || fail "an established connection gave way"
	are_there established
	counted evict_unanswered=1 evict_answered=2 evict_active=1 evict_idle=1 drop_table_full=some
}

# Sends the FINs again, as the clients of a dead backend do, and then a new SYN.
gets_in_past_repeated_fins() {
	resume client-closed
	flags=FA seq=$((seq - 1)) request 0
	gets_in
}

idle_connections_that_are_half_closed_or_down_give_way() {
	local start

	use_mode "$1"
	clock
	start=$REPLY
	lineup tcp '' 1
	another tcp; establish; keep down
	lineup tcp '' '1 weight 0' 2
	another tcp; establish; keep established
	another tcp; establish; flags=FA request 0; keep client-closed
	another tcp; establish; flags=FA reply 0; keep backend-closed
	mark_down "${backend[1]}:80"
	limit_flows 4

	eventually gets_in_past_repeated_fins
	clock
	holds "$REPLY - $start >= $GRACE * 1000"
	eventually gets_in
	eventually gets_in
	have_gone down client-closed backend-closed
	! gets_in || fail "an established connection gave way"
	resume established
	exchange
	counted evict_idle=3 drop_table_full='*' adopted=0
}

# They would all give way if they were idle, as one does.
a_flood_evicts_no_connection_in_use() {
	local each talkers=(direct direct-half-closed down half-closed)

	use_mode "$1"
	name=direct address=$vip2:80 lineup tcp '' 3
	another tcp "$vip2:80"; establish; keep direct
	another tcp "$vip2:80"; establish; flags=FA request 0; keep direct-half-closed
	use_mode nat
	lineup tcp '' 1
	another tcp; establish; keep down
	lineup tcp '' '1 weight 0' 2
	another tcp; establish; flags=FA request 0; keep half-closed
	another tcp; establish; flags=FA request 0; keep idle
	for each in "${talkers[@]}"; do
		keeps_talking "$each"
	done
	mark_down "${backend[1]}:80"
	limit_flows 5

	act repeat flood pause 50 flood front 10 onward "tcp $stranger:1024 $vip:80 S 1 0"
	eventually counter_reaches evict_idle 1
	job_goes_on flood 10
	have_gone idle
	are_there "${talkers[@]}"
	counted evict_idle=1 evict_unanswered=some drop_table_full='*' adopted=0
}

# The two oldest flows go on talking, one each way, while the table turns over twice.
a_talking_session_outlasts_abandoned_ones() {
	local round

	use_mode "$1"
	limit_flows 100
	lineup udp '' 1
	another udp; establish; keep upload
	another udp; establish; keep download
	dials 98 1000
	for round in {0..19}; do
		resume upload
		request
		resume download
		reply
		dials 10 $((2000 + round * 10))
	done
	are_there upload download
	for round in 1000 1050 1097; do
		answers none entry lb "$client:$round" state
	done
	counted placed=300 evict_active=200
}

# Only a NAT service evicts them: a direct one can forward without an entry.
a_talking_direct_flow_outlasts_abandoned_ones() {
	local round

	use_mode nat
	name=datagrams lineup udp '' 1
	use_mode "$1"
	lineup tcp '' 1
	another tcp; establish; keep talker
	dials 99 1000
	limit_flows 100
	dials 1 1100
	counted placed=100 stateless=2
	pause $GRACE.1

	for round in {0..5}; do
		resume talker
		request
		use_mode nat
		flow udp
		dials 10 $((2000 + round * 10))
	done
	are_there talker
	# The order of eviction is approximate, so a few of the 60 may have been the new ones.
	total web flows
	holds "$REPLY >= 40 && $REPLY <= 55"
	counted placed=160 adopted=0 evict_active=60
}

# Of 64 entries 8 are kept, and each of the other two services may have 4 of them.
vanished_clients_lock_no_other_service_out() {
	local each

	use_mode "$1"
	limit_flows 64
	lineup tcp '' 1
	for each in 81 82; do
		name=small$each address=$vip:$each wire_mode=nat lineup tcp '' 2
	done
	flow tcp
	dial 64 1000
	open_flows 56

	use_mode nat
	for each in 81 82; do
		flow tcp '' "$vip:$each"
		dials 6 $((each * 100)) 4
	done
	answers 64 info lb entries
	open_flows 56
	if [[ $1 == ?(s)nat ]]; then
		counted placed=64 drop_table_full=12
	else
		counted placed=64 drop_table_full=4 stateless=16
	fi
}

a_lone_service_has_the_whole_table() {
	use_mode nat
	limit_flows 64
	lineup tcp '' 1
	flow tcp
	dials 65 1000 64
	counted drop_table_full=1
}

# They are the oldest of the lowest rank, so they would otherwise be the first to go.
a_flood_spares_a_small_services_flows() {
	use_mode "$1"
	limit_flows 64
	lineup tcp '' 1
	name=small lineup udp '' 2
	act flood front 7 "udp $client:1000 $vip:80"
	act flood front 300 "tcp $stranger:1024 $vip:80 S 1 0"
	total small flows
	expect "the small service's flows" "$REPLY" 7
	answers 56 info lb entries
	counted placed=307 evict_unanswered=251
}

a_service_stops_at_its_max_flows() {
	use_mode "$1"
	lineup "$2" 'max-flows 4' 1 2 3
	name=other address=$vip2:80 lineup "$2" '' 4
	another "$2"; establish; keep first
	dials 5 1000 3
	# The client is not refused, so it will try again. Adoption, which snat does not
	# have, is no way round the limit.
	another "$2"
	if [[ $1 == snat ]]; then
		flags=S send_request 0
	else
		send_request 10
	fi
	silence
	open_flows 4
	another "$2" "$vip2:80"
	dials 5 2000

	lineup "$2" 'max-flows 1' 1 2 3
	resume first
	exchange
	open_flows 4
	lineup "$2" 'max-flows 5' 1 2 3
	dials 2 3000 1
	counted placed=10 drop_service_full=4 refusals=0 stateless=0

	[[ $2 == tcp ]] || return 0
	finish
	dials 2 4000 1
	open_flows 5
}

flows_that_the_host_rejects_do_not_fill_a_service() {
	local rule=(from "${stranger//[][]/}" blackhole)

	use_mode "$1"
	lineup tcp 'max-flows 4' 1
	defer run ip -n lb "-$family" rule del "${rule[@]}"
	run ip -n lb "-$family" rule add "${rule[@]}"
	act flood front 20 "tcp $stranger:1024 $vip:80 S 1 0"
	silence
	flow tcp
	dials 5 1000 4
	open_flows 4
}

wire_rig
distinct_backends
two_ways flows_give_way_by_rank
add_case 4 1 'IPv4, fast path' idle_connections_that_are_half_closed_or_down_give_way nat
add_case 6 0 IPv6 idle_connections_that_are_half_closed_or_down_give_way snat
add_case 4 0 IPv4 a_flood_evicts_no_connection_in_use ipip
add_case 6 1 'IPv6, fast path' a_flood_evicts_no_connection_in_use dr
in_nat_modes two_ways a_talking_session_outlasts_abandoned_ones
add_case 4 1 'IPv4, fast path' a_talking_direct_flow_outlasts_abandoned_ones dr
add_case 6 0 IPv6 a_talking_direct_flow_outlasts_abandoned_ones gue
in_each_mode two_ways vanished_clients_lock_no_other_service_out
once a_lone_service_has_the_whole_table
in_each_mode two_ways a_flood_spares_a_small_services_flows
in_each_mode two_ways a_service_stops_at_its_max_flows tcp
in_each_mode two_ways a_service_stops_at_its_max_flows udp
in_nat_modes two_ways flows_that_the_host_rejects_do_not_fill_a_service
run_cases
