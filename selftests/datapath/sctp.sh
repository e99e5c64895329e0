#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SCTP in every mode, with the kernel's own at both ends.
#
#	client ------ router ---+--- lb
#	                        +--- web1, web2, web3
#
# Each web host listens on port 3868 of its own address and of the VIP, and on port
# 2905 of all its addresses. A client is bound to all of its own, in both families.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"
# shellcheck source=../lib/health.sh
source "$HERE/lib/health.sh"

INIT=1 HEARTBEAT=4 ABORT=6 SHUTDOWN=7 COOKIE_ECHO=10 SHUTDOWN_COMPLETE=14

# sctp_service nat|snat|dr|ipip|gue [OPTION N]...: sets $to. NAT changes the port.
sctp_service() {
	mode=$1 to=$vip:80
	case $mode in
	nat) port=${port:-3868} service sctp "${@:2}" ;;
	snat) port=${port:-3868} service sctp "${@:2}" snat "$back" ;;
	*)
		to=$vip:3868
		direct_service sctp 3868 "${@:2}"
		;;
	esac
}

# sctp_figure NS NAME: from its SCTP statistics.
sctp_figure() {
	inside "$1" cat /proc/net/sctp/snmp
	[[ $REPLY =~ Sctp$2[[:space:]]+([0-9]+) ]] || fail "there is no figure $2"
	REPLY=${BASH_REMATCH[1]}
}

figure_is() {
	sctp_figure "$1" "$2"
	((REPLY == $3))
}

# without_offload NS...: the checksum is then computed, and the next host verifies it.
without_offload() {
	local ns

	for ns; do
		defer inside "$ns" ethtool -K eth0 tx on
		inside "$ns" ethtool -K eth0 tx off
	done
}

states_are() {
	ctl flows
	[[ $(grep -cw "$1" <<<"$REPLY") == "$2" ]]
}

# Messages of many packets are aggregates, and in a tunnel they meet its MTU.
lives_whole() {
	act open few client sctp "$to" count 3
	act echo few
	act echo few size 30000
	open_flows 3
	states_are established 3
	act close few
	eventually total_is web flows 0
	eventually states_are closed 3
}

associations_live_and_end() {
	[[ $1 == *nat ]] || use_carrier "$@"
	sctp_service "$1"
	lives_whole
	counted placed=3 adopted=0 fastpath=0 drop_too_big='*'
}

# checksums_are_right MODE NS...: these hosts compute them.
checksums_are_right() {
	without_offload "${@:2}"
	sctp_service "$1"
	lives_whole
}

a_damaged_packet_stays_damaged() {
	local errors

	pool=1 sctp_service nat
	sctp_figure web1 ChecksumErrors
	errors=$REPLY
	act chunk client "$client:5000" "$to" $INIT 77
	eventually states_are '\(answered\|closed\)' 1
	figure_is web1 ChecksumErrors "$errors"
	act chunk client "$client:5001" "$to" $INIT 77 damaged
	eventually figure_is web1 ChecksumErrors $((errors + 1))
}

a_short_packet_opens_nothing() {
	sctp_service nat
	act chunk client "$client:5000" "$to" $INIT 77 length 8
	act chunk client "$client:5000" "$to" $INIT 77 length 14
	act chunk client "$client:5000" "$to" $INIT 77 length 20
	eventually counter_reaches drop_malformed 3
	counted drop_malformed=3 placed=0
}

# peer_addresses NS: how many its associations know, together.
peer_addresses() {
	inside "$1" tail -n +2 /proc/net/sctp/remaddr
	REPLY=$(grep -c . <<<"$REPLY" || :)
}

has_peer_addresses() {
	peer_addresses "$1"
	((REPLY == $2))
}

each_end_knows_one_address_of_the_other() {
	without_offload client web1
	pool=1 port=2905 sctp_service "$1"
	act open one client sctp "$to"
	act echo one
	eventually has_peer_addresses client 1
	eventually has_peer_addresses web1 1
}

