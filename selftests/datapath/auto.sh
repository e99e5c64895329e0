#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Under 'fastpath auto' the host's policy does just what it does under 'fastpath off': to
# flows that are on the fast path when it comes, and to new ones. Every mode has a service
# of each kind, and each row of the table at the end is tried on all of them.
#
#	(actor) ---------- lb ---------- (actor)
#	            front  |  back
#	                   | side
#	                (actor)

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/policy.sh
source "$HERE/lib/policy.sh"

AUTO=2 MARK=0x10
ALL_MODES=(nat snat dr ipip gue)
declare -A replies=()
side='' detail=''

# use_service INDEX FASTPATH: each has a port of the VIP.
use_service() {
	mode=${ALL_MODES[$1]} fastpath=$2 port=$((80 + 10 * $2 + $1)) name=$mode-$2
	address=$vip:$port
}

# outcome WIRE PACKET...: sends it. $REPLY has the first word of what came out of each wire,
# and $came all that came out of the back.
outcome() {
	local wire all=''

	act send "$@" "$detail"
	for wire in front side back; do
		act capture $wire now
		all+="$wire:${REPLY%% *} "
	done
	came=$REPLY
	act discard
	REPLY=$all
}

# A request of the open flow, and in the NAT modes its reply.
old_flow() {
	local request

	outcome front udp "$1:1000" "$address"
	request=$REPLY
	[[ $mode == ?(s)nat ]] || return 0
	[[ -v replies[$name] ]] || {
		read -r _ source to _ <<<"$came"
		replies[$name]="$to $source"
	}
	outcome back udp "${replies[$name]}"
	REPLY="$request, reply $REPLY"
}

old_flow_is_fast() {
	act baseline lb
	old_flow "$1"
	counter fastpath
	[[ $mode:$REPLY == @(?(s)nat:2|@(dr|ipip|gue):1) ]]
}

# prepare SENDER: the services, and unless SENDER is empty a flow in each.
prepare() {
	local index way pool=1

	for index in "${!ALL_MODES[@]}"; do
		for way in 0 $AUTO; do
			use_service "$index" "$way"
			case $mode in
			nat) service udp mark $MARK ;;
			snat) service udp mark $MARK snat "$back" ;;
			*) service udp mark $MARK mode "${MODES[$mode]}" ;;
			esac
			[[ -z $1 ]] || old_flow "$1"
		done
		[[ -z $1 ]] || eventually old_flow_is_fast "$1"
	done
}

# fate SENDER OPEN: of a new flow and, if there is one, of the open flow.
fate() {
	local new

	outcome front udp "$1:2000" "$address"
	new=$REPLY REPLY=
	[[ -z $2 ]] || old_flow "$1"
	REPLY="new $new, old $REPLY"
}

# as_off VERDICT from SENDER under POLICY: SENDER is an address, or the name of one.
# POLICY is commands, in which capitals stand for the case's addresses. VERDICT is
# the wire by which a new flow of mode nat leaves, or 'stops'.
as_off() {
	local policy=${*:5} sender=$3 open='' index off

	host side 3 2
	case $sender in
	client | stranger) sender=${!sender} open=$sender ;;
	inside) sender=${backend[8]} open=$sender ;;
	back) sender=$back ;;
	10?.0.0.7) open=$sender ;;
	esac
	prepare "$open"
	policy=${policy//CLIENT/$client} policy=${policy//STRANGER/$stranger}
	policy=${policy//VIP/$vip} policy=${policy//BACKEND/${backend[1]}} policy=${policy//SIDE/$side}
	set -f
	eval "$policy"

	for index in "${!ALL_MODES[@]}"; do
		use_service "$index" 0
		fate "$sender" "$open"
		off=$REPLY
		if ((index == 0)); then
			[[ $1 == stops ]] && expect "mode nat" "${off%%,*}" '!(*:udp*)'
			[[ $1 == stops ]] || expect "mode nat" "${off%%,*}" "*$1:udp*"
		fi
		use_service "$index" $AUTO
		fate "$sender" "$open"
		expect "mode $mode" "$REPLY" "$off"
	done
}

no_policy() {
	act discard
}

# chain HOOK PRIORITY RULE...
chain() {
	firewall lb <<<"table inet test { chain c { type filter hook $1 priority $2; ${*:3}; }; }"
}

# A chain at ingress with the same priority as our hook, and older, comes after it.
last_chain_at_ingress() {
	act clear lb
	firewall lb <<<'table netdev test {
		chain c { type filter hook ingress device front priority 2147483647; drop; }; }'
	prepare ''
}

no_forwarding() {
	defer forwarding lb
	act sysctl lb ipv4/ip_forward=0 ipv6/conf/all/forwarding=0
}

own_address() {
	batch lb "address add $1/32 dev side"
	defer batch lb "address del $1/32 dev side"
}

sent_with() {
	detail=$*
}

# obstacle SERVICE REASON [WORDS]: as JSON has it, and as 'show' puts it.
obstacle() {
	json '.services[0].fastpath_obstacle' show "$1"
	expect "the obstacle" "$REPLY" "$2"
	[[ -n ${3:-} ]] || return 0
	ctl show "$1"
	expect "show" "$REPLY" "*the fast path has stepped aside for *$3*"
}

is_fast() {
	eventually took_the_fast_path passes
}

