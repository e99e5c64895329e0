#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where real packets go: how few flows a change moves, and how shares follow weights.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

FLOWS=1000

# survey NAME: each new connection's backend, in the file $SCRATCH/NAME.
survey() {
	act survey front back $FLOWS "$SCRATCH/$1" tcp "$client:1024" "$vip:80" S 1 0
}

# near COUNT NUMERATOR DENOMINATOR: COUNT is about that share of the flows. Nothing
# here is random, so the margin need only cover this ring and this sample.
near() {
	local ideal=$((FLOWS * $2 / $3))

	holds "$1 >= $ideal * 3 / 4 && $1 <= $ideal * 5 / 4"
}

# moves BEFORE AFTER from|to BACKEND NUMERATOR DENOMINATOR: that share of the flows
# moved, all from or all to BACKEND, and ringctl's JSON in $said said as much.
moves() {
	local moved strays claimed

	run jq '.services[0].moved * '$FLOWS' | round' <<<"$said"
	claimed=$REPLY
	# shellcheck disable=SC2016 # awk's
	run awk -v way="$3" -v changed="$4" '
		NR == FNR { old[$1] = $2; next }
		old[$1] != $2 { moved++; strays += (way == "to" ? $2 : old[$1]) != changed }
		END { print moved + 0, strays + 0 }' "$SCRATCH/$1" "$SCRATCH/$2"
	read -r moved strays <<<"$REPLY"
	expect "flows that moved between other backends" "$strays" 0
	near "$moved" "$5" "$6"
	near "$moved" "$claimed" $FLOWS
}

# change NAME WORD...: a ringctl command, then a survey.
change() {
	ctl -j "${@:2}"
	said=$REPLY
	survey "$1"
}

same() {
	run cmp "$SCRATCH/$1" "$SCRATCH/$2"
}

a_change_moves_only_its_own_flows() {
	pool=4 vnodes=1024 service tcp
	survey four
	change added backend add web "${backend[5]}:8080"
	moves four added to "${backend[5]}:8080" 1 5
	change heavier backend set web "${backend[2]}:8080" weight 3
	moves added heavier to "${backend[2]}:8080" 8 35
	change deleted backend del web "${backend[1]}:8080"
	moves heavier deleted from "${backend[1]}:8080" 1 7
}

# Several changes at once: every route in plan's table, within four deviations.
plan_foretells_where_the_packets_go() {
	pool=4 vnodes=1024 service tcp
	survey before
	printf '%s\n' "service web tcp $vip:80" "backend ${backend[2]}:8080 weight 2" \
		"backend ${backend[3]}:8080" "backend ${backend[4]}:8080" \
		"backend ${backend[5]}:8080" >"$SCRATCH/next"
	json '.services[0].moves[] | "\(.from.address):8080 \(.to.address):8080 \(.share)"' \
		plan "$SCRATCH/next"
	echo "$REPLY" >"$SCRATCH/planned"
	change after apply "$SCRATCH/next"
	# shellcheck disable=SC2016 # awk's
	run awk -v flows=$FLOWS '
		FILENAME ~ /planned$/ { want[$1 " " $2] = $3 * flows; next }
		FILENAME ~ /before$/ { old[$1] = $2; next }
		old[$1] != $2 { got[old[$1] " " $2]++; want[old[$1] " " $2] += 0 }
		END {
			for (way in want)
				wrong += (got[way] - want[way]) ^ 2 > 16 * want[way]
			print length(want), wrong + 0
		}' "$SCRATCH"/{planned,before,after}
	expect "routes, and those that plan had wrong" "$REPLY" '9 0'
}

the_order_of_commands_does_not_matter() {
	FLOWS=500
	act put lb web tcp "$vip:80" seed 7 backend "${backend[1]}:8080" \
		backend "${backend[2]}:8080" weight 2 backend "${backend[3]}:8080" weight 3
	survey direct
	act clear lb

	ctl service add web tcp "$vip:80" vnodes 10
	ctl backend add web "${backend[3]}:8080" weight 9
	ctl backend add web "${backend[4]}:8080"
	ctl backend add web "${backend[2]}:8080" weight 2
	ctl service set web seed 7 vnodes 1024
	ctl backend add web "${backend[1]}:8080"
	ctl backend del web "${backend[4]}:8080"
	change roundabout backend set web "${backend[3]}:8080" weight 3
	same direct roundabout

	change reseeded service set web seed 8
	! cmp -s "$SCRATCH"/{direct,reseeded} || fail "the seed changed nothing"
}

lookup_agrees_with_the_packets() {
	FLOWS=300
	pool=5 service tcp
	ctl backend drain web "${backend[2]}:8080"
	survey packets
	run cut -d ' ' -f 1 "$SCRATCH/packets"
	json 'def text: if .address | contains(":") then "[\(.address)]" else .address end + ":\(.port)";
		"\(.client | text) \(.backend | text)"' lookup web - <<<"$REPLY"
	echo "$REPLY" >"$SCRATCH/lookups"
	same packets lookups
	answers '!(0) 0 !(0) !(0) !(0)' stats lb web placed
}

shares_follow_weights() {
	local light FLOWS=2000

	act put lb web tcp "$vip:80" backend "${backend[1]}:8080" weight "$1" \
		backend "${backend[2]}:8080" weight "$2"
	act flood front $FLOWS tcp "$client:1024" "$vip:80" S 1 0
	act stats lb web placed
	read -r light _ <<<"$REPLY"
	counted placed=$FLOWS
	near "$light" 1 10
}

a_weight_of_zero_takes_nothing() {
	act put lb web udp "$vip:80" backend "${backend[1]}" weight 0 backend "${backend[2]}"
	act flood front 200 udp "$client:1024" "$vip:80"
	answers '0 200' stats lb web placed
}

an_id_takes_over_a_place() {
	FLOWS=300
	act put lb web tcp "$vip:80" backend "${backend[1]}:8080" id one \
		backend "${backend[2]}:8080" backend "${backend[3]}:8080"
	survey old
	ctl backend del web "${backend[1]}:8080"
	change new backend add web "${backend[8]}:8080" id one
	REPLY=$(<"$SCRATCH/old")
	echo "${REPLY//"${backend[1]}"/${backend[8]}}" >"$SCRATCH/renamed"
	same renamed new
	answers '!(0) !(0) !(0)' stats lb web placed
}

wire_rig
each_family a_change_moves_only_its_own_flows
once plan_foretells_where_the_packets_go
once the_order_of_commands_does_not_matter
each_family lookup_agrees_with_the_packets
each_family shares_follow_weights 1 9
once shares_follow_weights 100 900
once a_weight_of_zero_takes_nothing
each_family an_id_takes_over_a_place
run_cases
