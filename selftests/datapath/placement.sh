#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who is passed over: bounded loads, slow start and drains; and hash source.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# many_backends COUNT [OPTION N]...: words for 'put', in $REPLY. All are beyond host 11.
many_backends() {
	local i address

	REPLY=
	for ((i = 1; i <= $1; i++)); do
		host address 7 "$i"
		REPLY+=" backend $address ${*:2}"
	done
}

# busiest: the most open flows on one backend.
busiest() {
	local flows most=0

	act stats lb web flows
	for flows in $REPLY; do
		most=$((flows > most ? flows : most))
	done
	REPLY=$most
}

survey() {
	act survey front back "$2" "$SCRATCH/$1" tcp "$client:1024" "$vip:80" S 1 0
}

one_heavy_client_passes_no_cap() {
	local round flows=0

	pool=4 service udp hash 1 bound 1250
	for round in 1 2 7 30 160; do
		act flood front "$round" udp "$client:$((1024 + flows))" "$vip:80"
		flows=$((flows + round))
		busiest
		expect "the busiest of $flows flows" "$REPLY" $(((flows * 125 + 399) / 400))
	done
	json '.services[0].overflows' show
	expect overflows "$REPLY" $((flows - (flows * 125 + 399) / 400))
}

the_cap_follows_the_weight() {
	act put lb web udp "$vip:80" hash 1 bound 1000 \
		backend "${backend[1]}" backend "${backend[2]}" weight 3
	act flood front 400 udp "$client:1024" "$vip:80"
	answers '100 300' stats lb web flows
}

a_tight_bound_evens_out_a_hundred_backends() {
	local backends flows=100000

	[[ ! -v RINGLB_DEBUG_KERNEL ]] || flows=10000
	many_backends 100
	backends=$REPLY
	act put lb web udp "$vip:80" bound 1020 idle-timeout 3600000 "$backends"
	act flood front $flows udp "$client:1024" "$vip:80"
	open_flows $flows
	busiest
	holds "$REPLY <= $flows * 102 / 10000"

	act put lb web udp "$vip:80" bound 1020 idle-timeout 1 "$backends"
	eventually total_is web flows 0
	json '.services[0].flows' show
	expect "the service's own count" "$REPLY" 0
}

an_open_flow_stays_on_a_backend_over_its_bound() {
	pool=1 service udp
	act flood front 40 udp "$client:1024" "$vip:80"
	pool=2 service udp bound 1100
	act flood front 40 udp "$client:1024" "$vip:80"
	answers '80 0' stats lb web packets
	act flood front 20 udp "$client:2024" "$vip:80"
	answers '40 20' stats lb web flows
}

