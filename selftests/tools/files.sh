#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# save, plan, apply, import and monitor against the running module.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
use_two_cpus

# write NAME LINE...: the file $SCRATCH/NAME.
write() {
	printf '%s\n' "${@:2}" >"$SCRATCH/$1"
}

# web_file NAME BACKEND-WORDS...: the usual service. Each backend starts with its number.
web_file() {
	local words lines=()

	for words in "${@:2}"; do
		lines+=("backend ${backend[${words:0:1}]}:8080${words:1}")
	done
	write "$1" "service web tcp $vip:80 vnodes 16 fastpath ${onoff[fastpath]}" "${lines[@]}"
}

onoff=(off on)

# differs NAME: plan's status for that file, in $REPLY.
differs() {
	REPLY=0
	ringctl -n lb plan --exit-code "$SCRATCH/$1" >/dev/null || REPLY=$?
}

save_then_apply_changes_nothing() {
	write all 'max-flows 5000' 'max-ring-memory 64M' \
		"service wéb\"<&> tcp $vip:80-81 vnodes 7 seed 9 hash source fastpath on mark 3" \
		"backend ${backend[1]} weight 2 id a\\b" "backend ${backend[2]}:8080 state draining" \
		"service dns udp $vip:53 snat ${back//[][]/} bound 1.125 slow-start 90s idle-timeout 1500ms" \
		"service far tcp $vip2:80 mode gue gue-port 7 adopt off check http /x?y interval 3s" \
		'backend 10.2.0.13' 'backend fd00:2::13 weight 0'
	ctl apply "$SCRATCH/all"
	differs all
	expect "plan's status" "$REPLY" 0

	ctl save
	write saved "$REPLY"
	remember
	json .changed apply "$SCRATCH/saved"
	expect changed "$REPLY" false
	unchanged

	act clear lb
	ctl apply "$SCRATCH/saved"
	differs all
	expect "plan's status after a restore" "$REPLY" 0
}

apply_repairs_drift_and_leaves_the_rest_alone() {
	local packets

	web_file wanted 1 2 3
	ctl apply "$SCRATCH/wanted"
	act open held client tcp "$vip:80" count 12
	act put lb web tcp "$vip:80" vnodes 16 mark 5 backend "${backend[1]}:8080" weight 4 \
		backend "${backend[2]}:8080" state 1 backend "${backend[3]}:8080" \
		backend "${backend[4]}:8080"
	name=stray address=$vip2:80 service udp
	differs wanted
	expect "plan's status" "$REPLY" 3

	total web packets
	packets=$REPLY
	ctl apply "$SCRATCH/wanted"
	answers "web ${backend[1]}:8080\*1 ${backend[2]}:8080\*1,draining ${backend[3]}:8080\*1" \
		config lb
	total web packets
	holds "$REPLY >= $packets"
	open_flows 12
	act echo held
	counted placed=12 adopted=0
}

a_renamed_service_keeps_its_flows() {
	service tcp
	act open held client tcp "$vip:80" count 6
	ctl save
	write renamed "${REPLY/service web/service shop}"
	ctl apply "$SCRATCH/renamed"
	act echo held
	total shop flows
	expect "open flows" "$REPLY" 6
	counted adopted=0
}

a_file_that_the_kernel_refuses_changes_nothing() {
	local status=0

	service tcp
	write big 'max-ring-memory 1M' "service a udp $vip:1" "backend ${backend[1]}" \
		"service z udp $vip:2" "backend ${backend[1]} weight 500"
	remember
	REPLY=$(ringctl -n lb apply "$SCRATCH/big" 2>&1) || status=$?
	expect "the refusal" "$status $REPLY" '2 *max-ring-memory*'
	unchanged
}

# many_services NAME WEIGHT
many_services() {
	local i lines=()

	for i in {1..12}; do
		lines+=("service $1$i udp $vip:$i" "backend ${backend[1]} weight $2")
	done
	write "$1" "${lines[@]}"
}

vmalloc_kib() {
	local name _

	while read -r name REPLY _; do
		[[ $name != VmallocUsed: ]] || return 0
	done </proc/meminfo
}

vmalloc_passes() {
	vmalloc_kib
	((REPLY > $1))
}

# Rings of 1.3 MiB each: when the first has been allocated, the kernel is half way.
a_killed_apply_leaves_the_old_configuration() {
	local before pid

	service tcp
	many_services new 200
	remember
	vmalloc_kib
	before=$REPLY
	ringctl -n lb apply "$SCRATCH/new" >/dev/null &
	pid=$!
	eventually vmalloc_passes $((before + 1024))
	kill -KILL "$pid"
	wait "$pid" 2>/dev/null || true
	unchanged
	act open one client tcp "$vip:80"
}

