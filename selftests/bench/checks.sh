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

# ringd_spends COMMAND...: its nanoseconds, in the two seconds from the command on.
ringd_spends() {
	local before

	before=$(on_cpu "$ringd")
	"$@" >/dev/null
	sleep 2
	echo $(($(on_cpu "$ringd") - before))
}

# The median, since a check or two falls into some of the spans.
measure_edit() {
	local costs=() backend i

	unit "ringd's guest microseconds in 2 s, with and without an edit, among $services services"
	start_checked 1h
	sleep 20
	backend=$(evaluate 'endpoint(backend(0), backend_port)')
	for i in {2..6}; do
		costs+=("$(ringd_spends ringctl backend set s0 "$backend" weight "$i")")
	done
	result edit $(($(median "${costs[@]}") / 1000))
	for i in {0..4}; do
		costs[i]=$(ringd_spends true)
	done
	result idle $(($(median "${costs[@]}") / 1000))
	kill -0 "$ringd"
}
