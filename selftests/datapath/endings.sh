#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How connections end: how long a half-closed one is kept, and what becomes of one
# that is cut because its backend is gone.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

IDLE=3600
LONG="idle-timeout $((IDLE * 1000))"

# opened MODE: the service, with backend 1 alone, and an established flow.
opened() {
	use_mode "$1"
	lineup tcp "$LONG" 1
	flow tcp
	establish
	# In a direct mode, only this shows how much the backend has sent.
	request 0
}

restarts_idle_time() {
	local start idle

	pause 0.1
	clock
	start=$REPLY
	"$@"
	act entry lb "$from" idle
	idle=$REPLY
	clock
	((idle <= REPLY - start))
}

# is_use, is_no_use COMMAND...: it makes the flow's idle time start again, or not.
# The kernel's tick can lag behind the clock, so the first may take several tries.
is_use() {
	eventually restarts_idle_time "$@"
}

is_no_use() {
	local before

	pause 0.1
	act entry lb "$from" idle
	before=$REPLY
	"$@"
	act entry lb "$from" idle
	holds "$REPLY >= $before"
}

# fin_again request|reply
fin_again() {
	if [[ $1 == request ]]; then
		flags=FA seq=$((seq - 1)) request 0
	else
		flags=FA ack=$((ack - 1)) reply 0
	fi
}

# The second argument says who closes first, and the third who goes on sending.
a_half_closed_connection_lasts_for_the_idle_timeout() {
	opened "$1"
	flags=FA "$2" 0
	entry_has state closing
	entry_has lifetime $IDLE
	open_flows 1

	# A client that has gone repeats its FIN, and anyone can send a SYN.
	is_no_use fin_again "$2"
	seq=900000 is_no_use first_request
	is_use "$3" 100
	is_use "$2" 0

	flags=FA "$3" 0
	entry_has state closed
	entry_has lifetime 60
	open_flows 0
}

a_direct_flow_lasts_two_minutes_from_its_last_packet() {
	opened "$1"
	flags=FA request 0
	open_flows 0
	entry_has state closed
	entry_has lifetime 120

	# The answer comes after the ring has changed.
	lineup tcp "$LONG" '1 weight 0' 2
	reply 30000
	is_use request 0
	entry_has lifetime 120
	counted placed=1 adopted=0
}

# Each end gets a reset with the very number that it expects next (RFC 5961, 3).
both_ends_are_reset() {
	sees front "tcp $via $from R?(A) $ack * len 0 ttl !(* *)"
	backend_sees "R?(A) $seq * len 0 ttl !(* *)"
	silence
}

# lose_the_backend deleted|overdue|flushed
lose_the_backend() {
	case $1 in
	deleted) lineup tcp "$LONG" 2 ;;
	overdue) lineup tcp "$LONG" '1 state 1 deadline 1' 2 ;;
	flushed) ctl flush web backend "${backend[1]}" ;;
	esac
}

a_cut_connection_is_reset_and_stays_cut() {
	opened "$1"
	keep cut
	# Neither of these has a connection to reset.
	flow tcp "$client:40001"
	first_request
	flow tcp "$client:40002"
	handshake
	flags=R request 0
	lineup tcp "$LONG" '1 weight 0' 2
	flow tcp "$client:40003"
	handshake
	keep spared

	lose_the_backend "$2"
	resume cut
	both_ends_are_reset
	counted refusals=0
	entry_has state closed
	entry_has lifetime $IDLE
	resume spared
	exchange

	# The client missed its reset, and the backend is back.
	lineup tcp "$LONG" '1 state 0' '2 weight 0'
	resume cut
	send_request 10
	sees_refusal

	flow tcp
	to=${backend[1]}:80 seq=900000
	establish
	counted placed=5 adopted=0 drop_backend_gone=1 refusals=1
}

a_half_closed_connection_is_cut_too() {
	opened "$1"
	flags=FA "$2" 0
	lose_the_backend deleted
	both_ends_are_reset
}

# An acknowledgment is overtaken by the data that was sent after it.
a_late_segment_does_not_spoil_the_resets() {
	opened nat
	reply 10
	ack=$((ack - 10)) reply 0
	request 10
	seq=$((seq - 10)) request 0
	lose_the_backend deleted
	both_ends_are_reset
}

resets_have_come() {
	act discard
	resets=$((resets + REPLY))
	((resets >= $1))
}

# More than the 1,000 refusals that a second allows.
every_cut_connection_is_reset() {
	local resets=0

	use_mode nat
	lineup tcp '' 1
	flow tcp
	dials 1100 1024
	lose_the_backend deleted
	eventually resets_have_come 2200
	silence
	expect resets $resets 2200
	counted refusals=0 refusals_limited=0
}

# The other service's resets show that the sweep has been.
a_deleted_service_resets_nothing_and_can_adopt_again() {
	opened "$1"
	keep orphan
	name=other address=$vip2:80 lineup tcp '' 3
	flow tcp "$client:40001" "$vip2:80"
	handshake

	act begin lb
	act stage_delete web
	act commit
	name=other address=$vip2:80 lineup tcp '' 4
	both_ends_are_reset

	lineup tcp '' 1
	resume orphan
	exchange
	silence
	counted adopted=1
}

wire_rig
distinct_backends
batch lb 'link set front txqueuelen 2000' 'link set back txqueuelen 2000'
in_nat_modes two_ways a_half_closed_connection_lasts_for_the_idle_timeout request reply
in_nat_modes two_ways a_half_closed_connection_lasts_for_the_idle_timeout reply request
in_direct_modes two_ways a_direct_flow_lasts_two_minutes_from_its_last_packet
in_each_mode two_ways a_cut_connection_is_reset_and_stays_cut deleted
add_case 6 0 IPv6 a_cut_connection_is_reset_and_stays_cut snat flushed
add_case 4 1 'IPv4, fast path' a_cut_connection_is_reset_and_stays_cut dr flushed
add_case 6 1 'IPv6, fast path' a_cut_connection_is_reset_and_stays_cut ipip flushed
add_case 4 0 IPv4 a_cut_connection_is_reset_and_stays_cut gue flushed
add_case 6 0 IPv6 a_cut_connection_is_reset_and_stays_cut nat overdue
add_case 4 1 'IPv4, fast path' a_cut_connection_is_reset_and_stays_cut dr overdue
add_case 4 0 IPv4 a_half_closed_connection_is_cut_too nat request
add_case 6 1 'IPv6, fast path' a_half_closed_connection_is_cut_too snat reply
two_ways a_late_segment_does_not_spoil_the_resets
once every_cut_connection_is_reset
add_case 6 1 'IPv6, fast path' a_deleted_service_resets_nothing_and_can_adopt_again nat
add_case 4 0 IPv4 a_deleted_service_resets_nothing_and_can_adopt_again dr
run_cases
