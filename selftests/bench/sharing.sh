# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2154 # measure sets the parameters
# The guest's half of the search for shared cache lines; sharing.c is QEMU's.

# Count a packet's way from the receive queue on, and no interrupt.
list_gates() {
	awk 'first { print first, $1, counted; first = "" }
		$3 == "__netif_receive_skb_one_core" { first = $1; counted = 1 }
		$3 == "process_backlog" || $3 == "error_entry" { first = $1; counted = 0 }' symbols
}

# bounces_by_function PACKETS: each writer belongs to the symbol before it.
bounces_by_function() {
	{
		awk '{ print $1, "0", $3 $4 }' symbols
		awk '{ print $2, $1 }' "$SHARING_FILE"
	} | sort | awk -v packets="$1" '
		NF == 3 { symbol = $3; next }
		{ bounces[symbol] += $2 }
		END { for (symbol in bounces) print 1000 * bounces[symbol] / packets, symbol }' |
		sort -gr
}

watch_rounds() {
	local packets=$((rounds * flows)) before i

	before=$(transmitted back)
	cat /proc/kallsyms >symbols
	list_gates >"$SHARING_FILE"
	(($(wc -l <"$SHARING_FILE") == 3))
	mark
	for ((i = 0; i < rounds; i++)); do
		echo start >/proc/net/pktgen/pgctrl
	done
	mark
	result sent $packets
	result left $(($(transmitted back) - before))

	bounces_by_function $packets >bounces
	result anyone "$(awk '{ sum += $1 } END { printf "%.0f", sum }' bounces)"
	result ringlb "$(awk '/\[ringlb]/ { sum += $1 } END { printf "%.0f", sum }' bounces)"
	[[ -z $PROFILE ]] || awk -v label="$name $row bounces" \
		'{ printf "profile %s %.0f %s\n", label, $1, $2 }' bounces
}

measure_sharing() {
	unit "the most times that cache lines could change CPUs in 1,000 packets, by their writer"
	start one_way
	cpus=2 aim_at_services
	fill_table >/dev/null
	watch_rounds
}

measure_sharing_new() {
	unit "the most times that cache lines could change CPUs for 1,000 new flows, by their writer"
	start one_way
	cpus=2 aim_at_services
	rounds=1 watch_rounds
}
