#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The flow table, packet by packet: states, expiry, adoption, reuse and races.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

tcp_goes_through_its_states() {
	service tcp
	flow tcp
	first_request
	answers 'unanswered=1 fast=0' states lb
	flags=SA reply 0
	answers 'answered=1 fast=0' states lb
	# A forger cannot know the backend's sequence number.
	ack=$((ack + 100000)) request 0
	answers 'answered=1 fast=0' states lb
	request 0
	exchange
	exchange
	answers "established=1 fast=$fastpath" states lb
	flags=FA request 0
	answers 'closing=1 *' states lb
	reply 100
	open_flows 1
	flags=FA reply 0
	request 0
	answers 'closed=1 *' states lb
	open_flows 0
	counted placed=1
}

sequence_numbers_wrap() {
	service tcp
	flow tcp
	seq=$((2 ** 32 - 15)) ack=$((2 ** 32 - 1))
	establish
	answers 'established=1 *' states lb
	finish
	open_flows 0
}

a_reset_closes_the_flow() {
	service tcp
	flow tcp
	establish
	flags=R "$1" 0
	open_flows 0
	answers 'closed=1 *' states lb
}

a_repeated_syn_is_the_same_flow() {
	service tcp
	flow tcp
	seq=1000 first_request
	ctl backend set web "$to" weight 0
	handshake
	counted placed=1
}

stray_segments_neither_end_a_flow_nor_leak() {
	local far=$((2 ** 30)) stray

	service tcp
	flow tcp
	establish
	# With its backend draining, a flow that was placed afresh would move.
	ctl backend drain web "$to"
	for stray in A R RA FA S SA -; do
		flags=$stray seq=$((seq + far)) ack=$((ack + far)) request 0
		# A SYN from the backend is no stray: it has accepted a new connection.
		[[ $stray == S* ]] || flags=$stray seq=$((seq + far)) ack=$((ack + far)) reply 0
		answers 'established=1 *' states lb
		exchange
	done
	silence
	counted placed=1
	finish
	open_flows 0
}

# The argument says how the last connection from that port ended. For one that has
# not quite ended, or whose backend is down, see strays.sh.
a_reused_port_avoids_a_draining_backend() {
	local old

	service tcp
	flow tcp
	establish
	old=$to
	ctl backend drain web "$old"
	exchange
	case $1 in
	closed) finish ;;
	reset) flags=R request 0 ;;
	esac

	flow tcp
	seq=900000
	flags=S send_request 0
	# At once: the first SYN, and not a later one.
	answers "tcp $from !($old) $words ttl 63" capture back now
	read -r _ _ to _ <<<"$REPLY"
	flags=SA reply 0
	exchange
	open_flows 1
	counted placed=2
}

# The SYN could be a blind one, so only the backend's answer gives it away.
a_port_reused_with_no_close_avoids_a_draining_backend() {
	local old

	service tcp
	flow tcp
	establish
	old=$to
	ctl backend drain web "$old"
	seq=900000 first_request
	flags=SA seq=900001 ack=700000 send_reply 0
	silence
	to="!($old)" seq=900000
	handshake
	open_flows 1
}

# Too far along the ring for a walk to reach the others.
adoption_agrees_with_placement_when_most_weight_is_down() {
	local each placed=()

	act put lb web tcp "$vip:80" vnodes 2 backend "${backend[1]}" weight 9000 \
		backend "${backend[2]}" backend "${backend[3]}"
	mark_down "${backend[1]}"
	for each in {0..15}; do
		flow tcp "$client:$((40000 + each))"
		first_request
		placed+=("$to")
	done
	ctl service set web idle-timeout 1ms
	comes_to 0 info lb entries
	ctl service set web idle-timeout 1h
	for each in {0..15}; do
		flow tcp "$client:$((40000 + each))"
		to=${placed[each]}
		request
	done
	counted placed=16 adopted=16
}

an_idle_flow_expires_and_is_adopted() {
	local old

	service "$1"
	flow "$1"
	establish
	old=$to
	service "$1" idle-timeout 1
	comes_to 0 info lb entries
	open_flows 0
	counted expired=some

	act baseline lb
	service "$1"
	exchange
	expect "the backend" "$to" "$old"
	open_flows 1
	[[ $1 == udp ]] || counted adopted=1 placed=0
}

traffic_keeps_a_flow_alive() {
	local end

	service udp idle-timeout 3000
	flow udp
	establish
	end=$((${EPOCHREALTIME/./} + 4500000))
	while ((${EPOCHREALTIME/./} < end)); do
		request
		pause 0.1
	done
	counted placed=1 expired=0
}

# The host's own routing sends the VIP out of the back, so that it shows what is left to it.
adopt_pass_takes_only_new_connections() {
	service tcp
	ctl service set web adopt pass
	flow tcp
	send_request 10
	sees back "tcp $from $via $words ttl 63"
	act send front "icmp too-big $client $vip mtu 1300 quoting tcp $via $from A 5000 1010"
	sees back "icmp too-big $client $vip mtu 1300 quoting tcp $via $from"
	answers 0 info lb entries
	establish
	counted placed=1 adopted=0
}

