#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the kernel refuses by itself: bad names, shared exclusive ports, and what does not fit.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# Each is a name, and then a word of the kernel's refusal.
names_and_ids_are_those_that_a_file_can_hold() {
	local row name

	remember
	for row in 'a#b comment' $'a\xffb UTF-8' $'a\xc3 UTF-8' $'\xc0\xaf UTF-8' $'\xed\xa0\x80 UTF-8' \
		$'\xf4\x90\x80\x80 UTF-8' $'a\xc2\x9bb control' $'a\x1bb control' $'a\x7f control' \
		$'a\xe2\x80\xaeb control' $'a\xc2\xa0b word' $'\xef\xbb\xbfa word'; do
		name=${row% *}
		fails_with "EINVAL *${row##* }" put lb "$name" tcp "$vip:80"
		fails_with "EINVAL *${row##* }" put lb web tcp "$vip:80" backend "$back" id "$name"
	done
	unchanged
	act put lb $'z\xc3\xbcrich' tcp "$vip:80" backend "$back" id $'\xf0\x9f\x8c\x8d"\\'
	ctl save
	run ringctl -n lb plan --exit-code - <<<"$REPLY"
}

# exclusive NAME PORT BACKEND_PORT [ON]
exclusive() {
	name=$1 address=$vip:$2 port=$3 pool=1 service udp exclusive-backends "${4:-1}"
}

# reply_comes_from BACKEND_PORT SOURCE: a datagram that has no flow, to a new client port.
reply_comes_from() {
	local to=$client:$((++client_port))

	act send back udp "${backend[1]}:$1" "$to"
	sees front "udp $2 $to len 0 ttl 63"
}

exclusive_ports_of_one_host_follow_each_change() {
	local i client_port=40000

	for i in 3 1 4 2; do
		exclusive "s$i" "8$i" "900$i"
	done
	exclusive plain 85 9005 0
	for i in 1 2 3 4; do
		reply_comes_from "900$i" "$vip:8$i"
	done
	reply_comes_from 9005 "${backend[1]}:9005"

	remember
	fails_with EADDRINUSE put lb x udp "$vip:86" backend "${backend[1]}:9002"
	fails_with EADDRINUSE put lb x udp "$vip:9000-9001" backend "${backend[1]}"
	fails_with EADDRINUSE put lb x udp "$vip:86" exclusive-backends 1 backend "${backend[1]}:9005"
	unchanged
	act put lb x tcp "$vip:86" backend "${backend[1]}:9002"

	# One change hands a port over, deletes a service, and turns the option off.
	act begin lb
	act stage s1 udp "$vip:81" exclusive-backends 1 backend "${backend[1]}:9002"
	act stage_delete s2
	act stage s3 udp "$vip:83" backend "${backend[1]}:9003"
	act commit
	reply_comes_from 9001 "${backend[1]}:9001"
	reply_comes_from 9002 "$vip:81"
	reply_comes_from 9003 "${backend[1]}:9003"
	reply_comes_from 9004 "$vip:84"
}

# proc_figure FILE KEY
proc_figure() {
	[[ $(<"/proc/$1") =~ $2\ +([0-9]+) ]] || fail "/proc/$1 has no $2"
	REPLY=${BASH_REMATCH[1]}
}

# refused PATTERN WORD...: ringctl fails with that sentence, and nothing changes or is killed.
refused() {
	local output status=0 kills

	proc_figure vmstat oom_kill
	kills=$REPLY
	remember
	output=$(ringctl -n lb "${@:2}" 2>&1) || status=$?
	expect "ringctl ${*:2}" "$status $output" "2 $1"
	unchanged
	proc_figure vmstat oom_kill
	expect "processes killed" "$REPLY" "$kills"
}

rings_larger_than_the_ram_are_refused() {
	local i

	proc_figure meminfo MemTotal:
	{
		echo max-ring-memory 1T
		for ((i = 1; i <= REPLY / 100000 + 1; i++)); do
			echo "service s$i tcp $vip:$i vnodes 16777216"
			echo "backend $back"
		done
	} >"$SCRATCH/file"
	refused '*rings do not fit*' --dry-run apply "$SCRATCH/file"
	refused '*rings do not fit*' apply "$SCRATCH/file"
}

# Leaves 3% of the RAM, which is half of what a large change must leave.
fill_memory() {
	local total

	mkdir "$SCRATCH/full"
	run mount -t tmpfs -o size=100% full "$SCRATCH/full"
	defer run umount "$SCRATCH/full"
	proc_figure meminfo MemTotal:
	total=$REPLY
	proc_figure meminfo MemAvailable:
	run fallocate -l $((REPLY - total * 3 / 100))K "$SCRATCH/full/file"
}

a_host_short_of_memory_takes_only_small_changes() {
	local i

	# With the heavy backend out, the light one needs a spare ring of over 1 MiB.
	act put lb big tcp "$vip:81" vnodes 180000 check backend "${backend[1]}" weight 8 backend "${backend[2]}"
	service tcp
	fill_memory

	refused '*rings do not fit*' service set big seed 1
	refused '*rings do not fit*' backend drain big "${backend[1]}"
	fails_with 'ENOMEM *memory' mark_down lb big "${backend[1]}"

	act begin lb
	for ((i = 1; i < 1000; i++)); do
		try stage "s$i" tcp "$vip2:$i" backend "$back" || break
	done
	expect "staging without end" "$REPLY" 'ENOMEM *memory*'
	unchanged

	ctl backend drain web "${backend[1]}:8080"
}

wire_rig
once names_and_ids_are_those_that_a_file_can_hold
each_family exclusive_ports_of_one_host_follow_each_change
once rings_larger_than_the_ram_are_refused
once a_host_short_of_memory_takes_only_small_changes
run_cases
