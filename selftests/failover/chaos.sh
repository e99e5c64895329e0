#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Three peers under traffic. Deploys reach them one by one, while they die, rejoin and reload.
#
#	client ------ router ---+--- lb, lb2, lb3
#	                        +--- web1 to web5
#
# RINGLB_SEED picks the steps, and RINGLB_CHAOS_STEPS says how many.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

BALANCERS=(lb lb2 lb3)
# Each backend's words in the newest configuration, by its host number.
declare -A words=([11]='' [12]='' [13]='') alive=()
# The balancers that the newest configuration has not reached.
behind=()

configure() {
	local host ipv4='' ipv6='' options="mode dr vnodes 64 $extra"

	for host in "${!words[@]}"; do
		ipv4+=$'\n'"backend 10.2.0.$host ${words[$host]}"
		ipv6+=$'\n'"backend fd00:2::$host ${words[$host]}"
	done
	printf '%s\n' "service web tcp 192.0.2.1:80 $options$ipv4" \
		"service web6 tcp [2001:db8::1]:80 $options fastpath on$ipv6" >"$SCRATCH/$1.conf"
	[[ ! -v alive[$1] ]] || run ringctl -n "$1" apply "$SCRATCH/$1.conf"
}

# A new backend is draining for one deploy: no balancer may use one that another lacks.
start_deploy() {
	local host=$((11 + RANDOM % 5)) choices=('' 'bound 1.2' 'slow-start 20s')

	if [[ -n $added ]]; then
		host=$added added=''
		words[$host]='state active'
	elif [[ ! -v words[$host] || ! -v words[14] ]]; then
		[[ -v words[14] ]] || host=14
		words[$host]='state draining' added=$host
	elif [[ ${words[$host]} != *draining ]] && ((host != 11 && RANDOM % 2)); then
		words[$host]='state draining'
	else
		words[$host]="weight $((1 + RANDOM % 4)) state active"
	fi
	extra=${choices[RANDOM % 3]}
	behind=("${BALANCERS[@]}")
	note "a deploy begins: web$((host - 10)) ${words[$host]}; ${extra:-no options}"
}

deploy_to_one() {
	local pick

	((${#behind[@]})) || start_deploy
	pick=$((RANDOM % ${#behind[@]}))
	note "it reaches ${behind[pick]}"
	configure "${behind[pick]}"
	behind=("${behind[@]:0:pick}" "${behind[@]:pick+1}")
}

route() {
	local ns ipv4='' ipv6=''

	for ns in "${!alive[@]}"; do
		ipv4+=" nexthop via 10.2.0.${alive[$ns]}"
		ipv6+=" nexthop via fd00:2::${alive[$ns]}"
	done
	batch router "route replace 192.0.2.1/32$ipv4" "route replace 2001:db8::1/128$ipv6"
}

has_living_peers() {
	peer_metric "$1" peer_up
	((${REPLY:+${REPLY// /+} + }1 >= ${#alive[@]}))
}

boot() {
	alive[${BALANCERS[$1]}]=$(($1 + 1))
	run ringctl -n "${BALANCERS[$1]}" apply "$SCRATCH/${BALANCERS[$1]}.conf"
	start_peer "${BALANCERS[$1]}" 10.2.0.{1,2,3}
}

settle() {
	local ns

	for ns in "${!alive[@]}"; do
		eventually has_living_peers "$ns"
	done
	let_records_travel
}

# A balancer that is dead has lost its table, and rejoins with the file that it had.
kill_or_revive() {
	local pick=$((RANDOM % 3)) ns

	ns=${BALANCERS[pick]}
	if [[ ! -v alive[$ns] ]]; then
		note "$ns rejoins"
		boot $pick
		settle
		route
	elif ((${#alive[@]} > 1)); then
		note "$ns dies"
		settle
		halt "ringd-$ns"
		unset "alive[$ns]"
		route
		act clear "$ns"
	fi
}

no_connection_is_lost() {
	local step i extra='' added='' steps=${RINGLB_CHAOS_STEPS:-24}

	RANDOM=${RINGLB_SEED:-1}
	for i in 0 1 2; do
		configure "${BALANCERS[i]}"
		boot $i
	done
	settle
	route
	add_pairs 20
	for ((step = 1; step <= steps; step++)); do
		((step > 75)) || add_pairs 3
		start_traffic
		if ((step % 16 == 0)); then
			note "all reload"
			run "$RINGLB_SRC/userspace/dist/ringlb-reload"
		elif ((step % 3 == 0)); then
			kill_or_revive
		else
			deploy_to_one
		fi
		no_pair_was_lost
	done
}

webs=5 lan_rig lb2 lb3
act sysctl router ipv{4,6}/fib_multipath_hash_policy=1
build "${lan[@]}"
act acceptors 80 web{1..5}
once no_connection_is_lost
run_cases
