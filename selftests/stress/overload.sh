#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Floods from forged addresses, at ten times max-flows, beside real clients.
#
#	client ---------- lb ---------- server
#	  flood      front  back
#
# The backends answer the flood, so that its flows are not merely unanswered.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

MAX_FLOWS=100
# With two services, the last eighth is kept for one that holds little.
FLOODED=$((MAX_FLOWS - MAX_FLOWS / 8))

# The arguments are a protocol, and the TCP flags of the flood.
a_flood_harms_no_client() {
	local head='' step

	[[ $1 == udp ]] || head="$2 1 1"
	limit_flows $MAX_FLOWS
	service tcp
	name=datagrams service udp
	act open held client tcp "$vip:80" count 20
	act echo held

	# A client meets a bounded part of the flood. On a busy machine an endless one
	# could turn so small a table over while a handshake waits for a CPU.
	for step in {1..10}; do
		act flood forger $MAX_FLOWS "$1 $stranger:$((step * 1000)) $vip:80 $head"
		comes_to "@($((FLOODED - 1))|$FLOODED)" info lb entries
		act repeat flood rounds 1 flood forger 8 "$1 $stranger:$((step * 1000 + 500)) $vip:80 $head"
		act visit new client tcp "$vip:80"
		job_was_clean flood
		act info lb entries
		holds "$REPLY <= $MAX_FLOWS"
	done
	act counters lb
	expect "the counters" "$REPLY" '*evict_*'
	counted 'evict_unanswered=*' 'evict_answered=*'

	# An evicted connection would be adopted again, and would not notice.
	act baseline lb
	act echo held
	counted adopted=0 placed=0
	answers '*established=20 *' states lb
}

# fill tcp|udp COUNT: that many real flows, in the set 'held', fill the table.
fill() {
	limit_flows "$2"
	service "$1"
	act open held client "$1" "$vip:80" count "$2"
	act echo held
	act echo held
}

protected_flows_are_never_evicted() {
	fill tcp 30
	act flood forger 50 tcp "$stranger:1024" "$vip:80" S 1 0
	eventually counter_reaches drop_table_full 50
	act echo held
	counted placed=30 adopted=0 drop_table_full=50
}

unanswered_flows_give_way_first() {
	fill udp 20
	limit_flows 60
	act put lb silent udp "$vip:81" backend "$stranger:9"
	act flood forger 400 udp "$client:1024" "$vip:81"
	eventually counter_reaches placed 420
	act echo held
	counted placed=420 evict_unanswered=$((420 - (60 - 60 / 8))) 'drop_redirect=*'
}

answered_flows_give_way_before_active_ones() {
	fill udp 20
	limit_flows 60
	act open once client udp "$vip:80" count 100
	act echo held
	counted placed=120 evict_answered=60
}

active_udp_flows_give_way_last() {
	fill udp 20
	act open more client udp "$vip:80"
	counted placed=21 evict_active=1
}

a_drop_is_shown_and_traced() {
	local tracing=/sys/kernel/debug/tracing drops

	pool=0 service udp
	echo >$tracing/trace
	echo 1 >$tracing/events/ringlb/ringlb_drop/enable
	fails_with ECONNREFUSED open one client udp "$vip:80"
	echo 0 >$tracing/events/ringlb/ringlb_drop/enable
	expect "the trace" "$(<$tracing/trace)" '*ringlb_drop: *no_backend*'
	json .counters.drop_no_backend show
	drops=$REPLY
	holds "$drops > 0"
	ctl
	expect "ringctl" "$REPLY" "*drop_no_backend+( )$drops *"
}

socket_rig
act attach forger client eth0
# With cookies the server keeps nothing for a forged SYN, and answers it only once.
act sysctl server ipv4/tcp_syncookies=2
each_way a_flood_harms_no_client tcp S
each_way a_flood_harms_no_client tcp A
each_way a_flood_harms_no_client udp
each_family_fast protected_flows_are_never_evicted
each_family_fast unanswered_flows_give_way_first
each_family_fast answered_flows_give_way_before_active_ones
each_family_fast active_udp_flows_give_way_last
each_family a_drop_is_shown_and_traced
run_cases
