#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same packets go through nftables' dnat and through ringlb, under each policy
# of the table at the end. What dnat stops, ringlb must stop.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/policy.sh
source "$HERE/lib/policy.sh"

MARK=0x10

# Each way has a port of the VIP, from 80 up. 'fast' has the fast path on.
WAYS=(dnat {nat,snat,dr,ipip,gue}{,-fast})
declare -A OTHER=([passes]=stops [stops]=passes)

load_dnat() {
	inside lb nft -f - <<-EOT
		table inet control {
			chain early {
				type filter hook prerouting priority mangle
				th dport 80 mark set $MARK
			}
			chain translate {
				type nat hook prerouting priority dstnat
				ip daddr 192.0.2.1 th dport 80 dnat ip to 10.2.0.11
				ip6 daddr 2001:db8::1 th dport 80 dnat ip6 to fd00:2::11
			}
		}
	EOT
}

# use_way INDEX
use_way() {
	way=${WAYS[$1]} port=$((80 + $1)) fastpath=0
	[[ $way != *-fast ]] || fastpath=1
	mode=${way%-fast}
}

# outcome PACKET...: sends it, and leaves 'passes' or 'stops' in $REPLY.
outcome() {
	act send front "$@" "${esp:-}"
	act capture back now
	case $REPLY in
	nothing | icmp*) REPLY=stops ;;
	*) REPLY=passes ;;
	esac
}

open_flow_passes() {
	outcome udp "$sender:$((first_port + port))" "$vip:$port"
	expect "$way, before the policy" "$REPLY" passes
}

# Makes the services. If there is to be an open flow in each, it is on its path.
prepare() {
	local index

	# Ports that no earlier case has left with conntrack.
	first_port=$(($(<"$SCRATCH/port") + 40))
	echo "$first_port" >"$SCRATCH/port"
	for index in "${!WAYS[@]}"; do
		use_way "$index"
		if [[ $way != dnat ]]; then
			name=tcp$port address=$vip:$port mode_service tcp mark $MARK
			name=udp$port address=$vip:$port mode_service udp mark $MARK
		fi
	done
	[[ $1 == open ]] || return 0
	for index in "${!WAYS[@]}"; do
		use_way "$index"
		settles open_flow_passes
	done
}

# compare VERDICT: every way gives it, to an old flow's datagram, a new one's and a
# SYN. Those that match $excepted, as WAY/KIND, give the other verdict, and those
# that match $unsure may give either.
compare() {
	local index kind verdict differences=''

	for index in "${!WAYS[@]}"; do
		use_way "$index"
		for kind in old new syn; do
			case $kind in
			old) outcome udp "$sender:$((first_port + port))" "$vip:$port" ;;
			new) outcome udp "$sender:$((first_port + port + 20))" "$vip:$port" ;;
			syn) outcome tcp "$sender:$((first_port + port))" "$vip:$port" S 1 0 ;;
			esac
			verdict=$1
			! matches "$way/$kind" "${unsure:-}" || continue
			! matches "$way/$kind" "${excepted:-}" || verdict=${OTHER[$1]}
			[[ $REPLY == "$verdict" ]] || differences+=$'\n'"  $way/$kind $REPLY"
		done
	done
	[[ -z $differences ]] || fail "against the table:$differences"
}