adoption_ignores_draining() {
	local old

	service tcp
	flow tcp
	establish
	old=$to
	act clear lb
	service tcp
	ctl backend drain web "$old"
	exchange
	counted placed=1 adopted=1
}

# The client's packet need not wait for the sweep, which resets both ends as well.
a_deleted_backend_resets_its_senders_and_is_not_leaked() {
	service tcp
	flow tcp
	establish
	ctl backend del web "$to"
	send_reply 10
	send_request 10
	counter refusals
	expect refusals "$REPLY" 1
	sees back "tcp $from $to R?(A) *"
	for _ in refusal sweep; do
		sees front "tcp $via $from R?(A) @($ack|$((ack - 10))) * len 0 ttl !(* *)"
	done
	send_reply 10
	silence
	entry_has state closed
	open_flows 0
	counted drop_backend_gone=1 drop_late_reply=2 refusals=1
}

udp_leaves_a_deleted_backend_at_once() {
	local old

	service udp
	flow udp
	establish
	old=$to
	ctl backend del web "$old"
	send_reply 10
	silence
	to="!($old)"
	exchange
	open_flows 1
	counted placed=2 drop_late_reply=1
}

an_empty_service_refuses() {
	pool=0 service "$1"
	flow "$1"
	flags=S send_request 0
	sees_refusal
	counted drop_no_backend=1 refusals=1
	answers 0 info lb entries
}

# The stack never answers a reset either, so only the counter shows that none was tried.
a_reset_is_not_refused() {
	pool=0 service tcp
	flow tcp
	flags=R send_request 0
	silence
	counted drop_no_backend=1 refusals=0 refusals_limited=0
}

# Sends more of the flood, and adds it to $sent. The debug kernel may be too slow to
# refuse 1,000 packets in a second, so there the flood also ends by its size.
flood_is_limited() {
	act flood front 1200 "$protocol $from $via $words"
	sent=$((sent + 1200))
	counter_reaches refusals_limited 1 || [[ -v RINGLB_DEBUG_KERNEL && $sent -ge 6000 ]]
}

# The limit is reached, and lets 1,000 through in each second that the flood begins.
refusals_are_rate_limited() {
	local sent=0 start seconds refused

	pool=0 service "$1"
	flow "$1" "$client:1024"
	flags=S segment seq ack 0
	# Until the allowance that earlier cases drew on is renewed.
	pause 1.1
	clock
	start=$REPLY
	eventually flood_is_limited
	clock
	seconds=$(((REPLY - start) / 1000 + 1))
	counter refusals
	refused=$REPLY
	holds "$refused >= 1000 && $refused <= 1000 * $seconds"
	counted drop_no_backend=$sent refusals_limited=$((sent - refused))
}

a_closed_flow_gives_up_its_port() {
	pool=1 service tcp
	pool=1 name=other address=$vip2:80 service tcp
	flow tcp
	establish
	finish
	flow tcp "$from" "$vip2:80"
	establish
	counted placed=2 remapped=0 'evict_answered=*'
}

two_cpus_make_one_flow() {
	service "$@"
	flow "$1" "$client:1024"
	flags=S segment seq ack 0
	answers '1200 600' race front back 600 "$1 $from $via $words"
	open_flows 600
	answers 600 info lb entries
	counted placed=600
}

two_cpus_make_one_flow_with_snat() {
	two_cpus_make_one_flow "$1" snat "$back"
}

wire_rig
each_way tcp_goes_through_its_states
each_way sequence_numbers_wrap
each_way a_reset_closes_the_flow request
each_way a_reset_closes_the_flow reply
each_family a_repeated_syn_is_the_same_flow
each_way stray_segments_neither_end_a_flow_nor_leak
for how in closed reset; do
	each_way a_reused_port_avoids_a_draining_backend $how
done
each_way a_port_reused_with_no_close_avoids_a_draining_backend
once adoption_agrees_with_placement_when_most_weight_is_down
each_family_fast an_idle_flow_expires_and_is_adopted udp
each_family an_idle_flow_expires_and_is_adopted tcp
add_case 4 1 'fast path' traffic_keeps_a_flow_alive
each_family adoption_ignores_draining
each_way adopt_pass_takes_only_new_connections
each_way a_deleted_backend_resets_its_senders_and_is_not_leaked
each_way udp_leaves_a_deleted_backend_at_once
for_tcp_and_udp each_way an_empty_service_refuses
each_family a_reset_is_not_refused
each_way a_closed_flow_gives_up_its_port
use_two_cpus
each_way two_cpus_make_one_flow tcp
each_family two_cpus_make_one_flow udp
each_family two_cpus_make_one_flow_with_snat udp
# Last, since they use up the allowance.
add_case 4 0 IPv4 refusals_are_rate_limited tcp
add_case 6 0 IPv6 refusals_are_rate_limited udp
run_cases
