# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2154 # measure sets the parameters
# What ringd's checks cost. The backends' addresses are this namespace's own.

CHECK_SECONDS=10

# start_checked INTERVAL: sets $ringd.
start_checked() {
	build_rig one_way
	ip route add local 10.1.0.0/16 dev lo
	list_backends | configure | sed "/^service/s/\$/ check tcp interval $1 rise 1 fall 1/" >config
	load config
	ringd --metrics off 2>log &
	ringd=$!
}

# on_cpu PID: nanoseconds so far.
on_cpu() {
	awk '{ sum += $1 } END { printf "%.0f", sum }' "/proc/$1"/task/*/schedstat
}

backends_that_are() {
	ringctl -j show | jq --arg health "$1" '[.services[].backends[] | select(.health == $health)] | length'
}

# Nothing listens at first, so every backend has to change twice.
measure_checks() {
	local all=$((services * backends)) before

	unit "$all backends: how many went down, and came up, and ringd's instructions for a check"
	start_checked ${CHECK_SECONDS}s
	sleep $((CHECK_SECONDS + 2))
	result down "$(backends_that_are down)"

	echo "daemon off; master_process off; pid $PWD/pid; events { worker_connections 8192; }
		http { access_log off; server { listen $BACKEND_PORT backlog=4096; } }" >nginx.conf
	nginx -e stderr -c "$PWD/nginx.conf" &
	sleep $((CHECK_SECONDS + 2))
	result up "$(backends_that_are up)"

	before=$(on_cpu "$ringd")
	sleep $CHECK_SECONDS
	result check $((($(on_cpu "$ringd") - before) / all))
	(($(backends_that_are up) == all))
}

# The checks go on meanwhile, so what ringd spends in as long a time with no edit is taken off.
measure_edit() {
	local edits=20 backend before from span busy idle i

	unit "ringd's instructions for an edit, among $services services"
	start_checked 1h
	sleep 20
	backend=$(evaluate 'endpoint(backend(0), backend_port)')

	before=$(on_cpu "$ringd") from=$EPOCHREALTIME
	for ((i = 0; i < edits; i++)); do
		ringctl backend set s0 "$backend" weight $((2 + i % 2)) >/dev/null
		sleep 0.5
	done
	span=$(evaluate "$EPOCHREALTIME - $from")
	busy=$(($(on_cpu "$ringd") - before))

	before=$(on_cpu "$ringd")
	sleep "$span"
	idle=$(($(on_cpu "$ringd") - before))
	result edit $(((busy - idle) / edits))
}
