#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Readers, writers and ringd among many services, while some of those keep changing.
#
#	lb, alone. No backend exists.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

CROWD=600

# crowd COUNT: prints that many services, which sort between those that 'stamp' changes.
crowd() {
	local i

	for ((i = 1; i <= $1; i++)); do
		printf 'service s%04d tcp 10.8.%d.%d:80 vnodes 1\n    backend 10.2.0.11:80\n' \
			$i $((i / 250)) $((i % 250 + 1))
	done
}

# start_writer [backends N]: among the crowd.
start_writer() {
	ctl apply "$SCRATCH/crowd"
	act repeat writer pause 2 stamp lb "$@"
	job_goes_on writer
}

# With 250 backends, each stamped service takes more than one buffer.
a_whole_read_ends_and_shows_no_half_of_a_change() {
	local round stamp last=0

	start_writer backends "$1"
	for round in 1 2 3; do
		ctl save
		run awk '/^service s/ { crowd++; name = "" } /^service [amz]/ { name = $2; print name, $NF }
			name && /^ +backend/ { weights[$NF]++ }
			END { print crowd; for (weight in weights) print weights[weight] }' <<<"$REPLY"
		stamp=${REPLY%%$'\n'*}
		stamp=${stamp#a }
		expect "reading $round" "${REPLY//$'\n'/, }" "a $stamp, m$stamp $stamp, z $stamp, $CROWD, $((3 * $1))"
		holds "$stamp > $last"
		last=$stamp
	done
	job_was_clean writer
}

a_dump_in_order_of_name_is_still_marked_when_a_change_crosses_it() {
	start_writer
	comes_to 1 interrupted lb
	job_was_clean writer
	answers 0 interrupted lb
}

edits_of_other_services_and_of_the_limits_go_through() {
	local i rivals=()

	start_writer
	for i in 2 3 4 5; do
		ringctl -n lb backend add s0001 "10.2.0.1$i:80" &>/dev/null &
		rivals+=($!)
	done
	ctl set max-flows 5000
	for i in "${rivals[@]}"; do
		wait "$i"
	done
	answers '0 0 0 0 0' stats lb s0001 flows
	job_was_clean writer
}

# The writer's own services are not in the file, so every plan is out of date at once.
a_file_is_applied_whole() {
	local text

	start_writer
	text=$(<"$SCRATCH/crowd")
	ctl apply - <<<"max-flows 7000"$'\n'"${text//:80 vnodes 1/:80 vnodes 2}"
	act stop writer
	ctl save
	expect "the limit" "$REPLY" 'max-flows 7000*'
	run grep -c 'vnodes 2$' <<<"$REPLY"
	expect "the services of the file" "$REPLY" $CROWD
}

# netlink_bytes: all that has passed in lb.
netlink_bytes() {
	[[ $(<"/proc/${pids[ringd]}/net/dev") =~ tap:\ *([0-9]+) ]]
	REPLY=${BASH_REMATCH[1]}
}

ringd_reads_only_what_changed() {
	local before

	ctl apply "$SCRATCH/crowd"
	ctl service set s0001 check tcp interval 100ms fall 1
	launch ringd lb ringd --metrics off
	logs ringd '*s0001 backend 10.2.0.11:80 is down*'
	defer batch lb 'link del tap'
	batch lb 'link add tap up type nlmon'

	netlink_bytes
	before=$REPLY
	ctl backend add s0001 10.2.0.12:80
	logs ringd '*s0001 backend 10.2.0.12:80 is down*'
	netlink_bytes
	# A service with one backend is about 300 bytes.
	holds "$REPLY - $before < $CROWD * 300 / 4"

	act repeat writer pause 2 stamp lb
	job_goes_on writer
	ctl backend add s0001 10.2.0.13:80
	comes_to '1 1 1' stats lb s0001 health
	job_was_clean writer
}

announced() {
	run ip -n lb route show table all proto 82
	matches "$REPLY" "$1"
}

# The kernel remembers 4,096 deletions.
ringd_learns_of_renames_and_of_more_deletions_than_the_kernel_remembers() {
	local i line=' announce on'$'\n''backend 10.2.0.11'

	ctl apply - <<<"service old tcp $vip:80$line"
	launch ringd lb ringd --metrics off
	eventually announced "blackhole $vip *"
	ctl apply - <<<"service new tcp $vip:80$line"
	ctl service del new
	eventually announced ''

	ctl apply - <<<"service old tcp $vip:80$line"
	eventually announced "blackhole $vip *"
	kill -STOP "${pids[ringd]}"
	defer kill -CONT "${pids[ringd]}"
	act clear lb
	for ((i = 1; i <= 4096; i++)); do
		echo "service s$i tcp 10.8.$((i / 250)).$((i % 250 + 1)):80"
	done >"$SCRATCH/many"
	ctl apply "$SCRATCH/many"
	act clear lb
	kill -CONT "${pids[ringd]}"
	eventually announced ''
}

run modprobe nlmon
add_namespaces lb
build lb
crowd $CROWD >"$SCRATCH/crowd"
once a_whole_read_ends_and_shows_no_half_of_a_change 1
once a_whole_read_ends_and_shows_no_half_of_a_change 250
once a_dump_in_order_of_name_is_still_marked_when_a_change_crosses_it
once edits_of_other_services_and_of_the_limits_go_through
once a_file_is_applied_whole
once ringd_reads_only_what_changed
once ringd_learns_of_renames_and_of_more_deletions_than_the_kernel_remembers
run_cases
