#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Active-active, with the manual's configurations for ringlb and BIRD.
#
#	client ------ router ---+--- lb, lb2, lb3, and later lb4
#	                        +--- web1 to web5

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

# start_bird NS CONFIGURATION
start_bird() {
	launch "bird-$1" "$1" bird -f -c "$EXAMPLES/$2" -s "$SCRATCH/$1.ctl"
}

start_balancer() {
	run ringctl -n "$1" apply "$EXAMPLES/ecmp.conf"
	launch "ringd-$1" "$1" ringd
	start_bird "$1" bird-balancer.conf
}

# routes_lead_to HOST...: both VIPs, through just these balancers.
routes_lead_to() {
	local word hosts=()

	run ip -n router route show table all proto bird
	for word in $REPLY; do
		[[ $word != @(10.2.0.|fd00:2::)+([0-9]) ]] || hosts+=("${word##*[.:]}")
	done
	[[ ${hosts[*]} == "$* $*" ]]
}

# carries NS: it has open flows of both services.
carries() {
	local name

	for name in web web6; do
		act stats "$1" $name flows
		((${REPLY// /+})) || return 1
	done
}

no_connection_is_lost_as_balancers_come_and_go() {
	local ns

	start_bird router bird-router.conf
	for ns in lb lb2 lb3; do
		start_balancer $ns
	done
	eventually routes_lead_to 1 2 3
	start_transfers
	for ns in lb lb2 lb3; do
		eventually carries $ns
	done
	eventually is_healthy lb

	note "lb2 dies, with no word to the router"
	batch router 'link set lb2-eth0 down'
	halt bird-lb2
	halt ringd-lb2
	eventually routes_lead_to 1 3
	job_goes_on transfers

	note "lb4 joins"
	start_balancer lb4
	eventually routes_lead_to 1 3 4
	job_goes_on transfers
	eventually carries lb4

	note "lb3 has no usable backend, and withdraws"
	run ringctl -n lb3 apply - < <(sed '/backend/s/$/ state draining/' "$EXAMPLES/ecmp.conf")
	eventually routes_lead_to 1 4
	job_goes_on transfers
	job_was_clean transfers
}

# deploy NS SED_SCRIPT: the example, as that edits it.
deploy() {
	run ringctl -n "$1" apply - < <(sed -E "$2" "$EXAMPLES/ecmp.conf")
}

none_is_lost_when_a_balancer_dies_during_a_deploy() {
	local ns spare='/13\]?$/ { p; s/13(\]?)$/15\1 backup on/ }'
	local next='/^service/ s/$/ bound 1.1 slow-start 60s/; /11\]?$/ s/$/ state draining/
		/12\]?$/ { p; s/12(\]?)$/14\1 weight 2/ }'

	batch router 'link set lb2-eth0 up'
	start_bird router bird-router.conf
	for ns in lb lb2 lb3; do
		act clear $ns
		deploy $ns "$spare"
		start_peer $ns 10.2.0.{1,2,3}
		start_bird $ns bird-balancer.conf
	done
	eventually routes_lead_to 1 2 3
	for ns in lb lb2 lb3; do
		eventually peer_shows $ns peer_agrees '1 1'
	done
	add_pairs 30
	start_traffic
	let_records_travel
	for ns in lb lb2 lb3; do
		peer_metric $ns peer_records_sent_total
		expect "the records that a steady $ns has sent" "$REPLY" 0
	done

	note "lb2 dies before the deploy has reached it"
	deploy lb "$next; $spare"
	deploy lb3 "$next; $spare"
	eventually peer_shows lb2 peer_agrees '0 0'
	eventually peer_shows lb peer_agrees '0 1'
	! is_healthy lb || fail "doctor finds no fault"
	expect "doctor" "$REPLY" '*fault peer_disagrees*'
	let_records_travel
	batch router 'link set lb2-eth0 down'
	halt bird-lb2
	halt ringd-lb2
	eventually routes_lead_to 1 3
	no_pair_was_lost

	note "lb3 dies with flows that 'bound' and 'slow-start' placed"
	add_pairs 30
	start_traffic
	let_records_travel
	batch router 'link set lb3-eth0 down'
	halt bird-lb3
	halt ringd-lb3
	eventually routes_lead_to 1
	no_pair_was_lost
}

webs=5 lan_rig lb2 lb3 lb4
act sysctl router ipv{4,6}/fib_multipath_hash_policy=1
build "${lan[@]}"
act acceptors 80 web{1..5}
once no_connection_is_lost_as_balancers_come_and_go
once none_is_lost_when_a_balancer_dies_during_a_deploy
run_cases
