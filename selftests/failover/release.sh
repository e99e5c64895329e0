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
	fast_path_was_used placed=8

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

use_release
socket_rig
for release in "${RELEASES[@]}"; do
	each_family it_adds_sets_drains_and_deletes "$release"
	each_family it_applies_a_file_and_saves_it "$release"
	each_family it_shows_flows_lookups_and_metrics "$release"
done
run_cases
