#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A packet from someone who does not know the sequence numbers never ends or moves
# a connection. Flows open on backend 1, which then drains or goes down, so any that
# is placed afresh moves to backend 2.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

MIB=$((2 ** 20))
FAR=$((2 ** 30))
# A little more than the silence after which a down backend's flow is in doubt.
QUIET=0.8

# start MODE: the service, with backend 1 alone, and a flow that has sent nothing.
start() {
	use_mode "$1"
	lineup tcp '' 1
	flow tcp
}

drain_the_backend() {
	lineup tcp '' '1 state 1' 2
}

take_the_backend_down() {
	lineup tcp '' 1 2
	mark_down "$to"
}

# reach STAGE: take a new flow that far.
reach() {
	case $1 in
	answered) first_request; flags=SA reply 0 ;;
	adopted) request ;;
	established) establish ;;
	client-closed) establish; flags=FA request 0 ;;
	backend-closed) establish; flags=FA reply 0 ;;
	esac
}

# blind_syn [DISTANCE]: it goes to the flow's backend, from the flow's source.
blind_syn() {
	seq=$(((seq + ${1:-$FAR}) % 2 ** 32)) ack=0 first_request
}

# The client opens another connection from the same port, which goes to backend 2.
reconnect() {
	flow tcp "$from"
	to=${backend[2]}:80 seq=$((2 * FAR)) ack=$((3 * FAR))
	handshake
}

a_blind_syn_changes_nothing() {
	local stages=(adopted established answered client-closed backend-closed) stage state number=0

	start "$1"
	[[ $1 != snat ]] || stages=("${stages[@]:1}")
	! is_direct || stages=(established)
	for stage in "${stages[@]}"; do
		flow tcp "$client:$((40000 + number++))"
		reach "$stage"
		keep "$stage"
	done
	drain_the_backend

	for stage in "${stages[@]}"; do
		resume "$stage"
		act entry lb "$from" state
		state=$REPLY
		blind_syn
		blind_syn $((3 * FAR))
		entry_has state "$state"
		request 0
		reply 0
		# The numbers are still followed, or this would not count.
		flags=R request 0
		entry_has state closed
	done
	silence
	total web placed
	expect "flows placed" "$REPLY" $number
}

# RFC 5961, 4: the client really has started again, and the backend challenges it.
a_challenge_and_a_reset_free_the_port() {
	start "$1"
	reach "$2"
	drain_the_backend
	blind_syn
	reply 0
	ack=0 flags=R request 0
	open_flows 0
	reconnect
	exchange
	answers '0 1' stats lb web flows
	counted placed=2
}

# The client may have given up without a word, but only a SYN that it repeats shows so.
only_a_repeated_syn_leaves_a_backend_that_is_down() {
	start "$1"
	establish
	take_the_backend_down
	pause $QUIET
	act spray front 3 0 "tcp $from $via S $FAR 0"
	for _ in 1 2 3; do
		backend_sees "S $FAR 0 len 0 ttl 63"
	done

	# The connection is alive after all, so the count starts again.
	exchange
	pause $QUIET
	blind_syn
	# A backend that has lost the connection refuses the SYN. The client must try again.
	flags=RA ack=0 seq=$((seq + FAR + 1)) send_reply 0
	silence
	entry_has state established

	pause $QUIET
	flow tcp
	to=${backend[2]}:80 seq=$((seq + FAR))
	establish
	answers '0 1' stats lb web flows
	counted placed=2 drop_late_reply=1
}

# strays WIRE ENDS SEQ ACK: runs of segments that follow on from each other, but not
# from the connection. The last of them try to end it.
strays() {
	local kind

	for kind in FA R; do
		act spray "$1" 20 0 "tcp $2 $kind $3 $4"
		act spray "$1" 20 1 "tcp $2 $kind $3 $4"
		act spray "$1" 20 0 "tcp $2 A $3 $4"
		act spray "$1" 20 10 "tcp $2 A $3 $4 len 10"
		act spray "$1" 2 0 "tcp $2 $kind $(($3 + 200)) $4"
	done
	answers 164 discard
	entry_has state established
}

