#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The ringctl of each release drives today's module, as it does during an upgrade.
# The actor, which speaks today's protocol, reads the results.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# old WORD...: the released ringctl, on the balancer.
old() {
	run "$OLD_RINGCTL" -n lb "$@"
}

# old_json FILTER WORD...
old_json() {
	old -j "${@:2}"
	run jq -cr "$1" <<<"$REPLY"
}

# new_flows_reach N: backend N gets all of some new connections.
new_flows_reach() {
	act open "new$1" client tcp "$vip:80" count 8
	each_answer "${backend[$1]}:8080" reached "new$1"
}

it_adds_sets_drains_and_deletes() {
	use_release "$1"
	old service add web tcp "$vip:80" vnodes 64
	old backend add web "${backend[1]}:8080"
	new_flows_reach 1
	note "it cannot say auto, and gets that default"
	counted placed=8 fastpath=some

	old backend add web "${backend[2]}:8080" weight 0
	old service set web fastpath on
	old backend set web "${backend[2]}:8080" weight 3
	expect "the change" "$REPLY" 'web: @(6|7|8)?.*% of the hash space moved*'
	old backend drain web "${backend[1]}:8080" deadline 1h
	answers "web ${backend[1]}:8080?1,draining* ${backend[2]}:8080?3" config lb
	new_flows_reach 2
	act echo new1
	act echo new2
	answers '8 8' stats lb web flows
	counted fastpath=some

	act close new1
	old backend drain web "${backend[1]}:8080" wait
	answers '0 8' stats lb web flows
	old service del web
	answers '' config lb
}

it_applies_a_file_and_saves_it() {
	local file=$SCRATCH/ringlb.conf saved

	use_release "$1"
	printf '%s\n' 'max-flows 5000' \
		"service web tcp $vip:80 vnodes 64 seed 7 idle-timeout 5m" \
		"backend ${backend[1]}:8080 weight 2 id one" \
		"service dns udp $vip2:53 hash source" "backend ${backend[3]}:8081" >"$file"
	defer ctl set max-flows auto
	old apply "$file"
	new_flows_reach 1
	act open query client udp "$vip2:53"
	answers "${backend[3]}:8081" reached query
	ctl plan --exit-code "$file"

	old save
	saved=$REPLY
	act clear lb
	old apply - <<<"$saved"
	ctl plan --exit-code "$file"

	old apply - <<<"${saved/"${backend[1]}"/"${backend[2]}"}"
	new_flows_reach 2
}

it_shows_flows_lookups_and_metrics() {
	local reached counters item

	use_release "$1"
	service tcp
	act open one client tcp "$vip:80" from "$client:20000"
	act echo one
	act reached one
	reached=$REPLY

	old show
	expect "the table" "$REPLY" "service web tcp $vip:80*${backend[3]}:8080*1 open flow*"
	old_json '[.flows, (.services[0].backends | length, (map(.placed) | add))]' show
	expect "flows, backends and flows placed" "$REPLY" '[1,3,1]'
	old flows
	expect "the flows" "$REPLY" "*web*$client:20000*$reached*established*"
	old lookup web "$client:20000"
	expect "the open flow" "$REPLY" "$client:20000 -> $reached"$'\n*'

	old lookup web "$client:20001"
	read -r _ _ reached _ <<<"$REPLY"
	act open two client tcp "$vip:80" from "$client:20001"
	answers "$reached" reached two

	old metrics
	expect "the metrics" "$REPLY" $'*\nringlb_flows 2\n*'
	expect "the metrics" "$REPLY" $'*\nringlb_service_usable_backends{service="web"} 3\n*'

	# Counters go by position, so one that is added in the middle would show here.
	pool=0 name=empty address=$vip2:80 service tcp
	fails_with ECONNREFUSED open none client tcp "$vip2:80"
	old_json '.counters | to_entries[] | "\(.key)=\(.value)"' show
	counters=$REPLY
	json '.counters | to_entries | map("\(.key)=\(.value)") | " \(join(" ")) "' show
	[[ $counters == *drop_no_backend=[1-9]* ]] || fail "no drop is among: $counters"
	for item in $counters; do
		expect "today's counters" "$REPLY" "* $item *"
	done
}