# it_says_why_and_comes_back REASON WORDS POLICY...
it_says_why_and_comes_back() {
	local fastpath=$AUTO

	carry_by nat
	mode_service tcp
	opened tcp
	answers '* fast=1' states lb
	(
		deferred=()
		"${@:3}"
		passes
		reply
		counted fastpath=0
		obstacle tcp "$1" "$2"
		answers '* fast=0' states lb
		for command in "${deferred[@]}"; do
			eval "$command"
		done
	)
	obstacle tcp null
	is_fast
}

it_is_the_default() {
	ctl service add web udp "$vip:80"
	ctl backend add web "${backend[1]}:8080"
	flow udp
	request
	counted fastpath=1 placed=1
}

it_opens_flows_that_are_answered() {
	local fastpath=$AUTO

	carry_by "$@"
	mode_service tcp
	flow tcp
	flags=S passes 0
	counted fastpath=1 placed=1
	flags=SA reply 0
	passes 0
	entry_has state established
}

# An input chain sees no forwarded packet, and an output chain only a tunnel's.
only_chains_on_the_way_count() {
	local fastpath=$AUTO

	firewall lb <<<'table inet test {
		chain in { type filter hook input priority 0; }
		chain out { type filter hook output priority 0; }; }'
	carry_by "$1"
	mode_service udp
	flow udp
	passes
	if [[ $1 == ipip ]]; then
		counted fastpath=0
		obstacle udp firewall
	else
		counted fastpath=1
		obstacle udp null
	fi
}

# spread: the wires by which 16 flows leave, when they are new and then twice more.
spread() {
	local client_port all=''

	act clear lb
	pool=1 service udp
	act baseline lb
	for client_port in {1..16} {1..16} {1..16}; do
		outcome front udp "$client:$client_port" "$vip:80"
		all+=$REPLY
	done
	REPLY=$all
}

each_flow_keeps_its_own_of_several_paths() {
	local off

	host side 3 2
	setting "ipv$family/fib_multipath_hash_policy=1"
	route "${backend[1]}" nexthop via "$side" nexthop via "${backend[2]}"
	spread
	off=$REPLY
	expect "the paths" "$off" '@(*side:udp*back:udp*|*back:udp*side:udp*)'
	fastpath=$AUTO spread
	expect "the paths" "$REPLY" "$off"
	counted fastpath=some
}

run modprobe -a xfrm_user
wire_rig
plan_side_wire
build lb

each_family it_is_the_default
in_each_mode each_family it_opens_flows_that_are_answered
for mode in nat dr ipip; do
	once only_chains_on_the_way_count $mode
done
each_family each_flow_keeps_its_own_of_several_paths
once it_says_why_and_comes_back firewall firewall chain forward 0 accept
each_family it_says_why_and_comes_back conntrack conntrack chain input 0 ct state new accept
once it_says_why_and_comes_back ipsec IPsec block in src 203.0.113.1
each_family it_says_why_and_comes_back rule rule rule fwmark 7 lookup 100
while read -r families verdict sender policy; do
	for family in 4 6; do
		[[ $families != *$family* ]] ||
			add_case $family 0 IPv$family as_off "$verdict" from "$sender" under "$policy"
	done
done <<'EOT'
4  stops 0.0.0.0     no_policy
4  stops 127.0.0.1   no_policy
4  stops 224.0.0.9   no_policy
4  stops back        no_policy
4  back  back        setting ipv4/conf/front/accept_local=1
4  back  100.0.0.7   no_policy
4  stops 101.0.0.7   own_address 101.0.0.7
4  stops 102.0.0.7   route local 102.0.0.0/8 dev lo
6  stops [::]        no_policy
6  stops [::1]       no_policy
6  stops [fe80::2]   no_policy
6  stops [ff0e::9]   no_policy
4  back  stranger    setting ipv4/conf/all/rp_filter=1
4  stops inside      setting ipv4/conf/all/rp_filter=1
4  back  inside      setting ipv4/conf/all/rp_filter=2
4  stops stranger    setting ipv4/conf/all/rp_filter=2; route blackhole STRANGER
46 stops client      no_forwarding
46 stops client      chain prerouting raw drop
46 stops client      chain forward 0 drop
46 stops client      chain postrouting 0 drop
4  stops client      chain postrouting -225 drop
46 back  client      chain output 0 drop
46 back  client      chain forward 0 iif back drop
4  stops 10.1.0.2    last_chain_at_ingress
46 stops client      block fwd src CLIENT dst VIP
46 stops client      block out dst BACKEND
46 stops client      block_by_default fwd
46 stops client      rule from CLIENT blackhole
46 stops client      rule fwmark $MARK blackhole
46 back  client      rule from VIP lookup 100; route CLIENT via SIDE table 100
46 stops client      route blackhole BACKEND
46 side  client      route BACKEND via SIDE
46 back  client      route CLIENT via SIDE
4  side  client      route BACKEND tos 0x10 via SIDE; sent_with tos 16
46 stops client      route BACKEND dev back mtu lock 1300; sent_with len 1350
EOT
# The debug kernel is built without routes by source.
[[ -v RINGLB_DEBUG_KERNEL ]] || add_case 6 0 IPv6 as_off side from client under route BACKEND from CLIENT via SIDE
run_cases
