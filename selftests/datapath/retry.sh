#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 'retry': which SYNs move to another backend, and which refusals a client hears.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# syn [LENGTH]: the client sends its SYN, once more if it has before. Sets $to.
syn() {
	seq=1000 to=''
	[[ $wire_mode != snat ]] || source=''
	flags=S request "${1:-0}"
}

# begins MODE 'OPTIONS' BACKEND...: a service with retry, and a flow that has sent nothing.
begins() {
	use_mode "$1"
	lineup tcp "retry 1 $2" "${@:3}"
	flow tcp
	tried=' '
}

# moves [LENGTH]: the SYN goes to a backend that has not had it yet.
moves() {
	syn "${1:-0}"
	[[ $tried != *" $to "* ]] || fail "the SYN went to $to again, after$tried"
	tried+="$to "
}

stays() {
	local before=$to

	syn "${1:-0}"
	[[ $to == "$before" ]] || fail "the SYN moved from $before to $to"
}

refuses_unheard() {
	ack=0 flags=RA send_reply 0
	silence
}

refuses_aloud() {
	ack=0 flags=RA reply 0
}

is_served() {
	ack=5000
	flags=SA reply 0
	request 0
	exchange
	open_flows 1
}

a_refused_syn_goes_to_the_next_backend() {
	begins "$1" '' 1 2 3
	moves
	refuses_unheard
	moves
	is_served
	counted retried=1 drop_refusal=1
	total web retried
	expect "retries on the backends" "$REPLY" 1
}

the_order_is_the_preference_list() {
	local wanted

	begins nat '' 1 2 3 4 5
	json '[.preference[:3][].address + ":80"] | join(" ")' lookup web "$from"
	wanted=$REPLY
	moves
	moves
	moves
	expect "the backends" "${tried//[][]/}" " ${wanted//[][]/} "
}

the_client_hears_the_third_refusal() {
	begins "$1" '' 1 2 3 4
	moves
	refuses_unheard
	moves
	refuses_unheard
	moves
	refuses_aloud
	counted retried=2 drop_refusal=2
}

the_client_hears_a_refusal_when_no_backend_is_left() {
	begins nat '' 1 2 '3 state 1' '4 weight 0'
	moves
	refuses_unheard
	moves
	refuses_aloud
	lineup tcp 'retry 1' 1
	flow tcp "$client:40001"
	syn
	refuses_aloud
}

an_unanswered_syn_moves_twice_at_most() {
	begins "$1" '' 1 2 3 4
	moves
	moves
	moves
	stays
	is_served
	counted retried=2
}

a_late_syn_ack_is_dropped() {
	local first

	begins "$1" '' 1 2
	moves
	first="$to $source"
	moves
	act send back "tcp $first SA 7000 1001"
	silence
	is_served
	counted retried=1 drop_late_reply=1
}

nothing_moves_after_a_syn_ack() {
	begins nat '' 1 2
	moves
	flags=SA reply 0
	stays
	counted retried=0
}

# Linux sends a Fast Open SYN again without its data.
a_syn_with_data_moves_only_when_it_is_refused() {
	begins "$1" '' 1 2 3
	moves 20
	stays
	mark_down "$to"
	stays
	act send back "tcp $to $source RA 0 777"
	silence
	stays
	refuses_unheard
	moves
	is_served
}

data_in_a_later_syn_counts_too() {
	begins nat '' 1
	moves
	stays 20
	lineup tcp 'retry 1' 1 2
	stays
}

a_silent_backend_gets_another_chance_before_the_client_is_refused() {
	local silent

	begins nat '' 1 2
	moves
	silent=$to
	moves
	refuses_unheard
	syn
	expect "the backend" "$to" "$silent"
	is_served
}

an_icmp_error_is_a_refusal() {
	begins nat '' 1 2
	moves
	act send back "icmp host ${backend[8]} $client quoting tcp $from $to S 1000 0"
	silence
	moves
	act send back "icmp port ${to%:*} $client quoting tcp $from $to S 1000 0"
	sees front "icmp port * $client quoting tcp $from $via"
}

# The backend that refuses has no flows, so it is the only one under its bound.
a_bound_does_not_hold_a_syn_back() {
	begins nat 'bound 1000' 1
	from=$client:41000 dials 4 41000
	lineup tcp 'retry 1 bound 1000' 1 2
	moves
	expect "the backend" "$to" "${backend[2]}:80"
	refuses_unheard
	moves
}

without_retry_nothing_moves() {
	use_mode nat
	lineup tcp '' 1 2
	flow tcp
	syn
	stays
	refuses_aloud
}

wire_rig
in_nat_modes each_way a_refused_syn_goes_to_the_next_backend
each_family the_order_is_the_preference_list
in_nat_modes two_ways the_client_hears_the_third_refusal
two_ways the_client_hears_a_refusal_when_no_backend_is_left
in_nat_modes two_ways an_unanswered_syn_moves_twice_at_most
in_nat_modes two_ways a_late_syn_ack_is_dropped
two_ways nothing_moves_after_a_syn_ack
in_nat_modes two_ways a_syn_with_data_moves_only_when_it_is_refused
two_ways data_in_a_later_syn_counts_too
two_ways a_silent_backend_gets_another_chance_before_the_client_is_refused
two_ways an_icmp_error_is_a_refusal
two_ways a_bound_does_not_hold_a_syn_back
once without_retry_nothing_moves
run_cases
