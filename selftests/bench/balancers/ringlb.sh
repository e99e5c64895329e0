# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # see ../methods.sh
# ringlb, with its defaults wherever they are large enough.

configure() {
	rig_awk 'BEGIN {
		if (flows > 100000)
			print "max-flows", 2 * flows
		if (services * backends * vnodes > 20000000)
			print "max-ring-memory 2G"
	}
	!seen[$1]++ {
		print "service", $1, protocol, endpoint($2, vip_port), "mode", mode,
			"vnodes", vnodes, "idle-timeout 1h", fastpath ? "fastpath " fastpath : ""
	}
	{ print "backend", endpoint($3, backend_port), "weight", $4 }'
}

load() {
	ringctl apply "$1" >/dev/null
	[[ $row != *-xdp ]] || ringctl xdp on front >/dev/null
}

prepare_change() {
	local backend

	backend=$(evaluate "endpoint(\"$2\", backend_port)")
	case $1 in
	add) command=(ringctl backend add s0 "$backend" weight "$3") ;;
	delete) command=(ringctl backend del s0 "$backend") ;;
	reweight) command=(ringctl backend set s0 "$backend" weight "$3") ;;
	esac
}

start_sharing() {
	in_peer ringctl apply config >/dev/null
	(umask 077 && head -c 32 /dev/urandom >key)
	ringd --key key --peer "$PEER_ADDRESS" 2>log &
	nsenter --net=/run/netns/peer ringd --key key --peer "$OWN_ADDRESS" 2>peer.log &
}

metric() {
	curl -fsS http://127.0.0.1:9782/metrics | awk -v name="$1" '$1 ~ "^" name "({|$)" { print $2 }'
}

# Nothing sent would mean little if there were no link.
records_sent() {
	[[ $(metric ringlb_peer_up) == 1 ]]
	metric ringlb_peer_records_sent_total
}

records_held() {
	in_peer ringctl -j show | jq .table_entries
}
