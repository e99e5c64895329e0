#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recipes of docs/deploy.md, with real servers under real clients.
#
#	client ---------- lb ---+--- web1 to web4
#	             front  lan

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"
# shellcheck source=../lib/health.sh
source "$HERE/lib/health.sh"

CLIENTS=4

rig() {
	local n

	run modprobe bridge
	add_namespaces lb client web{1..4}
	forwarding lb
	plan_veth lb front client eth0
	plan_addresses lb front 1 1
	plan_addresses client eth0 1 2
	plan_route client default 1 1
	plan_bridge lb lan
	plan_addresses lb lan 2 1
	for n in {1..4}; do
		plan_port lb lan "web$n" eth0 2 $((10 + n))
		plan_route "web$n" default 2 1
	done
	build lb client web{1..4}
}

# start_server N RELEASE: it names both in a header.
start_server() {
	start_nginx "web$1" "add_header From web$1-$2;"
}

# start_site COUNT [OPTION]...: the service, with that many servers and default
# check timing, and its clients. Each request has a new connection, and leaves a
# line in a client's log: "CONNECT-TIME CURL'S-EXIT-CODE STATUS SERVER".
start_site() {
	local n lines="service web tcp $vip:80 check http /healthz ${*:2}"

	for ((n = 1; n <= $1; n++)); do
		start_server "$n" old
		lines+=$'\n'"backend ${backend[n]}:80"
	done
	start_ringd
	ctl apply - <<<"$lines"
	ctl backend set web "${backend[1]}:80" wait timeout "${PATIENCE}s"
	act snmp client Tcp AttemptFails
	failed_before=$REPLY
	for ((n = 1; n <= CLIENTS; n++)); do
		launch "curl$n" client curl --silent --rate 10/s --max-time 15 -H 'Connection: close' \
			-w '%{stderr}%{time_connect} %{exitcode} %{http_code} %header{from}\n' \
			"http://$vip/healthz?[1-99999]"
	done
	for ((n = 1; n <= $1; n++)); do
		serves "web$n-old"
	done
}

# requests PATTERN: how many lines of the clients' logs match.
requests() {
	REPLY=$(cat "$SCRATCH"/curl?.log | grep -cE "$1") || true
}

requests_pass() {
	requests "$1"
	((REPLY > $2))
}

serves() {
	eventually requests_pass " 200 $1\$" 0
}

load_goes_on() {
	requests .
	eventually requests_pass . $((REPLY + 40))
}

# failures_are UNCONNECTED UNANSWERED: the most requests that may have failed in each way.
# The client's kernel counts the refusals. curl would add any connection that was
# accepted, and then reset before curl had looked. Its exit code 28 is a timeout.
failures_are() {
	local all unconnected

	requests .
	all=$REPLY
	requests '^0\.000000 28 '
	unconnected=$REPLY
	act snmp client Tcp AttemptFails
	unconnected=$((unconnected + REPLY - failed_before))
	requests '^[0-9.]+ [0-9]+ ([^2]|2[^0])'
	note "$all requests, $unconnected not connected, $REPLY not answered"
	holds "$unconnected <= $1 && $REPLY <= $2"
}

# is_down_for N REASON: and some connection to it was retried.
is_down_for() {
	json ".services[0].backends[$1 - 1] | \"\(.health) \(.health_reason) \(.retried)\"" show
	matches "$REPLY" "down $2 !(0|* *)"
}

a_rolling_deploy_fails_no_request() {
	local n

	start_site 4
	for n in {1..4}; do
		ctl backend drain all "${backend[n]}" deadline 1m wait
		halt "nginx-web$n" TERM
		# The first is made active while its last verdict is still "up", and nothing listens.
		if ((n == 1)); then
			ctl backend set all "${backend[n]}" state active
			load_goes_on
		fi
		start_server "$n" new
		ctl backend set all "${backend[n]}" state active wait timeout "${PATIENCE}s"
		expect "the wait" "$REPLY" "*web ${backend[n]}:80: takes flows"
		serves "web$n-new"
	done
	failures_are 0 0
}

