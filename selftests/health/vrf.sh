#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ringd's checks and ringctl's advice, when the backends are in a VRF.
#
#	client ------ router ---+--- lb: eth0 is in the VRF 'red'; 'blue' leads nowhere
#	                        +--- web1, web2
#
# web1 serves on ports 80 and 8080. web2 serves nothing.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

rig() {
	run modprobe -a vrf dummy
	lan_rig
	plan lb 'link add blue up type vrf table 9' 'link add red up type vrf table 1000' \
		'link set eth0 master red' 'link add nowhere up type dummy' \
		'link add elsewhere up master blue type dummy'
	plan_addresses lb eth0 2 1
	plan_addresses lb nowhere 3 1
	plan_addresses lb elsewhere 6 1
	plan_route lb default 2 254 'vrf red'
	plan_route lb default 6 254 'vrf blue'
	build "${lan[@]}"
	act serve web1 8080
	reaches client 2 11
}

start_ringd() {
	launch ringd lb setpriv --reuid 65534 --{inh-caps,ambient-caps,bounding-set}=-all,+net_admin \
		ringd --metrics off
	eventually log_has ringd 'ringd: following the*'
}

start_nginx() {
	echo "daemon off; master_process off; pid $SCRATCH/nginx.pid; events {}
		http { access_log off; server { listen [::]:80 ipv6only=off; return 200; } }" >"$SCRATCH/nginx.conf"
	launch nginx web1 nginx -e stderr -c "$SCRATCH/nginx.conf"
}

# Both backends start as 'checking', so only a check that passes can bring web1 up.
checks_reach_the_backends_in_mode() {
	local name where check file='' good=${backend[1]}

	start_nginx
	while read -r name where check; do
		file+="service $name ${where/_/ } mode $1 check $check interval 200ms check-timeout 1s rise 1 fall 1"
		file+=$'\n'"backend ${backend[1]}"$'\n'"backend ${backend[2]}"$'\n'
	done <<-EOT
		tcp tcp_$vip:8080 tcp
		http tcp_$vip:80 http /
		udp udp_$vip:8080 udp send ping
	EOT
	start_ringd
	ctl apply - <<<"$file"
	expect "the advice" "$REPLY" '!(*no route*)'
	for name in tcp http udp; do
		eventually log_has ringd "*service $name backend ${good//[][]/} is up*"
		comes_to '0 1' stats lb $name health
	done
}

# The decoy route of the main table is as specific as red's.
the_main_table_wins_a_tie_unless_the_vrf_has_the_vip() {
	local network=10.2.0.0/16

	((family == 4)) || network=fd00:2::/64
	defer batch lb "route del $network dev nowhere"
	batch lb "route add $network dev nowhere"
	ctl apply - <<<"service web tcp $vip:80 check tcp interval 200ms check-timeout 500ms rise 1 fall 1
		backend ${backend[1]}:8080"
	start_ringd
	comes_to 1 stats lb web health
	defer batch lb "address del $vip dev red"
	batch lb "address add $vip dev red"
	comes_to 0 stats lb web health
}

# In the VRF that has the VIP, a rule turns marked packets away.
the_advice_goes_by_the_vrf_and_the_mark() {
	defer batch lb "address del $vip dev red"
	batch lb "address add $vip dev red"
	defer run ip -n lb -"$family" rule del pref 10
	run ip -n lb -"$family" rule add pref 10 fwmark 7 unreachable
	ctl apply - <<<"service web tcp $vip:80"$'\n'"backend ${backend[1]}"
	expect "with no mark" "$REPLY" '!(*no route*)'
	ctl apply - <<<"service web tcp $vip:80 mark 7"$'\n'"backend ${backend[2]}"
	expect "with the mark" "$REPLY" '*no route to backend*'
}

rig
for mode in nat dr ipip gue; do
	each_family checks_reach_the_backends_in_mode $mode
done
each_family the_main_table_wins_a_tie_unless_the_vrf_has_the_vip
each_family the_advice_goes_by_the_vrf_and_the_mark
run_cases