two_applies_at_once_leave_one_whole_file() {
	local first one

	many_services a 8
	many_services b 9
	for _ in 1 2 3; do
		act clear lb
		ringctl -n lb apply "$SCRATCH/a" >/dev/null &
		first=$!
		ctl apply "$SCRATCH/b"
		wait "$first"
		differs a
		one=$REPLY
		differs b
		expect "plan's statuses" "$one $REPLY" '@(0 3|3 0)'
	done
}

# Each is a process, so a thousand take minutes under emulation.
no_connection_is_lost_in_many_applies() {
	local applies=${RINGLB_APPLIES:-60} first i

	web_file 0 '1 state active' '2 state active' 3
	web_file 1 '1 weight 3' '2 state draining' 3 4
	web_file 2 '1 state draining' '2 state active' '3 weight 0' 5
	ctl apply "$SCRATCH/0"
	act open held client tcp "$vip:80" count 20
	act open busy client tcp "$vip:80" count 4
	act repeat traffic pause 200 echo busy
	act info lb generation
	first=$REPLY

	for ((i = 1; i <= applies; i++)); do
		echo "$SCRATCH/$((i % 3))"
	done >"$SCRATCH/list"
	run xargs -a "$SCRATCH/list" -n 1 ringctl -n lb apply
	answers $((first + applies)) info lb generation
	job_was_clean traffic
	act echo held
	counted placed=24 adopted=0
}

an_import_balances_as_ipvs_did() {
	modprobe -a ip_vs ip_vs_mh
	defer inside lb ipvsadm -C
	inside lb ipvsadm -R <<-END
		-A -t $vip:80 -s mh -b mh-port
		-a -t $vip:80 -r ${backend[1]}:8080 -m -w 100
		-a -t $vip:80 -r ${backend[2]}:8081 -m -w 300
	END
	inside lb ipvsadm -Sn
	write rules "$REPLY"
	inside lb ipvsadm -C
	ringctl import ipvs "$SCRATCH/rules" >"$SCRATCH/imported" 2>/dev/null
	ctl apply "$SCRATCH/imported"
	json '.services[0].backends | map(.share * 4 | round) | join(":")' show
	expect "the shares" "$REPLY" 1:3
	act open some client tcp "$vip:80" count 30
	distinct reached some
	expect "backends reached" "$REPLY" 2
}

has_heard() {
	REPLY=$(<"$SCRATCH/events")
	matches "$REPLY" "*$1*"
}

# It prints nothing until something changes, so change something until it does.
is_listening() {
	act begin lb
	act commit max-flows $((1000 + RANDOM))
	has_heard limits
}

start_monitor() {
	: >"$SCRATCH/events"
	ringctl -n lb "$@" monitor >>"$SCRATCH/events" &
	monitor=$!
	defer kill -KILL "$monitor"
	disown
	eventually is_listening
}

monitor_follows_a_service_from_birth_to_death() {
	start_monitor -j
	pool=1 service tcp
	act open held client tcp "$vip:80"
	pool=2 service tcp mark 1
	ctl backend drain web "${backend[1]}:8080"
	eventually has_heard backend_changed
	# Flows are swept once a second.
	pause 1.1
	! has_heard backend_drained || fail "drained, with a flow still open"
	act close held
	eventually has_heard backend_drained
	ctl backend del web "${backend[1]}:8080"
	ctl service del web
	eventually has_heard service_deleted

	run jq -rs 'map(select(.service == "web") | .event + (.backend.address // "")[-3:]) |
		join(" ")' "$SCRATCH/events"
	expect "the events" "$REPLY" "service_added backend_added.11 service_changed \
backend_added.12 backend_changed.11 backend_drained.11 backend_deleted.11 service_deleted"
}

monitor_says_when_it_has_missed_events() {
	local i lines=()

	start_monitor
	kill -STOP "$monitor"
	for ((i = 0; i < 4000; i++)); do
		lines+=("backend 10.2.$((1 + i / 200)).$((1 + i % 200))")
	done
	write many "service web tcp $vip:80 vnodes 1" "${lines[@]}"
	ctl apply "$SCRATCH/many"
	kill -CONT "$monitor"
	eventually grep -q missed "$SCRATCH/events"
}

socket_rig
each_family save_then_apply_changes_nothing
each_family apply_repairs_drift_and_leaves_the_rest_alone
once a_renamed_service_keeps_its_flows
once a_file_that_the_kernel_refuses_changes_nothing
once a_killed_apply_leaves_the_old_configuration
once two_applies_at_once_leave_one_whole_file
once no_connection_is_lost_in_many_applies
each_family an_import_balances_as_ipvs_did
once monitor_follows_a_service_from_birth_to_death
once monitor_says_when_it_has_missed_events
run_cases
