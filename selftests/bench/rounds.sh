# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # measure sets the parameters
# Send rounds of packets, one for each flow, and record what they cost.

# result COLUMN VALUE
result() {
	[[ -n $profiling ]] || echo "result $name $row $1 $2"
}

unit() {
	echo "unit $name $*"
}

# setup_pktgen FIRST-DESTINATION LAST-DESTINATION: each CPU has flows of its own,
# as a card's receive hash would give it.
setup_pktgen() {
	local each=$((flows / cpus)) cpu setting

	for ((cpu = 0; cpu < cpus; cpu++)); do
		echo "add_device requests@$cpu" >"/proc/net/pktgen/kpktgend_$cpu"
		for setting in "count $each" "pkt_size 60" "clone_skb 0" "dst_mac $MAC" \
			"src_min $(evaluate "client($cpu * $each)")" \
			"src_max $(evaluate "client(($cpu + 1) * $each - 1)")" \
			"dst_min $1" "dst_max $2" udp_src_{min,max}" $CLIENT_PORT" \
			udp_dst_{min,max}" $VIP_PORT"; do
			echo "$setting" >"/proc/net/pktgen/requests@$cpu"
		done
	done
}

# A sender is a command that sends a round and prints the nanoseconds it took.
# Both are programs, so that perf can run them.
# shellcheck disable=SC2016,SC2034
PKTGEN=(bash -c 'echo start >/proc/net/pktgen/pgctrl &&
	[[ $(</proc/net/pktgen/requests@0) =~ Result:\ OK:\ ([0-9]+) ]] &&
	echo "${BASH_REMATCH[1]}000"')

# A veth does not count what XDP sends, so the way out of a hairpin is counted at its far end.
transmitted() {
	awk -v device="$1:" '$1 == device { print device == "requests:" ? $3 : $11 }' /proc/net/dev
}

# Sampling by a timer is sampling by instruction here. The samples' own cost
# is left out by scaling to what the run before, without them, measured.
profile() {
	local column=$1 count=$2 times=$(($2 > 1 ? 100000 / flows + 1 : 1))

	# A single period would fall into step with the packets.
	# shellcheck disable=SC2016
	perf record -q -a -m 4096 -B -N --no-bpf-event -o perf.data \
		--event=cpu-clock/period={30011,37309,45751,53419}/k -- \
		bash -c 'for ((i = 0; i < $0; i++)); do "$@"; done' $times "${@:3}" >/dev/null
	# Sorted by address, each sample follows its function. perf itself misplaces modules' code.
	{
		grep -i '^[^ ]* [tw] ' /proc/kallsyms
		perf script -i perf.data -F comm,ip |
			awk '$1 ~ /^(kpktgend|ksoftirqd|kworker|traffic|inject)/ { print $NF, "~" }'
	} | LC_ALL=C sort | awk -v label="$name $row $column" -v cost="$(<"/run/cost-$column")" '
		$2 != "~" { symbol = $3; next }
		{ samples[symbol]++; total++ }
		END {
			for (symbol in samples)
				printf "profile %s %.0f %s\n", label, cost * samples[symbol] / total, symbol
		}' | sort -k5,5nr
}

median() {
	printf '%s\n' "$@" | sort -n | awk -v middle=$(($# / 2 + 1)) 'NR == middle'
}

# timed COLUMN ROUNDS EXIT-DEVICE SENDER...: record the median cost of a packet,
# and how many left by EXIT-DEVICE, since a drop can cost as much as a delivery.
timed() {
	local column=$1 count=$2 device=$3 before times=() i

	settle
	if [[ -n $profiling ]]; then
		profile "$column" "$count" "${@:4}"
		return
	fi
	before=$(transmitted "$device")
	for ((i = 0; i < count; i++)); do
		times+=("$("${@:4}")")
	done
	echo $(($(median "${times[@]}") / flows)) >"/run/cost-$column"
	result "$column" "$(<"/run/cost-$column")"
	result sent $((count * flows))
	result left $(($(transmitted "$device") - before))
}

# A flow reaches a fast path only after a few packets.
warm_up() {
	"$@" >/dev/null
	"$@" >/dev/null
}
