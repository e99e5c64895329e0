#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a standby does with flows that it never saw open: 'exclusive-backends'
# learns them from replies, and 'adopt probe' asks the backends.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

PROBE=1

a_reply_makes_the_flow() {
	local i

	service "$1" exclusive-backends 1
	# One client port cannot hash to all three, so some go against the ring.
	for i in 1 2 3; do
		flow "$1"
		to=${backend[i]}:8080
		reply
		request
		exchange
		exchange
		open_flows 1
		act clear lb
		service "$1" exclusive-backends 1
	done
	fast_path_was_used learned=3 adopted=0 placed=0
}

a_reply_corrects_a_guess_of_the_hash() {
	service tcp exclusive-backends 1
	flow tcp
	request
	if [[ $to == "${backend[1]}:8080" ]]; then
		to=${backend[2]}:8080
	else
		to=${backend[1]}:8080
	fi
	reply
	request
	open_flows 1
}

nothing_is_learned_from_a_reset_a_handshake_or_a_check() {
	local kind

	service tcp exclusive-backends 1
	flow tcp
	to=${backend[1]}:8080
	for kind in R RA SA; do
		flags=$kind send_reply 0
	done
	source=$back:40000 send_reply 10
	to=${backend[1]}:8081 send_reply 10
	answers 0 info lb entries
	counted learned=0
}

nothing_is_learned_without_the_option() {
	service udp
	flow udp
	to=${backend[1]}:8080
	send_reply 10
	sees front "udp $to $from len 10 ttl 63"
	answers 0 info lb entries
}

# refuses PATTERN SERVICE...
refuses() {
	remember
	fails_with "*$1" put lb "${@:2}"
	unchanged
}

an_ambiguous_reply_is_ruled_out() {
	local one=(backend "${backend[1]}:8080")

	refuses snat web tcp "$vip:80" exclusive-backends 1 snat "$back" "${one[@]}"
	refuses range web tcp "$vip:80-81" exclusive-backends 1 "${one[@]}"
	act put lb web tcp "$vip:80" exclusive-backends 1 "${one[@]}"
	refuses shared other tcp "$vip2:80" "${one[@]}"
	act put lb web tcp "$vip:80" "${one[@]}"
	refuses shared other tcp "$vip2:80" exclusive-backends 1 "${one[@]}"
}

# probes: a request is copied to three backends, which are left in $asked.
probes() {
	local target

	asked=()
	send_request 10
	for _ in 1 2 3; do
		sees back "tcp $from * $words ttl 63"
		read -r _ _ target _ <<<"$REPLY"
		[[ " ${asked[*]} " != *" $target "* ]] || fail "$target was asked twice"
		asked+=("$target")
	done
	silence
}

# resets BACKEND: as a host does that has no such connection.
resets() {
	act send back tcp "$1" "$from" R "$ack" 0 len 0
}

probed_flow() {
	pool=5 service tcp adopt $PROBE
	flow tcp
	probes
}

the_first_three_preferences_are_asked() {
	local first

	probed_flow
	ctl lookup web "$from"
	expect "the lookup" "$REPLY" "*${asked[0]}*${asked[1]}*${asked[2]}*"

	first=${asked[*]}
	act clear lb
	pool=5 service tcp adopt $PROBE
	ctl backend drain web "${asked[0]}"
	probes
	expect "with one draining" "${asked[*]}" "$first"
	open_flows 0
}

the_backend_that_answers_gets_the_flow() {
	local winner

	for winner in 0 1 2; do
		act clear lb
		probed_flow
		resets "${asked[(winner + 1) % 3]}"
		silence
		to=${asked[winner]}
		reply
		exchange
		resets "${asked[(winner + 2) % 3]}"
		resets "${asked[(winner + 1) % 3]}"
		silence
		exchange
		silence
		open_flows 1
	done
	fast_path_was_used probed=3 adopted=3 drop_probe_answer=9
}

a_second_answer_does_not_steal_the_flow() {
	probed_flow
	to=${asked[1]}
	reply
	to=${asked[0]} send_reply 0
	silence
	request
	counted drop_probe_answer=1
}

a_reset_passes_once_all_three_have_sent_one() {
	probed_flow
	resets "${asked[2]}"
	resets "${asked[2]}"
	resets "${asked[0]}"
	silence
	resets "${asked[1]}"
	sees front "tcp $via $from R $ack 0 len 0 ttl 63"
	silence
	open_flows 0
	counted drop_probe_answer=3
}

a_full_table_delays_a_probe_and_resets_nothing() {
	service tcp adopt $PROBE
	ctl set max-flows 1
	flow tcp
	establish
	flow tcp "$client:40001"
	send_request 10
	silence
	counted drop_table_full=1 refusals=0
}

a_syn_is_placed_and_not_copied() {
	service tcp adopt $PROBE
	flow tcp
	establish
	silence
	counted placed=1 probed=0
}

wire_rig
for_tcp_and_udp each_way a_reply_makes_the_flow
each_family a_reply_corrects_a_guess_of_the_hash
each_family nothing_is_learned_from_a_reset_a_handshake_or_a_check
once nothing_is_learned_without_the_option
each_family an_ambiguous_reply_is_ruled_out
each_family the_first_three_preferences_are_asked
each_way the_backend_that_answers_gets_the_flow
each_family a_second_answer_does_not_steal_the_flow
each_way a_reset_passes_once_all_three_have_sent_one
once a_full_table_delays_a_probe_and_resets_nothing
each_family a_syn_is_placed_and_not_copied
run_cases
