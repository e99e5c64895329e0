#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real connections while backends come, drain and go, and while the module does.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# Each step adds a backend, reweights one, or drains or restores one. Those
# that were added are deleted again to make room, and never have a held flow.
no_connection_breaks_in_a_thousand_changes() {
	local weight=(- 1 1 1 1) state=(- 0 0 0 0) step i line

	pool=4 service tcp
	act open held client tcp "$vip:80" count 20
	act open busy client tcp "$vip:80" count 4
	act repeat traffic pause 40 echo busy
	RANDOM=$family$fastpath
	for ((step = 0; step < 1000; step++)); do
		i=$((RANDOM % 4 + 1))
		if ((step % 2)); then
			weight[i]=$(((weight[i] + 1 + RANDOM % 4) % 5))
		else
			state[i]=$((!state[i]))
		fi
		line="backend ${backend[step % 4 + 5]}:8080"
		for i in 1 2 3 4; do
			line+=" backend ${backend[i]}:8080 weight ${weight[i]} state ${state[i]}"
		done
		act put lb web tcp "$vip:80" vnodes 8 fastpath "$fastpath" "$line"
		((step % 200)) || act echo held
	done
	job_was_clean traffic
	act echo held
	open_flows 24
	fast_path_was_used placed=24 adopted=0
}

a_draining_backend_keeps_its_flows_and_gets_no_more() {
	local before

	service "$1"
	act open old client "$1" "$vip:80" count 12 from "$client:$((22000 + fastpath * 100))"
	act reached old
	before=$REPLY
	expect "the backends" "$before" "*${backend[1]}:8080*"
	ctl backend drain web "${backend[1]}:8080"
	act open new client "$1" "$vip:80" count 15
	each_answer "!(${backend[1]}:8080)" reached new
	act echo old
	answers "$before" reached old

	[[ $1 == tcp ]] || return 0
	act abort old
	act open again client tcp "$vip:80" count 12 from "$client:$((22000 + fastpath * 100))"
	each_answer "!(${backend[1]}:8080)" reached again
}

# lone_flows tcp|udp COUNT [OPTION]...: the set 'lone' is on backend 1, and
# backend 2 has just been added.
lone_flows() {
	pool=1 service "$1" "${@:3}"
	act open lone client "$1" "$vip:80" count "$2"
	act echo lone
	act echo lone
	pool=2 service "$1" "${@:3}"
}

# The client is reset, or its next datagram reaches the backend that is left.
flows_are_cut_off() {
	if [[ $1 == tcp ]]; then
		fails_with ECONNRESET echo lone
		# The sweep may have reset the client before it sent anything to refuse.
		counted 'drop_backend_gone=*' 'drop_late_reply=*' adopted=0
	else
		act echo lone
		each_answer "${backend[2]}:8080" reached lone
	fi
}

a_delete_cuts_flows_off_at_once() {
	lone_flows "$1" 3
	ctl backend del web "${backend[1]}:8080"
	flows_are_cut_off "$1"
}

# start_drain [WORD]...: 'drain ... wait' in the background, as $drainer.
start_drain() {
	ringctl -n lb backend drain web "${backend[1]}:8080" "$@" wait &>"$SCRATCH/drain" &
	drainer=$!
	defer end_drain
	comes_to "*${backend[1]}:8080\*1,draining*" config lb
}

end_drain() {
	kill -KILL "$drainer" 2>/dev/null || true
}

drain_has_said() {
	REPLY=$(<"$SCRATCH/drain")
	matches "$REPLY" "$1"
}

drain_has_ended() {
	! kill -0 "$drainer" 2>/dev/null
}

drain_returns() {
	eventually drain_has_ended
	wait "$drainer" || fail "ringctl's status was $?: $(<"$SCRATCH/drain")"
}

wait_shows_the_flows_falling_and_returns_at_none() {
	pool=1 service tcp
	act open first client tcp "$vip:80" count 7
	lone_flows tcp 6
	start_drain deadline 5m
	eventually drain_has_said '*13 open*'
	act close lone
	eventually drain_has_said '*13 open*: 7 open*'
	! drain_has_ended || fail "ringctl did not wait"
	act close first
	drain_returns
}

