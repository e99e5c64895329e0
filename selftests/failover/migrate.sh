#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A live host moves from IPVS or nftables to ringlb, and back, as docs/migrate.md says.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

use_ipvs() {
	run modprobe -a ip_vs ip_vs_rr
	defer batch lb 'address del 192.0.2.1/32 dev lo' 'address del 2001:db8::1/128 dev lo'
	batch lb 'address add 192.0.2.1/32 dev lo' 'address add 2001:db8::1/128 dev lo'
	defer inside lb ipvsadm -C
	inside lb ipvsadm -R <<-EOT
		-A -t 192.0.2.1:80 -s rr
		$(printf -- '-a -t 192.0.2.1:80 -r 10.2.0.%d:8090 -m\n' 11 12 13)
		-A -t [2001:db8::1]:80 -s rr
		$(printf -- '-a -t [2001:db8::1]:80 -r [fd00:2::%d]:8090 -m\n' 11 12 13)
	EOT
	inside lb ipvsadm -Sn
	ringctl import ipvs - <<<"$REPLY" >"$SCRATCH/conf" 2>/dev/null
}

use_nftables() {
	firewall lb <<-EOT
		table inet old {
			chain balance {
				type nat hook prerouting priority dstnat
				ip daddr 192.0.2.1 tcp dport 80 dnat ip to 10.2.0.11:8090
				ip6 daddr 2001:db8::1 tcp dport 80 dnat ip6 to [fd00:2::11]:8090
			}
		}
	EOT
	printf '%s\n' 'service web tcp 192.0.2.1:80' 'backend 10.2.0.1'{1,2,3}:8090 \
		'service web6 tcp [2001:db8::1]:80' 'backend [fd00:2::1'{1,2,3}]:8090 >"$SCRATCH/conf"
}

no_connection_is_lost_on_the_way_from_and_back_to() {
	"use_$1"
	add_pairs 20
	start_traffic
	ctl apply - < <(sed '/^service/s/$/ adopt pass/' "$SCRATCH/conf")
	no_pair_was_lost
	add_pairs 10
	start_traffic
	counted placed=20 adopted=0

	note "and back"
	ctl apply - < <(sed '/^service/s/$/ adopt pass/; /backend/s/$/ state draining/' "$SCRATCH/conf")
	no_pair_was_lost
	add_pairs 10
	start_traffic
	no_pair_was_lost
	counted placed=20 adopted=0
}

socket_rig
act acceptors 8090 server
once no_connection_is_lost_on_the_way_from_and_back_to ipvs
once no_connection_is_lost_on_the_way_from_and_back_to nftables
run_cases