a_backend_that_is_not_listening_yet_gets_no_client() {
	local status=0

	start_site 1
	REPLY=$(ringctl -n lb backend add web "${backend[2]}:80" wait timeout 3s 2>&1) || status=$?
	expect "the wait" "$status $REPLY" '2 *is not ready after 3s (*onnection refused)*'
	start_server 2 old
	ctl backend set web "${backend[2]}:80" wait
	serves web2-old
	failures_are 0 0
}

# Only a request that a server had already accepted can be lost: one of each client, each time.
a_crash_and_a_silence_fail_no_connection() {
	start_site 4 retry on
	halt nginx-web2 KILL
	health_is '0 1 0 0'
	firewall web3 <<<'table inet silence {
		chain input { type filter hook input priority 0; tcp dport 80 drop; }; }'
	health_is '0 1 1 0'
	load_goes_on
	failures_are 0 $((2 * CLIENTS))
	is_down_for 2 'Connection refused' || fail "the crashed one: $REPLY"
	is_down_for 3 'no answer in 1s' || fail "the silent one: $REPLY"
	ctl show
	expect show "$REPLY" "*RETRIED*${backend[2]}:80 is down: *refused*"
}

# Debian's redis-server is a link to this program, which goes by its name.
start_redis() {
	ln -sf "$(type -P redis-check-rdb)" "$SCRATCH/redis-server"
	launch "redis$1" "web$1" "$SCRATCH/redis-server" --protected-mode no --save '' \
		--dir "$SCRATCH" --dbfilename "$1.rdb" --repl-diskless-sync-delay 0 "${@:2}"
	eventually log_has "redis$1" '*Ready to accept connections*'
}

# redis ADDRESS WORD...
redis() {
	inside client redis-cli -h "$@"
}

redis_has() {
	redis "$1" get "$2"
	[[ $REPLY == "$3" ]]
}

# It takes 20 answers in a row, so every client has had several turns.
clients_are_on() {
	REPLY=$(tail -n 20 "$SCRATCH/clients.log" | uniq -c)
	matches "$REPLY" "+( )20 $1"
}

a_database_fails_over_and_back_and_is_never_split() {
	local primary=${backend[1]} standby=${backend[2]}

	start_redis 1
	start_redis 2 --replicaof "$primary" 6379
	install -d -m 755 "$SCRATCH" "$SCRATCH/checks"
	install "$EXAMPLES/redis-primary" "$SCRATCH/checks"
	defer rm /usr/local/bin/redis-cli
	install "$(type -P redis-cli)" /usr/local/bin
	start_ringd --checks "$SCRATCH/checks"
	ctl apply - <<-END
		service db tcp $vip:6379 check exec redis-primary interval 1s fall 1 rise 1 \
			check-timeout ${PATIENCE}s all-down refuse on-down reset
		backend $primary
		backend $standby backup on
	END
	health_is '0 1' db
	launch clients client /usr/bin/python3 "$HERE/health/redis_clients.py" "$vip"
	eventually clients_are_on "$primary"
	redis "$vip" set first 1
	eventually redis_has "$standby" first 1

	# Both servers live on, so only ringlb can move the clients that hold connections.
	redis "$standby" replicaof no one
	health_is '0 0' db
	redis "$primary" replicaof "$standby" 6379
	eventually clients_are_on "$standby"
	redis "$vip" set second 2
	eventually redis_has "$primary" second 2

	# The standby still passes its check when it has to step back.
	redis "$primary" replicaof no one
	eventually clients_are_on "$primary"
	health_is '0 0' db
	redis "$vip" mget first second
	expect "the data" "$REPLY" $'1\n2'
	run uniq "$SCRATCH/clients.log"
	expect "the servers that answered, in order" "${REPLY//$'\n'/ }" "$primary $standby $primary"
}

rig
once a_rolling_deploy_fails_no_request
once a_backend_that_is_not_listening_yet_gets_no_client
once a_crash_and_a_silence_fail_no_connection
once a_database_fails_over_and_back_and_is_never_split
run_cases
