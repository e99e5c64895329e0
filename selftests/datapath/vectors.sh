#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel gives the mapping's fixed vectors, to lookups and to real packets.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

VECTORS=$HERE/unit/vectors.txt

# Sets $protocol_of, $vip_of and $tunnelled for each service, and applies them all.
apply_vectors() {
	local kind name protocol address options

	declare -gA protocol_of=() vip_of=() tunnelled=()
	while read -r kind name protocol address options; do
		[[ $kind == service ]] || continue
		protocol_of[$name]=$protocol vip_of[$name]=${address%:*}
		[[ $options != *mode* ]] || tunnelled[$name]=1
	done <"$VECTORS"
	run sed '/^vector /d' "$VECTORS"
	ctl apply - <<<"$REPLY"
}

# Addresses are compared without their brackets.
lookups_give_the_points_and_backends() {
	local -A clients=() wanted=()
	local kind name from port point to key all=''

	apply_vectors
	while read -r kind name from port point to; do
		[[ $kind == vector ]] || continue
		clients[$name $port]+=$from$'\n'
		wanted[$name $port]+="$point ${to//[][]/}"$'\n'
	done <"$VECTORS"
	holds "${#clients[@]} > 0"

	: >"$SCRATCH/lookups"
	for key in "${!clients[@]}"; do
		ctl -j lookup "${key% *}" - port "${key#* }" <<<"${clients[$key]%$'\n'}"
		echo "$REPLY" >>"$SCRATCH/lookups"
		all+=${wanted[$key]}
	done
	run jq -r '"\(.point) \(.backend | [.address, .port // empty] | join(":"))"' "$SCRATCH/lookups"
	echo "$REPLY" >"$SCRATCH/got"
	run diff - "$SCRATCH/got" <<<"${all%$'\n'}"
}

packets_go_to_the_backends() {
	local kind name client_end port point owner sent=0

	apply_vectors
	while read -r kind name client_end port point owner; do
		[[ $kind == vector && ! -v tunnelled[$name] ]] || continue
		flow "${protocol_of[$name]}" "$client_end" "${vip_of[$name]}:$port"
		case $owner in
		*]:* | *.*:*) to=$owner ;;
		*:*) to=[${owner//[][]/}]:$port ;;
		*) to=$owner:$port ;;
		esac
		act spell "$to"
		to=$REPLY
		first_request
		sent=$((sent + 1))
	done <"$VECTORS"
	holds "$sent > 100"
}

wire_rig
once lookups_give_the_points_and_backends
once packets_go_to_the_backends
run_cases
