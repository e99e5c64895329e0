#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Traffic against everything that can happen at once: changes, dumps, route
# changes, device removal, namespace deletion and module unload. The kernel's
# checkers judge most of it. RINGLB_TORTURE_SECONDS is the time for all the cases.
#
#	client ---------- lb ---------- server		doomed
#	  flood      front  back			  tap
#	                 spare (a macvlan on back)

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
use_two_cpus

DURATION=${RINGLB_TORTURE_SECONDS:-10}
JOBS=()
FAILURES=0 # per cent of allocations

# job NAME pause MS COMMAND...: on the slow kernel, leave some time for the rest.
job() {
	JOBS+=("$1")
	act repeat "$1" pause $(($3 * ${RINGLB_DEBUG_KERNEL:+5 * }1)) "${@:4}"
}

# For each family: two writers that disagree about each service, and its traffic.
start_jobs() {
	local protocol head

	for family in 4 6; do
		use_family $family
		for protocol in tcp udp; do
			head=${protocol/udp/}
			job "a$protocol$family" pause 30 put lb "$protocol$family" $protocol "$vip:80" \
				vnodes 16 fastpath 1 idle-timeout 2000 backend "${backend[1]}:8080" \
				backend "${backend[2]}:8080" weight 2
			job "b$protocol$family" pause 170 put lb "$protocol$family" $protocol "$vip:80-81" \
				vnodes 8 fastpath $((family == 4)) snat "$back" backend "${backend[1]}:8080" \
				backend "${backend[2]}:8080" state 1 deadline 20 backend "${backend[3]}:8080"
			job "flood$protocol$family" pause 50 flood forger 10 onward \
				"$protocol $stranger:1024 $vip:80 ${head:+S 1 0}"
			job "client$protocol$family" pause 20 visit "$protocol$family" client $protocol \
				"$vip:80" timeout 300 size 3000
		done
	done
	job flows pause 100 states lb
	job services pause 50 config lb
}

# calmly COMMAND...: a step that must work, even while allocations are made to fail.
calmly() {
	((!FAILURES)) || set_failslab probability=0
	"$@"
	((!FAILURES)) || set_failslab probability=$FAILURES
}

change_routes() {
	batch lb "route add 10.2.0.11 via 10.2.0.12" "route add fd00:2::11 via fd00:2::12" \
		'neighbour flush dev back' 'link set front mtu 1400' \
		'route del 10.2.0.11' 'route del fd00:2::11' 'link set front mtu 1500'
}

# Flows to the first backend cache routes through a device, which then goes.
remove_a_device() {
	calmly batch lb 'link add spare link back up type macvlan' \
		'route add 10.2.0.11 dev spare' 'route add fd00:2::11 dev spare'
	pause 0.2
	batch lb 'link del spare'
}

# It dies with a service, hooks, flows on the fast path and a change still staged.
delete_a_namespace() {
	use_family $((RANDOM % 2 ? 4 : 6))
	# The module's own part of a new namespace may fail.
	((!FAILURES)) || unshare --net true 2>/dev/null || true
	calmly add_namespaces doomed
	forwarding doomed
	calmly act tap tap doomed
	plan doomed "link set tap address $BALANCER_MAC up"
	plan_addresses doomed tap 2 1
	plan_neighbours doomed tap 2 11
	calmly build doomed
	if try put doomed web udp "$vip:80" fastpath 1 backend "${backend[1]}"; then
		for _ in 1 2; do
			try flood tap 30 udp "$client:1024" "$vip:80" || true
		done
		try begin doomed || true
	fi
	run ip netns del doomed
	act attach tap client eth0
	act hang_up
}

try_to_limit_flows() {
	try begin lb && try commit max-flows 150
}

# The jobs load it again by asking for it.
unload_the_module() {
	eventually try unload
	eventually try_to_limit_flows
}

afterwards_all_is_well() {
	act clear lb
	comes_to 0 info lb entries
	answers 0 info lb ring-memory
	fastpath=1
	for family in 4 6; do
		use_family $family
		act baseline lb
		# A port of its own, since sockets that were closed may still be sending.
		name=web$family address=$vip:90 service tcp
		act open after client tcp "$vip:90" count 10
		act echo after size 5000
		act close after
		eventually total_is "web$family" flows 0
	done
}

# torture SECONDS
torture() {
	local end=$((SECONDS + $1)) rounds=0 name

	start_jobs
	while ((SECONDS < end || !rounds)); do
		change_routes
		remove_a_device
		delete_a_namespace
		unload_the_module
		rounds=$((rounds + 1))
	done
	note "$rounds rounds"
	for name in "${JOBS[@]}"; do
		eventually has_worked "$name"
	done
	act stop
	act abort
}

has_worked() {
	answer_is '!(0|* *) *' progress "$1"
}

traffic_against_everything() {
	torture "$1"
	afterwards_all_is_well
}

# Only allocations with a module's code on the stack fail.
the_same_with_failing_allocations() {
	FAILURES=3
	defer set_failslab probability=0 ignore-gfp-wait=Y require-start=0 require-end=0xffffffffffffffff
	set_failslab verbose=0 times=-1 ignore-gfp-wait=N stacktrace-depth=32 \
		require-start=0xffffffffa0000000 require-end=0xffffffffff000000 probability=$FAILURES
	torture "$1"
	calmly afterwards_all_is_well
}

run modprobe macvlan
socket_rig
act attach forger client eth0
act sysctl server ipv4/tcp_syncookies=2
if [[ -v RINGLB_DEBUG_KERNEL ]]; then
	once traffic_against_everything $(((DURATION + 1) / 2))
	once the_same_with_failing_allocations $(((DURATION + 1) / 2))
else
	once traffic_against_everything "$DURATION"
fi
run_cases