blind_fins_and_resets_close_nothing() {
	start "$1"
	establish
	strays front "$from $via" $((seq + FAR)) $((ack + FAR))
	# One lucky number is not enough.
	strays front "$from $via" $((seq + 1000)) $((ack + FAR))
	strays front "$from $via" $((seq + FAR)) $((ack + 1000))
	open_flows 1
	exchange
	finish
	open_flows 0
	counted placed=1
}

# Whoever can forge the backend's address knows no more of the numbers.
forged_replies_close_nothing() {
	start "$1"
	establish
	strays back "$to $source" $((ack + FAR)) $((seq + FAR))
	act send back "tcp $to $source SA $FAR $FAR"
	act send back "tcp $to $source R $((FAR + 1)) 0"
	act discard
	entry_has state established
	exchange
	finish
	open_flows 0
}

# fin_after SEQ_GAP ACK_GAP STATE: the balancer misses that much of a flow, and sees a FIN.
fin_after() {
	flow tcp "$client:$((40000 + number++))"
	handshake
	seq=$((seq + $1)) ack=$((ack + $2))
	flags=FA request 0
	entry_has state "$3"
}

# It sees no replies, and with ECMP it may see only some of the requests.
a_direct_flow_is_followed_across_a_gap() {
	local number=0

	start "$1"
	fin_after $((100 * MIB)) 0 closed
	fin_after 0 $((100 * MIB)) closed
	fin_after $((4 * MIB - 1)) $((16 * MIB - 1)) closed
	fin_after $((4 * MIB + 1)) 1 established
	fin_after 1 $((16 * MIB + 1)) established
}

# No challenge is seen in a direct mode, so the SYN gets a new flow. The old
# connection may still be downloading, and its packets keep their backend. An
# established one gives up its port only if its backend is down.
a_syn_leaves_the_former_connection_its_backend() {
	start "$1"
	reach "$2"
	if [[ $2 == established ]]; then
		take_the_backend_down
	else
		drain_the_backend
	fi
	keep former

	reconnect
	keep latest
	for _ in 1 2; do
		resume former
		reply 30000
		request 0
		keep former
		resume latest
		exchange
		keep latest
	done
	answers '0 1' stats lb web flows

	# Whoever sent the SYN knows its numbers, so can close that flow and open another.
	flags=R request 0
	reconnect
	resume former
	request 0
	answers '1 2' stats lb web placed
}

flush_ends_the_former_connection_too() {
	start "$1"
	reach client-closed
	drain_the_backend
	keep former
	reconnect
	ctl flush web client "$client"
	act discard
	resume former
	send_request 0
	sees_refusal
}

a_refused_syn_leaves_a_half_closed_flow_alone() {
	start "$1"
	reach client-closed
	keep former
	lineup tcp 'max-flows 1' '1 weight 0' 2
	from=$client:40001 reconnect

	resume former
	flags=S seq=$FAR send_request 0
	silence
	request 0
	counted drop_service_full=1 adopted=0
}

wire_rig
distinct_backends
in_each_mode each_way a_blind_syn_changes_nothing
for stage in established client-closed backend-closed; do
	in_nat_modes two_ways a_challenge_and_a_reset_free_the_port $stage
done
in_nat_modes two_ways only_a_repeated_syn_leaves_a_backend_that_is_down
in_each_mode two_ways blind_fins_and_resets_close_nothing
in_nat_modes two_ways forged_replies_close_nothing
in_direct_modes two_ways a_direct_flow_is_followed_across_a_gap
for stage in client-closed adopted established; do
	in_direct_modes two_ways a_syn_leaves_the_former_connection_its_backend $stage
done
in_direct_modes two_ways a_refused_syn_leaves_a_half_closed_flow_alone
two_ways flush_ends_the_former_connection_too dr
run_cases
