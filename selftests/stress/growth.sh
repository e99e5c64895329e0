#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The flow table grows and shrinks under connections that nothing could adopt.
#
#	client ---------- lb ---------- server
#	  flood      front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
use_two_cpus

HELD=50
# The table doubles at 32,768 flows.
FLOOD=35000

no_flow_is_missed() {
	service tcp snat "$back"
	act put lb silent udp "$vip:81" idle-timeout 3600000 backend "$stranger:9"
	act open held client tcp "$vip:80" count $HELD
	act repeat talk echo held

	act flood forger $FLOOD udp "$client:1024" "$vip:81"
	comes_to $((FLOOD + HELD)) info lb entries
	job_goes_on talk
	answers "unanswered=$FLOOD established=$HELD *" states lb

	# The flood's flows expire at the next sweep.
	act put lb silent udp "$vip:81" idle-timeout 1000 backend "$stranger:9"
	comes_to $HELD info lb entries
	job_goes_on talk 3
	job_was_clean talk
	answers "established=$HELD *" states lb
	counted placed=$((FLOOD + HELD)) adopted=0 expired=$FLOOD 'drop_redirect=*'
}

socket_rig
act attach forger client eth0
batch lb 'route replace blackhole 10.9.0.0/16' 'route replace blackhole fd00:9::/64'
add_case 4 1 'IPv4, fast path' no_flow_is_missed
add_case 6 0 IPv6 no_flow_is_missed
run_cases
