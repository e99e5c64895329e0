#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's own YNL client drives every command, knowing only the YAML spec.
# It refuses an attribute that the spec lacks or gives another size.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# The actor's checks, with the client in its place: ynl act|answers|fails_with ...
ynl() {
	to_actor=$to_ynl from_actor=$from_ynl "$@"
}

# is FILTER PATTERN: of the last answer.
is() {
	local answer=$REPLY

	run jq -r "[$1] | map(tostring) | join(\" \")" <<<"$answer"
	expect "$1" "$REPLY" "$2"
	REPLY=$answer
}

# publish MEMBER...: web, on 192.0.2.1:8080, with backends 10.2.0.11 and 10.2.0.12.
publish() {
	ynl act begin
	ynl act put-service '{"service": {"name": "web", "protocol": 6, "addr": "c0000201", "port": 8080,' \
		"$*"'}, "backend": [{"addr": "0a02000b", "weight": 3, "id": "one"}]}'
	ynl act put-backends '{"backend": [{"addr": "0a02000c", "state": "draining", "deadline": 600000}]}'
	ynl act commit '{"staged": 2, "limits": {"flows": 5000, "ring-memory": 8589934592}}'
}

a_dump_of_flows_can_be_a_sample() {
	service udp
	act open many client udp "$vip:80" count 20
	ynl act get-flows '{"most": 7}'
	is '[.[].flow[]] | length' 7
}

a_service_is_made_used_and_read_back() {
	local from='"name": "web", "client-addr": "0a010002", "client-port": 20000'

	publish '"vnodes": 32, "seed": 7, "hash": "source", "fastpath": 1, "idle-timeout": 90000,' \
		'"mark": 5, "bound": 1250, "adopt": "off", "snat": "range", "snat-first": "0a020001"'
	ctl save
	expect "ringctl's view" "$REPLY" "max-flows 5000*max-ring-memory 8G*service web tcp $vip:8080 vnodes 32\
 seed 7 hash source fastpath on idle-timeout 90s snat $back mark 5 bound 1.25 adopt off*${backend[1]} weight 3*"

	act open one client tcp "$vip:8080" from "$client:20000"
	ynl act get-flows
	is '.[].flow[] | .service, ."client-port", ."backend-addr", ."source-addr", .state' \
		"web 20000 ${backend[1]} $back established"
	ynl act get-clients '{"filter": {"client-addr": "0a010000", "client-prefix": 16}}'
	is '.clients[] | .addr, .flows' "$client 1"
	ynl act flush '{"name": "web", "filter": {"state": "established"}, "dry-run": true}'
	is .ended 1
	ynl fails_with '*prefix is longer' flush '{"name": "web", "filter": {"client-addr": "0a010000", "client-prefix": 33}}'
	ynl fails_with '*names no service' flush '{}'
	ynl act lookup "{$from}"
	is '.lookup.chosen.id, .flow[0]."client-addr", (.lookup.preference | map(.verdict) | sort[])' \
		"one $client draining takes"
	ynl act get-services '{"name": "web"}'
	is '.[] | .service.snat, .service.flows, (.backend[] | .addr, .state, .placed)' \
		"range 1 ${backend[2]} draining 0 ${backend[1]} active 1"
	ynl act get-share '{"name": "web", "backend": [{"addr": "0a02000b"}]}'
	is .share 4294967296
	ynl act get-info
	is '.limits."ring-memory", .info.entries, .info.counters.placed > 0' '8589934592 1 true'
}

health_and_pins_are_set_and_events_follow() {
	local one='"name": "web", "backend": [{"addr": "0a02000b", "health": "down"}]'

	ynl act events
	publish '"mode": "gue", "gue-port": 7000, "check": "636865636b20746370"'
	ynl act set-health "{$one}"
	answers '0 1' stats lb web health
	ynl act pin "{$one, \"client-addr\": \"0a010002\", \"client-port\": 20001}"
	answers 1 info lb entries
	ynl act begin
	ynl act del-service '{"name": "web"}'
	ynl act commit '{"staged": 1}'
	answers '' config lb
	ynl act events
	is '.[] | .event, .service.check // empty' '*service-added check tcp*backend-health*service-deleted*'
}

# put_web COMMIT_MEMBERS COMMAND...: a change to 'web' alone. COMMAND judges its commit.
put_web() {
	ynl act begin
	ynl act put-service '{"service": {"name": "web", "protocol": 6, "addr": "c0000201", "port": 80}}'
	ynl "${@:2}" commit "{\"staged\": 1, $1}"
}

a_commit_is_stale_only_if_what_it_names_has_changed() {
	local since stale=(fails_with 'Netlink error*has changed since')

	act put lb web tcp "$vip:80"
	act info lb generation
	since="\"since\": $REPLY"
	act put lb other tcp "$vip:81"
	ctl set max-flows 100
	put_web "$since, \"limits\": {\"flows\": 5}" "${stale[@]}"
	put_web "$since, \"replace\": true" "${stale[@]}"
	put_web "$since" act
	put_web "$since" "${stale[@]}"

	act info lb generation
	since="\"since\": $REPLY"
	ctl service del web
	put_web "$since" "${stale[@]}"
	put_web '"replace": true' act
	answers web config lb
	ynl act get-changes "{$since}"
	is '.[] | .name // (.service.name // empty | "+" + .) // .limits.flows' 'other +web 100'
}

a_refusal_names_the_attribute_or_says_why() {
	ynl act begin
	ynl fails_with 'Netlink error*.service.vnodes' put-service '{"service": {"vnodes": 0}}'
	ynl fails_with 'Netlink error*no service of that name' lookup '{"name": "none"}'
}

socket_rig
mkfifo "$SCRATCH"/ynl.{in,out}
nsenter --net=/run/netns/lb /usr/bin/python3 -B "$HERE/control/ynl_client.py" "$HERE/ynl" \
	"$RINGLB_SRC/kmod/uapi/ringlb.yaml" <"$SCRATCH/ynl.in" >"$SCRATCH/ynl.out" &
exec {to_ynl}>"$SCRATCH/ynl.in" {from_ynl}<"$SCRATCH/ynl.out"
once a_service_is_made_used_and_read_back
once a_dump_of_flows_can_be_a_sample
once health_and_pins_are_set_and_events_follow
once a_commit_is_stale_only_if_what_it_names_has_changed
once a_refusal_names_the_attribute_or_says_why
run_cases