packets_with_a_wrong_tag_end_nothing() {
	local from type

	pool=1 sctp_service "$1"
	act open one client sctp "$to"
	act clients one
	from=$client:${REPLY##*:}
	# Not even a backend that drains loses the association to an INIT.
	ctl backend drain web "${backend[1]}:3868"
	for type in $INIT $COOKIE_ECHO $HEARTBEAT $SHUTDOWN $SHUTDOWN_COMPLETE $ABORT; do
		act chunk client "$from" "$to" "$type" 77
	done
	act chunk client "$from" "$to" $ABORT 77 reflected
	act echo one
	states_are established 1
	counted placed=1
	act close one
	eventually states_are closed 1
}

a_service_with_no_backend_aborts() {
	pool=0 sctp_service nat
	fails_with ECONNREFUSED open one client sctp "$to"
	fails_with ECONNREFUSED open one lb sctp "$to"
	counted drop_no_backend=some refusals=some
}

# Neither end sends anything, so only the sweep's own packets can end them.
deleting_a_backend_aborts_both_ends() {
	pool=1 sctp_service "$1"
	act open one client sctp "$to"
	act echo one
	eventually has_peer_addresses web1 1
	ctl backend del web "${backend[1]}:3868"
	eventually has_peer_addresses client 0
	eventually has_peer_addresses web1 0
	fails_with 'E@(CONNRESET|PIPE)' echo one
}

# Its delayed acknowledgments are out, so the next packet is the test's.
is_quiet() {
	local ns

	for ns in client web{1..3}; do
		# shellcheck disable=SC2016 # for awk; the field is the bytes not yet acknowledged
		inside "$ns" awk 'NR > 1 && $8' /proc/net/sctp/assocs
		[[ -z $REPLY ]] || return 1
	done
}

forget_flows() {
	eventually is_quiet
	act clear lb
	act baseline lb
}

an_association_is_adopted() {
	sctp_service "$1"
	act open few client sctp "$to" count 3
	forget_flows
	sctp_service "$1"
	act echo few
	act echo few
	counted adopted=3 placed=0
	eventually states_are established 3
	act close few
	eventually states_are closed 3
}

a_probe_finds_the_backend() {
	pool=1 sctp_service nat
	act open few client sctp "$to" count 4
	forget_flows
	sctp_service nat adopt 1
	act echo few
	answers '4 0 0' stats lb web flows
}

what_is_not_adopted_is_aborted() {
	sctp_service nat
	act open one client sctp "$to"
	forget_flows
	sctp_service nat adopt 2
	fails_with 'E@(CONNRESET|PIPE)' echo one
	counted drop_not_adopted=some
}

a_saved_association_is_restored() {
	sctp_service "$1"
	act open few client sctp "$to" count 3
	ctl save flows
	echo "$REPLY" >"$SCRATCH/flows"
	forget_flows
	sctp_service "$1"
	ctl restore flows "$SCRATCH/flows"
	act echo few
	act echo few
	counted restored=3 adopted=0
	act abort few
	eventually states_are closed 3
}

a_reload_keeps_associations_and_ties() {
	pool=1 sctp_service "$1" persist 600000
	act open few client sctp "$to" count 3
	eventually is_quiet
	run "$RINGLB_SRC/userspace/dist/ringlb-reload" 0
	expect "the report" "$REPLY" 'lb: restored 4 of 4 flows'
	ctl backend add web "${backend[2]}:3868" weight 1000
	act open more client sctp "$to" count 3
	act echo few
	answers '6 0' stats lb web flows
}

resends_soon() {
	defer act sysctl client sctp/rto_initial=3000
	act sysctl client sctp/rto_initial=300
}

a_refused_init_is_retried() {
	resends_soon
	apply "service web sctp $vip:80 retry on" "backend ${backend[1]}:9 weight 1000" \
		"backend ${backend[2]}:3868"
	act open few client sctp "$vip:80" count 2
	each_answer "${backend[2]}:3868" reached few
	counted retried=some drop_refusal=some
}

# The way to the backend is narrow, and only an error with the right tag says so.
errors_reach_the_client() {
	defer batch lb "route del ${backend[1]}"
	batch lb "route add ${backend[1]} dev eth0 mtu lock 1280"
	defer inside client ip -"$family" route flush cache
	resends_soon
	pool=1 sctp_service nat
	act open one client sctp "$to"
	act echo one size 5000
	counted icmp=some
}

ringd_checks_by_sctp() {
	apply "service web sctp $vip:3868 mode $1 check sctp $QUICK" "backend ${backend[1]}" \
		"service dead sctp $vip:9 mode $1 check sctp $QUICK" "backend ${backend[1]}"
	# shellcheck disable=SC2119 # with no options
	start_ringd
	health_is 1 dead
	ctl backend add web "${backend[2]}" wait
	json '.services[0].backends[1].health_reason' show web
	expect "the reason" "$REPLY" '@(connected|null)'
	open_flows 0
}

a_stateful_firewall_follows_it() {
	firewall lb <<-EOF
		table inet filter {
			chain forward {
				type filter hook forward priority 0; policy drop;
				ct state established accept
				ct state new sctp dport 3868 accept
			}
		}
	EOF
	sctp_service snat
	lives_whole
}

a_backend_on_loopback_serves_it() {
	act serve lb sctp 127.0.0.1:3868
	act put lb web sctp "$vip:80" backend 127.0.0.1:3868
	to=$vip:80
	resends_soon
	lives_whole
}

# one_each FUNCTION WORDS WORDS: its arguments in IPv4, and in IPv6.
# shellcheck disable=SC2086
one_each() {
	add_case 4 0 IPv4 "$1" $2
	add_case 6 0 IPv6 "$1" $3
}

run modprobe sctp
health_rig
# Or Linux would not use its private address towards a VIP that is not private.
act sysctl client sctp/addr_scope_policy=0
act sysctl lb sctp/addr_scope_policy=0 ipv4/conf/{all,eth0}/send_redirects=0
for n in 1 2 3; do
	act serve "web$n" sctp {"10.2.0.1$n","[fd00:2::1$n]",192.0.2.1,'[2001:db8::1]'}:3868 '[::]:2905'
done
each_family_fast associations_live_and_end nat
each_family_fast associations_live_and_end dr
add_case 4 1 IPv4 associations_live_and_end ipip over IPv6
add_case 6 1 IPv6 associations_live_and_end gue over IPv4
one_each checksums_are_right 'snat client web1 web2 web3' 'gue lb'
one_each each_end_knows_one_address_of_the_other dr nat
one_each packets_with_a_wrong_tag_end_nothing nat dr
one_each an_association_is_adopted dr nat
one_each a_saved_association_is_restored snat ipip
one_each a_reload_keeps_associations_and_ties gue snat
one_each deleting_a_backend_aborts_both_ends ipip snat
one_each ringd_checks_by_sctp nat dr
each_family a_service_with_no_backend_aborts
each_family errors_reach_the_client
once a_damaged_packet_stays_damaged
once a_short_packet_opens_nothing
once a_backend_on_loopback_serves_it
once a_probe_finds_the_backend
once a_stateful_firewall_follows_it
add_case 6 0 IPv6 what_is_not_adopted_is_aborted
add_case 6 0 IPv6 a_refused_init_is_retried
run_cases
