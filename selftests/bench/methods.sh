# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2154 # measure sets the parameters
# The kinds of measurement. Each file in balancers/ gives them:
#
#   configure        turn list_backends' lines into the balancer's own words
#   load FILE        put that into the kernel
#   prepare_change   given add|delete|reweight, a backend and its weight, set
#                    the array 'command' to what makes the change; the file
#                    'backends' already lists the outcome

start() {
	build_rig "$1"
	list_backends | configure >config
	load config
}

pktgen_rounds() {
	timed new 1 back "${PKTGEN[@]}"
	warm_up "${PKTGEN[@]}"
	timed known "$rounds" back "${PKTGEN[@]}"
}

aim_at_services() {
	setup_pktgen "$(evaluate 'vip(0)')" "$(evaluate 'vip(services - 1)')"
}

measure_one_way() {
	start one_way
	aim_at_services
	pktgen_rounds
}

measure_no_match() {
	start one_way
	setup_pktgen "$ELSEWHERE" "$ELSEWHERE"
	pktgen_rounds
}

# pktgen sends neither TCP nor replies, so these rounds come from traffic.c.
measure_two_way() {
	local first=udp answer=udp request=udp reply=udp

	[[ $protocol == udp ]] || first=syn answer=syn-ack request=client-ack reply=server-ack
	start two_way
	list_flows >asked

	timed new 1 back traffic requests $first asked
	traffic requests $first asked back | awk '{ print $3, $4, $1, $2 }' >answers
	if [[ $row == floor ]]; then
		cp asked answers
	else
		traffic replies $answer answers front | awk '{ print $3, $4, $1, $2 }' | sort >seen
		sort asked | cmp -s - seen || {
			echo "$name $row: the replies do not all come from the VIP" >&2
			return 1
		}
	fi

	warm_up traffic requests $request asked
	warm_up traffic replies $reply answers
	timed known "$rounds" back traffic requests $request asked
	timed reply "$rounds" front traffic replies $reply answers
}

# plan_change add|delete|reweight WEIGHT: of a new backend, or the middle one.
plan_change() {
	local backend

	if [[ $1 == add ]]; then
		backend=$(evaluate 'backend(backends)')
		{ list_backends && evaluate "\"s0\", vip(0), \"$backend\", $2"; } >backends
	else
		backend=$(evaluate 'backend(int(backends / 2))')
		list_backends | awk -v backend="$backend" -v weight="$2" \
			'$3 == backend { $4 = weight } $4' >backends
	fi
	prepare_change "$1" "$backend" "$2"
}

# Where each flow goes, with no open flow to hold it in place.
measure_mapping() {
	start one_way
	if [[ -n $change ]]; then
		plan_change "${change%:*}" "${change#*:}"
		"${command[@]}" >/dev/null
	fi
	list_flows >asked
	traffic requests "${protocol/tcp/syn}" asked back
}

mapping() {
	unshare -n "$here/measure" "$name" "$row" mapping "${again[@]:4}" "$@"
}

# count_moved BEFORE AFTER: of two mappings.
count_moved() {
	awk 'FNR == NR { was[$1] = $3; next } { moved += was[$1] != $3 } END { print moved }' "$@"
}

# moved COLUMN PARAMETER...: compare that mapping with the file 'before'.
moved() {
	mapping "${@:2}" >after
	result "$1" "$(evaluate "sprintf(\"%.2f\", 100 * $(count_moved before after) / flows)")"
	result sent "$flows"
	result left "$(wc -l <after)"
}

measure_moved() {
	local heavy=(weight=100 vnodes=10)

	unit "percent of the flows that a change moves"
	mapping >before
	moved nothing
	moved add change=add:1
	moved delete change=delete:0
	moved 1-to-2 change=reweight:2
	mapping "${heavy[@]}" >before
	moved 100-to-99 "${heavy[@]}" change=reweight:99
}

# Pages on a CPU's own list are free too, though not counted as such.
free_bytes() {
	settle
	echo 1 >/proc/sys/vm/stat_refresh
	awk '/pages free/ { pages += $3 } $1 == "count:" { pages += $2 }
		END { printf "%.0f\n", pages * 4096 }' /proc/zoneinfo
}

# bytes_each COUNT COMMAND...
bytes_each() {
	local before after

	before=$(free_bytes)
	"${@:2}" >/dev/null
	after=$(free_bytes)
	result bytes "$(evaluate "sprintf(\"%.1f\", ($before - $after) / $1)")"
}

fill_table() {
	"${PKTGEN[@]}"
	warm_up "${PKTGEN[@]}"
}

measure_flow_memory() {
	unit "memory for a flow"
	build_rig one_way
	aim_at_services
	list_backends | configure >config
	# In another namespace, to read in the programs and modules that it needs.
	mapping flows=1 >/dev/null
	load config
	bytes_each "$flows" fill_table
	result sent $((3 * flows))
	result left "$(transmitted back)"
}

measure_ring_memory() {
	unit "memory for a vnode"
	vnodes=1 start one_way
	bytes_each $((backends * (vnodes - 1))) ringctl service set s0 vnodes "$vnodes"
}

milliseconds() {
	local from to

	settle
	from=${EPOCHREALTIME/./}
	"$@" >/dev/null
	to=${EPOCHREALTIME/./}
	result "${column:-ms}" "$(evaluate "sprintf(\"%.1f\", $((to - from)) / 1000)")"
}

measure_apply() {
	unit "guest time to load a configuration"
	build_rig one_way
	list_backends | configure >config
	mapping flows=1 services=1 >/dev/null
	milliseconds load config
}

measure_reweight() {
	unit "guest time to change one weight"
	start one_way
	plan_change reweight 2
	milliseconds "${command[@]}"
}

measure_stalls() {
	local empty='until ringctl -j show | jq -e ".flows == 0"; do sleep 1; done'

	unit "longest time for which the CPU is held, in microseconds, with $preempt preemption"
	echo "$preempt" >/sys/kernel/debug/sched/preempt
	start one_way
	aim_at_services
	"${PKTGEN[@]}" >/dev/null
	ringctl -j show | jq -e ".flows == $flows" >/dev/null
	settle
	result idle "$(stall sleep 10)"
	result dump "$(stall ringctl flows)"
	result ring "$(stall ringctl service set s0 vnodes $((10000000 / backends)))"
	ringctl service set s0 idle-timeout 1s >/dev/null
	result expiry "$(stall timeout 7200 bash -c "$empty")"
}

table_has() {
	[[ $(ringctl -j show) == *"\"table_entries\":$1,"* ]]
}

# The table stays full, and a few flows of a second service time out in it. Each
# timeout meets the sweep at another point of its round.
measure_expiry() {
	local timeout due

	unit "guest seconds by which a flow outlasts its timeout, among $flows"
	services=2 start one_way
	aim_at_services
	"${PKTGEN[@]}" >/dev/null
	table_has "$flows"
	flows=200 services=2 list_flows | grep -F " $(evaluate 'vip(1)') " >few
	for timeout in 1 3 5; do
		ringctl service set s1 idle-timeout "${timeout}s" >/dev/null
		traffic requests udp few >/dev/null
		due=$(evaluate "sprintf(\"%.2f\", $EPOCHREALTIME + $timeout)")
		table_has $((flows + 100))
		until table_has "$flows"; do
			sleep 0.2
		done
		evaluate "sprintf(\"%.1f\", $EPOCHREALTIME - $due)"
	done >lateness
	result late "$(sort -g lateness | tail -n 1)"
}
