# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2154 # measure sets the parameters
# Flows as records: in a file, and at a peer. A balancer that has peers gives:
#
#   start_sharing   load the file 'config' in the namespace 'peer' too, and link the two
#   records_sent    how many so far
#   records_held    how many the peer has now

OWN_ADDRESS=172.16.0.1 PEER_ADDRESS=172.16.0.2

in_peer() {
	nsenter --net=/run/netns/peer "$@"
}

# per_thousand COLUMN COUNT
per_thousand() {
	result "$1" "$(evaluate "sprintf(\"%.1f\", 1000 * $2 / flows)")"
}

# The deploy adds a backend on this host, and some seconds later on the peer.
measure_records() {
	local kind

	unit "records for 1,000 connections: sent while steady, and held after a deploy that moved so many"
	start one_way
	ip netns add peer
	ip link add sync up type veth peer name sync netns peer
	ip address add $OWN_ADDRESS/24 dev sync
	printf '%s\n' "link set "{lo,sync}" up" "address add $PEER_ADDRESS/24 dev sync" | ip -n peer -batch -
	start_sharing
	sleep 5

	list_flows >asked
	for kind in syn client-ack{,,}; do
		traffic requests "$kind" asked >/dev/null
	done
	result sent $((4 * flows))
	result left "$(transmitted back)"
	sleep 10
	per_thousand steady "$(records_sent)"

	plan_change add 1
	"${command[@]}" >/dev/null
	sleep 5
	in_peer "${command[@]}" >/dev/null
	sleep 30
	per_thousand held "$(records_held)"

	# Only with NAT does a packet name its backend. The same port keeps the same mapping.
	row=${row%%-*} mapping nat_port="$VIP_PORT" >before
	row=${row%%-*} mapping nat_port="$VIP_PORT" change=add:1 >after
	per_thousand moved "$(count_moved before after)"
}

# spends NAME COMMAND...: the columns NAME-ms and NAME-KiB, the most that it had in memory.
spends() {
	column=$1-ms milliseconds command time -o memory -f %M "${@:2}"
	result "$1-KiB" "$(<memory)"
}

measure_save() {
	unit "guest time and memory to save $flows flows, and to restore them in an empty namespace"
	start one_way
	aim_at_services
	"${PKTGEN[@]}" >/dev/null
	spends save sh -c 'exec ringctl save flows >flows'
	ip netns add peer
	in_peer ringctl apply config >/dev/null
	spends load ringctl -n peer restore flows flows
	result sent "$flows"
	result left "$(in_peer ringctl -j show | jq .table_entries)"
}