# dnat VERDICT from SENDER under POLICY: SENDER is an address, or the name of one.
# POLICY is commands, in which capitals stand for the case's addresses.
dnat() {
	local policy=${*:5}

	sender=$3
	case $sender in
	client | stranger) sender=${!sender} && prepare open ;;
	inside) sender=${backend[8]} && prepare open ;;
	back) sender=$back && prepare none ;;
	*) prepare none ;;
	esac
	policy=${policy//CLIENT/$client} policy=${policy//STRANGER/$stranger}
	policy=${policy//VIP/$vip} policy=${policy//BACKEND/${backend[1]}}
	set -f
	eval "$policy"
	compare "$1"
}

no_policy() {
	act discard
}

# esp_required ADDRESS...: between the client and each.
esp_required() {
	local each pairs=()

	for each; do
		pairs+=("$each" "$client")
	done
	esp_between "$front" "$client" "${pairs[@]}"
}

sent_in_esp() {
	esp=$esp_in
}

# drop_in HOOK PRIORITY
drop_in() {
	defer inside lb nft delete table inet test
	inside lb nft -f - <<<"table inet test { chain c { type filter hook $1 priority $2; drop; }; }"
}

no_forwarding() {
	defer forwarding lb
	act sysctl lb ipv4/ip_forward=0 ipv6/conf/all/forwarding=0
}

# The manual's exceptions. Now and then a fast flow's packet is shown to conntrack,
# and meets the firewall after all.
but_not_on_the_fast_path() {
	unsure='*-fast/old'
}

but_not_in_direct_modes() {
	excepted='@(dr|ipip|gue)*'
}

# The VIP need not be this host's, so ringlb asks both the in and the fwd policy.
but_ringlb_stops() {
	excepted='!(dnat/*)'
}

run modprobe -a xfrm_user esp4 esp6
echo 10000 >"$SCRATCH/port"
wire_rig
load_dnat
while read -r families verdict sender policy; do
	for family in 4 6; do
		[[ $families != *$family* ]] ||
			add_case $family 0 IPv$family dnat "$verdict" from "$sender" under "$policy"
	done
done <<'EOT'
46 passes client          no_policy
46 passes inside          no_policy
4  stops  0.0.0.0         no_policy
4  stops  127.0.0.1       no_policy
4  stops  224.0.0.9       no_policy
4  stops  255.255.255.255 no_policy
4  stops  back            no_policy
4  passes back            setting ipv4/conf/front/accept_local=1
6  passes back            no_policy
6  stops  [::]            no_policy
6  stops  [::1]           no_policy
6  stops  [fe80::2]       no_policy
6  stops  [ff0e::9]       no_policy
4  passes stranger        setting ipv4/conf/all/rp_filter=1
4  stops  inside          setting ipv4/conf/all/rp_filter=1
4  passes inside          setting ipv4/conf/all/rp_filter=2
4  stops  10.1.255.255    setting ipv4/conf/all/rp_filter=2
4  stops  stranger        setting ipv4/conf/all/rp_filter=2; route unreachable STRANGER
46 stops  client          esp_required VIP
46 stops  client          esp_required VIP BACKEND
46 passes client          esp_required VIP; sent_in_esp
46 passes client          esp_required VIP BACKEND; sent_in_esp
46 passes stranger        esp_required VIP BACKEND
46 stops  stranger        esp_required VIP BACKEND; sent_in_esp
46 passes client          esp_required VIP; setting ipv$family/conf/front/disable_policy=1
46 stops  client          block fwd src CLIENT dst VIP
46 passes client          block in src CLIENT dst VIP; but_ringlb_stops
46 stops  client          block out dst BACKEND
46 stops  client          block out src CLIENT dst BACKEND
46 passes client          block out src STRANGER dst BACKEND
46 stops  client          block_by_default fwd
46 stops  client          block_by_default out
46 stops  client          rule from CLIENT prohibit
46 passes client          rule from STRANGER prohibit
46 stops  client          rule iif front blackhole
46 stops  client          rule fwmark $MARK unreachable
46 passes client          rule fwmark 0x20 unreachable
46 stops  client          rule from CLIENT to BACKEND blackhole
46 stops  client          rule iif front sport 10000-30000 blackhole
46 stops  client          route blackhole BACKEND
46 stops  client          rule from CLIENT lookup 100; route prohibit BACKEND table 100
46 stops  client          drop_in prerouting raw; but_not_on_the_fast_path
46 stops  client          drop_in forward filter; but_not_on_the_fast_path; but_not_in_direct_modes
46 stops  client          no_forwarding; but_not_in_direct_modes
EOT
run_cases