# share_after NAME: how many of the flows went to backend 4. All that have moved
# since the survey 'last' must have moved to it.
share_after() {
	survey "$1" 400
	# shellcheck disable=SC2016 # awk's
	run awk -v new="${backend[4]}:8080" '
		NR == FNR { old[$1] = $2; next }
		{ share += $2 == new; strays += $2 != old[$1] && $2 != new }
		END { print strays + 0, share + 0 }' "$SCRATCH/last" "$SCRATCH/$1"
	expect "flows that moved elsewhere, and the share" "$REPLY" '0 *'
	REPLY=${REPLY#* }
	mv "$SCRATCH/$1" "$SCRATCH/last"
}

warmth_passes() {
	act stats lb web warmth
	((${REPLY##* } >= $1))
}

# Shortening the slow start as it runs steps through the ramp, at any speed of guest.
slow_start_moves_flows_only_towards_the_new_backend() {
	local cold half start age

	pool=3 vnodes=1024 service tcp slow-start 604800000
	survey last 400
	start=${EPOCHREALTIME/./}
	pool=4 vnodes=1024 service tcp slow-start 604800000
	share_after cold
	cold=$REPLY

	for _ in 1 2 3 4; do
		share_after still_cold
	done
	age=$(((${EPOCHREALTIME/./} - start) / 1000))
	pool=4 vnodes=1024 service tcp slow-start $((age * 3))
	share_after half
	half=$REPLY

	PATIENCE=$((PATIENCE + age * 3 / 1000)) eventually warmth_passes 65536
	share_after warm
	holds "$cold <= 1 && $half > $REPLY / 8 && $half < $REPLY * 7 / 8"
	holds "$REPLY > 75 && $REPLY < 125"
}

a_lone_or_restored_backend_warms_only_beside_others() {
	pool=2 service tcp slow-start 3600000
	answers '65536 65536' stats lb web warmth
	ctl backend drain web "${backend[2]}:8080"
	ctl backend set web "${backend[2]}:8080" state active
	answers '65536 @(?|??|???)' stats lb web warmth
	ctl backend del web "${backend[1]}:8080"
	act flood front 20 tcp "$client:1024" "$vip:80" S 1 0
	counted placed=20
}

# With most of the ring out, placement walks a second ring, which must agree.
draining_most_backends_is_like_deleting_them() {
	local rest="backend ${backend[1]} backend ${backend[2]}"

	many_backends 60 state 1
	act put lb web tcp "$vip:80" vnodes 64 "$REPLY $rest"
	survey drained 300
	act put lb web tcp "$vip:80" vnodes 64 "$rest"
	survey deleted 300
	run cmp "$SCRATCH"/{drained,deleted}
	answers '!(0) !(0)' stats lb web placed
}

hash_source_keeps_a_client_on_one_backend_across_services() {
	local i from all=() seen=()

	for i in 1 2 3 4; do
		all+=(backend "${backend[i]}")
	done
	act put lb web tcp "$vip:80" hash 1 "${all[@]}"
	act put lb tls tcp "$vip:443" hash 1 "${all[@]}"
	for i in {1..12}; do
		host from 9 "$i"
		act flood front 5 tcp "$from:1024" "$vip:80" S 1 0
		act flood front 5 tcp "$from:2024" "$vip:443" S 1 0
		act stats lb web placed
		answers "$REPLY" stats lb tls placed
		each_answer '*@(0|5)' stats lb tls placed
	done
	read -ra seen <<<"$REPLY"
	holds "${seen[0]} < 60 && ${seen[1]} < 60 && ${seen[2]} < 60 && ${seen[3]} < 60"
	json '.services | map(.fingerprint) | unique | length' fingerprint
	expect "different fingerprints" "$REPLY" 1
}

# why: the lookup's pin, its choice's rank and the verdicts.
# shellcheck disable=SC2016 # jq's variable
why() {
	json '. as $all | [.pinned, (.preference | map(.address) | index($all.backend.address)),
		.preference[].verdict] | join(" ")' lookup web "$client:5000"
}

lookup_says_why() {
	local owner

	service udp hash 1
	why
	expect "at first" "$REPLY" 'false 0 takes takes takes'
	json '.before.position < .point and .point <= .after.position' lookup web "$client:5000"
	expect "the point between its vnodes" "$REPLY" true
	json .backend.address lookup web "$client:5000"
	owner=$REPLY

	act flood front 3 udp "$client:4000" "$vip:80"
	service udp hash 1 bound 1250
	why
	expect "over the bound" "$REPLY" 'false 1 full takes takes'

	service udp hash 1
	act flood front 1 udp "$client:5000" "$vip:80"
	ctl backend drain web "$owner:8080"
	why
	expect "pinned while draining" "$REPLY" 'true 0 draining takes takes'
}

one_packet_awaits_every_answer() {
	pool=1 service udp one-packet 1
	flow udp
	request
	request
	request
	reply
	reply
	answers 1 info lb entries
	reply
	answers 0 info lb entries
	counted placed=3
}

wire_rig
each_family one_heavy_client_passes_no_cap
once the_cap_follows_the_weight
once a_tight_bound_evens_out_a_hundred_backends
once an_open_flow_stays_on_a_backend_over_its_bound
once slow_start_moves_flows_only_towards_the_new_backend
once a_lone_or_restored_backend_warms_only_beside_others
once draining_most_backends_is_like_deleting_them
each_family hash_source_keeps_a_client_on_one_backend_across_services
once lookup_says_why
each_way one_packet_awaits_every_answer
run_cases
