#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Packets of every shape come out translated, whole and with right checksums.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

established() {
	service "$1"
	flow "$1"
	establish
}

# The arguments are the protocol, a length, and details of lib/actor/packet.h.
checksums_are_right() {
	service "$1"
	flow "$1"
	flags=S request "$2" "${*:3}"
	flags=SA reply "$2" "${*:3}"
	for _ in 1 2 3; do
		request "$2" "${*:3}"
		reply "$2" "${*:3}"
	done
	fast_path_was_used
}

offloads_on() {
	act offload front on
	act offload back on
	defer act offload front off
	defer act offload back off
}

a_partial_checksum_is_left_to_the_device() {
	offloads_on
	checksums_are_right "$1" 101 partial
}

a_wrong_checksum_stays_wrong() {
	established "$1"
	request 10 bad-checksum bad-checksum
	reply 10 bad-checksum bad-checksum
	fast_path_was_used
}

a_zero_udp_checksum_stays_zero() {
	service udp
	flow udp
	for _ in 1 2 3; do
		request 10 no-checksum no-checksum
		reply 10 no-checksum no-checksum
	done
	fast_path_was_used
}

# Adding a packet's checksum to one of its ports makes the checksum zero, which
# UDP must send as 0xffff.
a_udp_checksum_never_becomes_zero() {
	local ends

	pool=1 service udp
	for ends in "$client:1 ${backend[1]}:8080" "$vip:80 $client:1"; do
		act checksum udp "$ends" len 10
		flow udp "$client:$((1 + REPLY))"
		establish
	done
	fast_path_was_used
}

a_tcp_aggregate_stays_whole() {
	offloads_on
	established tcp
	request 30000 'gso 1000' 'gso 1000'
	reply 30000 'gso 1000 linear 14' 'gso 1000'
	fast_path_was_used
	open_flows 1
	# The sequence number has kept up, or this reset would not count.
	flags=R request 0
	open_flows 0
}

a_tcp_aggregate_is_cut_up_right() {
	local offset

	established tcp
	send_request 5000 'gso 1000 linear 14'
	send_reply 5000 'gso 1000'
	for offset in 5000 4000 3000 2000 1000; do
		sees back "tcp $from $to A $((seq - offset)) $((ack - 5000)) len 1000 ttl 63"
		sees front "tcp $via $from A $((ack - offset)) $seq len 1000 ttl 63"
	done
	silence
}

options_are_kept() {
	service "$1"
	flow "$1"
	flags=S request 0 options options
	flags=SA reply 0 options options
	for _ in 1 2; do
		exchange
		request 10 options options
		reply 10 options options
	done
	request 5000 'options linear 14' options
	counted placed=1
}

# A datagram may leave whole if its pieces had no DF bit and the link is wide.
fragments_come_in_any_order() {
	local order number=0 whole='?(fragments *)'

	service "$1"
	for order in 0,1,2 2,1,0 1,2,0 0,2,2,1; do
		flow "$1" "$client:$((40000 + number++))"
		[[ $1 == udp ]] || establish
		for _ in 1 2; do
			send_request 3000 "fragments $order"
			sees back "$1 $from ${to:-*} $words ttl 63?( )$whole"
			read -r _ _ to _ <<<"$REPLY"
			send_reply 3000 "fragments $order"
			sees front "$1 $via $from $words ttl 63?( )$whole"
			exchange
		done
	done
	silence
	counted placed=4
}

fragments_can_have_options() {
	established udp
	send_request 3000 'options fragments 2,0,1'
	sees back "udp $from $to len 3000 ttl 63 options?( fragments *)"
	send_reply 3000 'options fragments 1,0,2'
	sees front "udp $via $from len 3000 ttl 63 options?( fragments *)"
}

fragments_for_others_are_not_held() {
	service udp
	act send front udp "$client:40000" "${backend[8]}:53" len 3000 fragments 1
	answers "udp $client ${backend[8]} fragment at 1200" capture back now piece
	answers '' counters lb
}

neighbouring_ports_and_protocols_are_left_alone() {
	local packet

	address=$vip:80-81 service udp
	for packet in "udp $client:40000 $vip:79" "udp $client:40000 $vip:82" \
		"udp $client:40000 $vip2:80" "tcp $client:40000 $vip:80 S 1 0"; do
		act send front "$packet"
		sees back "$packet len 0 ttl 63"
	done
	act send back udp "${backend[1]}:8080" "$client:40000"
	sees front "udp ${backend[1]}:8080 $client:40000 len 0 ttl 63"
	answers '' counters lb
}

wire_rig
batch lb 'link set front mtu 9000' 'link set back mtu 9000'
for shape in 0 101 '101 partial' '101 verified' '5001 linear 14' '5001 partial linear 14'; do
	# shellcheck disable=SC2086 # words
	for_tcp_and_udp each_way checksums_are_right $shape
done
for_tcp_and_udp each_way a_partial_checksum_is_left_to_the_device
for_tcp_and_udp each_way a_wrong_checksum_stays_wrong
each_way a_zero_udp_checksum_stays_zero
each_way a_udp_checksum_never_becomes_zero
each_way a_tcp_aggregate_stays_whole
each_way a_tcp_aggregate_is_cut_up_right
for_tcp_and_udp each_way options_are_kept
for_tcp_and_udp each_way fragments_come_in_any_order
each_way fragments_can_have_options
each_family_fast fragments_for_others_are_not_held
each_family_fast neighbouring_ports_and_protocols_are_left_alone
run_cases
