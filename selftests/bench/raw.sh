# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2154 # measure sets the parameters
# Raw frames, so that an XDP program and a netfilter hook get the same input.
# A veth takes such frames only at an end that has an XDP program.

# attach DEVICE drop|pass
attach() {
	ip -force link set "$1" xdpdrv object "$here/rig.bpf.o" program "$2"
}

# raw_rounds EXIT-DEVICE: leaves the sender of known flows' packets in the array 'sender'.
raw_rounds() {
	local first=udp later=udp

	[[ $protocol == udp ]] || first=syn later=client-ack
	list_flows >asked
	timed new 1 "$1" inject "$here/rig.bpf.o" requests $first asked
	sender=(inject "$here/rig.bpf.o" requests "$later" asked)
	warm_up "${sender[@]}"
	timed known "$rounds" "$1" "${sender[@]}"
}

measure_raw() {
	start one_way
	attach front pass
	raw_rounds back
}

# A frame that merely came back would pass for delivered. So one more round,
# which is not timed, counts those that are addressed to a backend.
count_balanced() {
	local carried=$protocol

	[[ $mode != ipip ]] || carried=4
	attach requests pass
	nft -f - <<-EOT
		table netdev far {
			chain end {
				type filter hook ingress device requests priority 0; policy drop
				ip protocol $carried ip daddr $(evaluate 'backend(0) "-" backend(backends - 1)') counter
			}
		}
	EOT
	"${sender[@]}" >/dev/null
	result sent "$flows"
	result left "$(nft list table netdev far | grep -oP 'packets \K\d+')"
}

measure_xdp() {
	build_rig hairpin
	list_backends | awk '{ print "neighbour add", $3, "lladdr 02:00:00:00:00:02 dev front" }' | ip -batch -
	attach requests drop
	list_backends | configure >config
	load config
	raw_rounds requests
	count_balanced
}