wait_counts_udp_flows_until_they_are_idle() {
	lone_flows udp 13
	start_drain
	eventually drain_has_said '*13 open*'
	act put lb web udp "$vip:80" fastpath "$fastpath" idle-timeout 500 \
		backend "${backend[1]}:8080"
	drain_returns
	open_flows 0
}

wait_returns_at_the_deadline() {
	lone_flows tcp 3
	ctl backend drain web "${backend[1]}:8080" deadline 500ms wait
	flows_are_cut_off tcp
}

the_deadline_holds_without_ringctl() {
	lone_flows "$1" 3
	start_drain deadline 2s
	end_drain
	wait "$drainer" 2>/dev/null || true
	comes_to '0 0' stats lb web flows
	flows_are_cut_off "$1"
}

a_service_with_only_draining_backends_refuses() {
	act put lb web "$1" "$vip:80" fastpath "$fastpath" backend "${backend[1]}:8080" state 1
	fails_with ECONNREFUSED open one client "$1" "$vip:80"
	counted drop_no_backend=some refusals=some
}

an_idle_connection_works_after_its_entry_has_expired() {
	service tcp
	act open idle client tcp "$vip:80" count 10
	act echo idle
	# Long enough for the last delayed acknowledgment to find its flow.
	service tcp idle-timeout 500
	comes_to 0 info lb entries
	service tcp
	act baseline lb
	act echo idle size 5000
	counted adopted=10
	open_flows 10
}

# Only a request brings a flow back, so the connections that must live are idle.
connections_outlive_an_unload_under_traffic() {
	service tcp
	name=datagrams service udp
	act open held client tcp "$vip:80" count 10
	act echo held
	act repeat streams visit streams client tcp "$vip:80" size 20000 timeout 100
	act repeat datagrams visit datagrams client udp "$vip:80" timeout 100
	job_goes_on streams
	job_goes_on datagrams
	act unload
	act stop

	run modprobe ringlb
	act baseline lb
	service tcp
	act echo held size 5000
	counted adopted=some
}

# On a large ring the module works out what an edit moves, and 'plan' never asks it.
an_edit_moves_just_what_its_plan_said() {
	local head="service web tcp $vip:80 vnodes 8192" edit planned i
	local -A line=()

	for i in {1..8}; do
		line[$i]="backend ${backend[i]} weight 3"
	done
	line[2]+=' state draining' line[3]+=' id z' line[4]+=' backup on'
	unset 'line[8]'
	ctl apply - <<<"$head${line[*]/#/$'\n'}"
	while read -r i edit; do
		case $edit in
		del) unset "line[$i]" ;;
		*) line[$i]="backend ${backend[i]} ${edit#* }" ;;
		esac
		json '.services[0].moved' plan - <<<"$head${line[*]/#/$'\n'}"
		planned=$REPLY
		expect "the plan" "$planned" '0.*'
		# shellcheck disable=SC2086 # its words
		json '.services[0].moved' backend ${edit%% *} web "${backend[i]}" ${edit##@(del|set|add)}
		expect "what '$edit' moved" "$REPLY" "$planned"
	done <<-EOT
		1 set weight 4
		3 set weight 1 id z
		8 add weight 5
		5 del
		2 set weight 3 state active
	EOT
}

socket_rig
# A reply that finds no flow goes out untranslated, and the client would reset it.
batch client 'route add blackhole 10.2.0.0/16' 'route add blackhole fd00:2::/64'
add_case 4 0 IPv4 no_connection_breaks_in_a_thousand_changes
add_case 6 1 'IPv6, fast path' no_connection_breaks_in_a_thousand_changes
for_tcp_and_udp each_way a_draining_backend_keeps_its_flows_and_gets_no_more
for_tcp_and_udp each_way a_delete_cuts_flows_off_at_once
each_way wait_shows_the_flows_falling_and_returns_at_none
add_case 6 1 'IPv6, fast path' wait_counts_udp_flows_until_they_are_idle
add_case 6 0 IPv6 wait_returns_at_the_deadline
add_case 4 1 'IPv4, fast path' the_deadline_holds_without_ringctl tcp
add_case 6 1 'IPv6, fast path' the_deadline_holds_without_ringctl udp
for_tcp_and_udp each_way a_service_with_only_draining_backends_refuses
each_way an_idle_connection_works_after_its_entry_has_expired
each_way connections_outlive_an_unload_under_traffic
once an_edit_moves_just_what_its_plan_said
run_cases
