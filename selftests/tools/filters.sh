#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The filters of 'flows', and 'flush'. datapath/endings.sh has its resets in every mode.
#
#	client ---------- lb ---------- server
#	  eth0       front  back        eth0
#
# The client has the hosts 2, 3 and 4, which differ in their last three bits.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

second='' third=''

# Sets $second and $third, the other clients, and $pair, the prefix of the first two.
name_clients() {
	host second 1 3
	host third 1 4
	pair=${client//[][]/}/$((family == 4 ? 31 : 127))
}

# only tcp|udp N: the usual service, whose new flows all go to backend N of two.
only() {
	lineup "$1" 'idle-timeout 3600000' "1 weight $(($2 == 1))" "2 weight $(($2 == 2))"
}

# lists 'PORT...' WORD...: the client ports of the flows that match.
lists() {
	local ports=() fields

	ctl flows "${@:2}"
	while read -ra fields; do
		[[ ${fields[2]} != *:* ]] || ports[${fields[2]##*:}]=1
	done <<<"$REPLY"
	expect "flows ${*:2}" "${!ports[*]}" "$1"
}

# populate DIGITS: five connections of 'web' and a UDP flow of 'dns', from ports that start so.
populate() {
	name_clients
	only tcp 1
	act open a client tcp "$vip:80" from "$client:$1"1
	act open b client tcp "$vip:80" from "$second:$1"2
	only tcp 2
	act open c client tcp "$vip:80" from "$client:$1"3
	act open d client tcp "$vip:80" from "$third:$1"4
	act open e client tcp "$vip:80" from "$third:$1"5
	act abort e
	name=dns address=$vip:53 only udp 1
	act open f client udp "$vip:53" from "$client:$1"6
	eventually total_is web flows 4
}

each_filter_narrows_the_list() {
	local other_family=::/0

	((family == 4)) || other_family=0.0.0.0/0
	populate 200
	lists '2001 2002 2003 2004 2005 2006'
	lists '2001 2003 2006' client "$client"
	lists '2001 2002 2003' web client "$pair"
	lists 2003 client "$client:2003"
	lists '2001 2002 2003 2004 2005' web client "${pair%/*}/0"
	lists '' client "$other_family"
	expect "the answer" "$REPLY" 'No flow matches.'
	lists '2001 2002 2006' backend "${backend[1]}"
	lists '2003 2004 2005' backend "${backend[2]}:8080"
	lists '' backend "${backend[2]}:80"
	lists 2005 state closed
	lists 2004 web state established backend "${backend[2]}" client "$third"
}

server_has_forgotten() {
	inside server ss -Htn state established "dport = :$1"
	[[ ! $REPLY ]]
}

flush_ends_what_matches_and_nothing_else() {
	local set

	populate "20$family"
	act echo a
	act echo c
	remember
	json '[.service, .flows_ended, .dry_run]' --dry-run flush web client "$client"
	expect "the dry run" "$REPLY" '["web",2,true]'
	act echo a

	ctl flush web client "$client" backend "${backend[1]}"
	expect "the report" "$REPLY" 'web: 1 open flow ended'
	open_flows 3
	fails_with ECONNRESET echo a
	for set in b c d f; do
		act echo $set
	done
	eventually server_has_forgotten "20${family}1"

	ctl flush web
	expect "the report" "$REPLY" 'web: 3 open flows ended'
	for set in b c d; do
		fails_with ECONNRESET echo $set
	done
	total dns flows
	expect "the other service's flows" "$REPLY" 1
	unchanged
	act open again client tcp "$vip:80" from "$client:20${family}1"
	act echo again
}

a_flushed_udp_flow_is_placed_afresh() {
	only udp 1
	act open one client udp "$vip:80"
	only udp 2
	act echo one
	answers '1 0' stats lb web flows
	ctl flush web
	act echo one
	answers '0 1' stats lb web flows
}

a_service_may_be_named_like_a_filter() {
	name=client service tcp
	act open one client tcp "$vip:80" from "$client:3001"
	lists 3001 client
	lists 3001 client client "$client"
	ctl flush client state established
	expect "the report" "$REPLY" 'client: 1 open flow ended'
}

# refused PATTERN COMMAND...
refused() {
	local output

	! output=$("${@:2}" 2>&1) || fail "${*:2}: worked"$'\n'"$output"
	expect "${*:2}" "$output" "$1"
}

a_mistake_or_a_user_ends_nothing() {
	service tcp
	act open one client tcp "$vip:80"
	refused "*no service 'wbe'*" ringctl -n lb flush wbe
	refused "*no backend '${backend[8]}'*" ringctl -n lb flush web backend "${backend[8]}"
	refused '*CAP_NET_ADMIN*' nsenter --net=/run/netns/lb setpriv --bounding-set -net_admin ringctl flush web
	act echo one
}

socket_rig
plan_addresses client eth0 1 3 4
build client
each_family each_filter_narrows_the_list
two_ways flush_ends_what_matches_and_nothing_else
two_ways a_flushed_udp_flow_is_placed_afresh
once a_service_may_be_named_like_a_filter
once a_mistake_or_a_user_ends_nothing
run_cases
