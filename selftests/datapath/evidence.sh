#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the module keeps of each backend's new flows: how they failed, and how long
# their handshakes took.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# evidence_is PATTERN: each backend's refused, unanswered and unsent flows, its last
# failure, and its handshakes.
evidence_is() {
	json '[.services[].backends[] | "\(.refused) \(.unanswered) \(.unsent) \(.failure) \(.handshakes.count)"]
		| join(", ")' show
	matches "$REPLY" "$1"
}

# one NAME PORT tcp|udp BACKEND:PORT [OPTION N]...: a service with one backend.
one() {
	act put lb "$1" "$3" "$vip:$2" vnodes 8 fastpath "$fastpath" "${@:5}" backend "$4"
}

# attempt tcp|udp PORT: a client that is not served, and soon gives up.
attempt() {
	! try open lost client "$1" "$vip:$2" timeout 50 || fail "port $2 was served"
	act abort lost
}

# The server has no address 19, and nothing on port 9. A slow guest may be late with any answer.
each_way_of_failing_is_counted_once() {
	local absent

	host absent 2 19
	one a 80 tcp "${backend[1]}:8080"
	one b 81 tcp "${backend[1]}:9"
	one c 81 udp "${backend[1]}:9"
	one d 82 tcp "$absent:8080"
	one e 82 udp "$absent:8080"
	one f 83 tcp "$absent:83" mode 1
	one g 83 udp "$absent:83" mode 1
	one h 80 udp "${backend[1]}:8080"
	act open web client tcp "$vip:80" count 3
	act open dns client udp "$vip:80"
	fails_with ECONNREFUSED open lost client tcp "$vip:81"
	fails_with ECONNREFUSED open lost client udp "$vip:81"
	for port in 83 82; do
		attempt udp $port
		attempt tcp $port
	done
	eventually evidence_is "0 ? 0 null 3, 1 0 0 refused null, 1 0 0 refused null, 0 1 0 unanswered null, \
0 1 0 unanswered null, 0 1 0 unanswered null, 0 0 0 null null, 0 ? 0 null null"
}

# A reset or an ICMP error that this host sends in the backend's name is no refusal.
what_a_firewall_stops_is_unsent() {
	firewall lb <<<'table inet t { chain c { type filter hook forward priority 0
		tcp dport 8080 drop; tcp dport 8081 reject with tcp reset; tcp dport 8082 reject; }; }'
	for port in 80 81 82; do
		one s$port $port tcp "${backend[1]}:80$port"
		attempt tcp $port
	done
	eventually evidence_is '0 0 1 unsent null, 0 0 1 unsent null, 0 0 1 unsent null'
}

# The server drops SYNs until the flow has been counted, and the client keeps sending them.
a_late_answer_clears_the_failure_and_is_timed_from_the_first_syn() {
	local began total slow

	one web 80 tcp "${backend[1]}:8080"
	firewall server <<<'table inet t { chain c { type filter hook input priority 0; tcp dport 8080 drop; }; }'
	clock
	began=$REPLY
	act repeat patient rounds 1 open late client tcp "$vip:80"
	eventually evidence_is '0 1 0 unanswered null'
	inside server nft flush ruleset
	eventually evidence_is '0 1 0 null !(null)'
	job_was_clean patient

	json '.services[0].backends[0].handshakes | "\(.total_us) \(.buckets[-2].count + .buckets[-1].count)"' show
	read -r total slow <<<"$REPLY"
	clock
	holds "$slow >= 1 && $total >= 875000 && $total <= ($REPLY - $began + 100) * 1000"
}

retry_does_not_hide_a_refusal_from_the_evidence() {
	act put lb web tcp "$vip:80" vnodes 64 retry 1 backend "${backend[1]}:9" weight 1000 \
		backend "${backend[2]}:8080"
	act open web client tcp "$vip:80" from "$client:41000"
	evidence_is '1 0 0 refused null, 0 ? 0 null 1' || fail "$REPLY"
}

the_metrics_have_it() {
	local labels="service=\"web\",backend=\"${backend[1]}:8080\""

	one web 80 tcp "${backend[1]}:8080"
	one shut 81 tcp "${backend[1]}:9"
	act open web client tcp "$vip:80" count 5
	fails_with ECONNREFUSED open lost client tcp "$vip:81"
	ctl metrics
	expect "the counters" "$REPLY" \
		"*ringlb_backend_refused_total{service=\"shut\",backend=\"${backend[1]}:9\"} 1"$'\n*'
	expect "the histogram" "$REPLY" "*TYPE ringlb_backend_handshake_seconds histogram
ringlb_backend_handshake_seconds_bucket{$labels,le=\"0.0001\"} *
ringlb_backend_handshake_seconds_bucket{$labels,le=\"+Inf\"} 5
ringlb_backend_handshake_seconds_sum{$labels} *
ringlb_backend_handshake_seconds_count{$labels} 5"
}

socket_rig
two_ways each_way_of_failing_is_counted_once
each_family what_a_firewall_stops_is_unsent
once a_late_answer_clears_the_failure_and_is_timed_from_the_first_syn
add_case 6 0 IPv6 retry_does_not_hide_a_refusal_from_the_evidence
once the_metrics_have_it
run_cases