# saved_is PATTERN: today's view of the configuration, on one line.
saved_is() {
	ctl save
	expect "the configuration" "${REPLY//$'\n'*( )/ | }" "$1"
}

it_keeps_what_it_cannot_see() {
	local head="service web tcp $vip:80" options='adopt pass retry on all-down refuse on-down reset group blue'
	local check='check https /up interval 2s rise 2 fall 3 check-timeout 1s'
	local more='check-host app.example.com check-status 200,401'
	local one="backend ${backend[1]}:8080" two="backend ${backend[2]}:8080"

	use_release "$1"
	ctl apply - <<<"$head $options $check $more"$'\n'"$one"$'\n'"$two backup on"
	old save
	expect "its view" "$REPLY" "$head adopt off $check"$'\n*'
	old backend drain web "${backend[1]}:8080"
	saved_is "$head $options $check $more | $one state draining | $two backup on"
	new_flows_reach 2
	old service set web interval 5s adopt hash
	saved_is "$head ${options#adopt pass } ${check/2s/5s} $more | *"
	note "the settings of a check go with its kind"
	old service set web check tcp
	saved_is "$head retry * check tcp interval 5s rise 2 fall 3 check-timeout 1s | *"

	note "a kind that it does not know reads as none"
	ctl service set web check external
	ctl backend set web "${backend[2]}:8080" health down
	old service set web announce on
	saved_is "$head retry * check external announce on | *"
	answers '0 1' stats lb web health

	note "what it cannot describe, it cannot change"
	! REPLY=$("$OLD_RINGCTL" -n lb apply - 2>&1 <<<"$head mode dr") || fail "retry went with mode dr"
	expect "the refusal" "$REPLY" '*retry needs a TCP or SCTP service in mode nat*'
	old apply - <<<"service other tcp $vip2:80 check tcp"$'\n'"$one"
	act mark_down lb other "${backend[1]}:8080"
	old service set other check none announce on
	answers 0 stats lb other health
}

its_fastpath_off_is_auto_unless_it_was_on() {
	local head="service web tcp $vip:80"

	use_release "$1"
	old service add web tcp "$vip:80"
	old service set web mark 1
	saved_is "$head mark 1"
	old service set web fastpath on
	saved_is "$head fastpath on mark 1"
	old service set web fastpath off
	saved_is "$head fastpath off mark 1"
	old service set web mark 2
	saved_is "$head fastpath off mark 2"
}

it_reads_checking_as_up_and_lets_a_backend_leave() {
	use_release "$1"
	pool=1 service tcp check
	new_flows_reach 1
	act heartbeat lb
	act put lb web tcp "$vip:80" check backend "${backend[1]}:8080" leaving backend "${backend[2]}:8080"
	old_json '[.services[].backends[] | .state, .health] | join(" ")' show
	expect "its view" "$REPLY" 'draining up active up'
	old backend set web "${backend[2]}:8080" weight 2
	act close new1
	comes_to "web ${backend[2]}:8080?2" config lb
}

use_release
socket_rig
for release in "${RELEASES[@]}"; do
	each_family it_adds_sets_drains_and_deletes "$release"
	each_family it_applies_a_file_and_saves_it "$release"
	each_family it_shows_flows_lookups_and_metrics "$release"
	once it_keeps_what_it_cannot_see "$release"
	once its_fastpath_off_is_auto_unless_it_was_on "$release"
done
# Last, since its heartbeat makes new backends 'checking' for five seconds.
for release in "${RELEASES[@]}"; do
	once it_reads_checking_as_up_and_lets_a_backend_leave "$release"
done
run_cases
