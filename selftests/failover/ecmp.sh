#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Active-active, with the manual's configurations for ringlb and BIRD.
#
#	client ------ router ---+--- lb, lb2, lb3, and later lb4
#	                        +--- web1, web2, web3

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

lan_rig lb2 lb3 lb4
act sysctl router ipv{4,6}/fib_multipath_hash_policy=1
build "${lan[@]}"
act acceptors 80 web{1..3}
once no_connection_is_lost_as_balancers_come_and_go
run_cases
