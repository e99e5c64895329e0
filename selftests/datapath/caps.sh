#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# max-flows on a backend.
#
#	client ---------- lb ---------- server

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# capped PROTOCOL CAP CAP: the first backend owns nearly all of the ring.
capped() {
	act put lb web "$1" "$vip:80" vnodes 4 fastpath 2 \
		backend "${backend[1]}:8080" weight 1000 max-flows "$2" \
		backend "${backend[2]}:8080" max-flows "$3"
}

a_full_backend_is_passed_over() {
	capped "$1" 2 0
	act open many client "$1" "$vip:80" count 8
	answers '2 6' stats lb web flows
	act echo many
}

a_client_waits_while_all_are_full() {
	capped tcp 2 1
	act open first client tcp "$vip:80" count 3
	defer act socket close
	act socket open client tcp "$client:0"
	act socket connect "$vip:80"
	eventually counter_reaches drop_service_full 1
	answers '2 1' stats lb web flows
	REPLY=$(ringctl -n lb doctor) || :
	expect doctor "$REPLY" '*every backend is at its max-flows*'
	act close first
	answers '!(nothing)' socket read
	counted drop_service_full=some refusals=0
}

what_the_firewall_drops_fills_no_backend() {
	capped udp 1 1
	firewall lb <<-EOF
		table inet filter {
			chain forward {
				type filter hook forward priority 0
				udp sport 5000-5001 drop
			}
		}
	EOF
	fails_with ETIMEDOUT open one client udp "$vip:80" from "$client:5000" timeout 1
	fails_with ETIMEDOUT open one client udp "$vip:80" from "$client:5001" timeout 1
	eventually total_is web placed 2
	act open few client udp "$vip:80" count 2
}

a_connection_that_exists_is_adopted_past_the_cap() {
	pool=1 service tcp
	act open few client tcp "$vip:80" count 3
	eventually all_is_acknowledged client server
	act clear lb
	act put lb web tcp "$vip:80" backend "${backend[1]}:8080" max-flows 1
	act echo few
	open_flows 3
}

the_cap_is_set_shown_saved_and_lifted() {
	pool=1 service tcp
	ctl backend set web "${backend[1]}:8080" max-flows 1
	act open one client tcp "$vip:80"
	ctl show
	expect show "$REPLY" '* 1 of 1 *'
	ctl save
	expect save "$REPLY" "*backend ${backend[1]}:8080 max-flows 1"
	ctl lookup web "$client:9"
	expect lookup "$REPLY" '*full, at its bound or its max-flows*'
	ctl backend set web "${backend[1]}:8080" max-flows none
	json '.services[0].backends[0].max_flows' show
	expect max_flows "$REPLY" null
	act open two client tcp "$vip:80"
}

an_older_ringctl_keeps_the_cap() {
	local release

	use_release
	for release in "${RELEASES[@]}"; do
		use_release "$release"
		act clear lb
		capped tcp 2 5
		name=signals pool=1 service sctp
		run "$OLD_RINGCTL" -n lb show
		run "$OLD_RINGCTL" -n lb backend set web "${backend[1]}:8080" weight 3
		json '[.services[0].backends[] | .weight, .max_flows]' show web
		expect "after $release" "$REPLY" '[3,2,1,5]'
	done
}

socket_rig
each_family a_full_backend_is_passed_over tcp
once a_full_backend_is_passed_over udp
once a_client_waits_while_all_are_full
once what_the_firewall_drops_fills_no_backend
once a_connection_that_exists_is_adopted_past_the_cap
once the_cap_is_set_shown_saved_and_lifted
once an_older_ringctl_keeps_the_cap
run_cases
