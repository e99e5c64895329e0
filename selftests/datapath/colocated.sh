#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Hosts that are each balancer and backend of a direct service.
#
#	client ------ router ---+--- web1, which the router sends the VIP to
#	                        +--- web2

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

FLOWS=4

# balances NS 'OPTIONS OF WEB1' 'OPTIONS OF WEB2'
balances() {
	defer act clear "$1"
	act put "$1" web "$protocol" "$vip:80" vnodes 64 fastpath "$fastpath" mode "${MODES[$mode]}" \
		backend "${backend[1]}:80" "$2" backend "${backend[2]}:80" "$3"
}

# Each thinks that the other should have the flow, as in the middle of a deploy.
what_one_has_balanced_the_other_serves() {
	protocol=$1
	use_carrier "${@:2}"
	# They have not met yet.
	batch web1 'neighbour flush all'
	batch web2 'neighbour flush all'
	balances web1 'state 1' ''
	balances web2 '' 'state 1'
	act open web client "$protocol" "$vip:80" count $FLOWS
	act echo web size 1000
	answers "0 $FLOWS" stats web1 web flows
	answers "0 0" stats web2 web flows
}

a_host_still_serves_its_own_share() {
	protocol=tcp
	use_carrier "$@"
	balances web1 '' 'state 1'
	act open web client tcp "$vip:80" count $FLOWS
	act echo web size 1000
	answers "$FLOWS 0" stats web1 web placed
	eventually is_healthy web1
}

checks_do_not_bounce() {
	local ns

	use_carrier "$@"
	for ns in web1 web2; do
		defer act clear $ns
		run ringctl -n $ns apply - <<-EOT
			service web tcp $vip:80 mode $mode check tcp interval 100ms
			backend ${backend[1]}
			backend ${backend[2]} health down
		EOT
	done
	# web2 would send everything back.
	run ringctl -n web2 backend drain web "${backend[2]}"
	answers '0 1' stats web1 web health
	launch ringd web1 ringd --metrics off
	comes_to '0 0' stats web1 web health
}

lan_rig
plan_vip_routes router 2 11
build "${lan[@]}"
act serve web1 80 8080
act serve web2 80 8080
reaches client 2 11 12

each_carrier two_ways what_one_has_balanced_the_other_serves tcp
two_ways what_one_has_balanced_the_other_serves udp dr
two_ways a_host_still_serves_its_own_share dr
two_ways a_host_still_serves_its_own_share ipip
once checks_do_not_bounce dr
add_case 6 0 IPv6 checks_do_not_bounce ipip
run_cases
