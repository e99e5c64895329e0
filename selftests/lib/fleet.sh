# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # shared with lib/rig.sh and the tests
# Rigs of many hosts, direct return, and daemons. Source it after lib/test.sh.

EXAMPLES=$HERE/examples
TUNNEL_MODULES=(fou6 fou ip6_tunnel sit ipip)
declare -A MODES=([dr]=1 [ipip]=2 [gue]=3) pids=()

# plan_port SWITCH_NS BRIDGE NS DEVICE NETWORK HOST: the bridge's port is NS-DEVICE.
plan_port() {
	plan "$1" "link add $3-$4 up master $2 type veth peer name $4 netns $3"
	plan "$3" "link set $4 up"
	plan_addresses "$3" "$4" "$5" "$6"
}

# plan_bridge NS BRIDGE
plan_bridge() {
	plan "$1" "link add $2 up type bridge mcast_snooping 0"
}

# plan_direct_backend NS: as the manual has it.
plan_direct_backend() {
	act sysctl "$1" ipv4/conf/all/{arp_ignore=1,arp_announce=2} ipv4/conf/{all,default}/rp_filter=0
	plan "$1" "$(<"$EXAMPLES/backend.ip")"
}

#	client ------ router ---+--- lb, and the other balancers    hosts 1, 2 ...
#	        1            2  +--- web1, web2, web3               hosts 11 to 13
#
# lan_rig [BALANCER]...: only plans it; 'build "${lan[@]}"' follows. The router is
# host 254, and has no route to the VIPs. The backends are set up for direct return.
# $webs may ask for more than three.
# shellcheck disable=SC2120
lan_rig() {
	local ns number=0

	# They would put their devices into every later test's namespaces.
	trap 'end_test; modprobe -r "${TUNNEL_MODULES[@]}"' EXIT
	run modprobe -a bridge "${TUNNEL_MODULES[@]}"
	lan=(router client lb "$@")
	for ((ns = 1; ns <= ${webs:-3}; ns++)); do
		lan+=("web$ns")
	done
	add_namespaces "${lan[@]}"
	forwarding router lb "$@"

	plan_veth router front client eth0
	plan_addresses router front 1 1
	plan_addresses client eth0 1 2
	plan_route client default 1 1
	plan_bridge router lan
	plan_addresses router lan 2 254
	for ns in "${lan[@]:2}"; do
		[[ $ns != web1 ]] || number=10
		plan_port router lan "$ns" eth0 2 $((++number))
		plan_route "$ns" default 2 254
		[[ $ns != web* ]] || plan_direct_backend "$ns"
	done
}

# plan_vip_routes NS NETWORK HOST
plan_vip_routes() {
	plan "$1" "route add 192.0.2.0/24 via 10.$2.0.$3" "route add 2001:db8::/64 via fd00:$2::$3"
}

# use_carrier dr|ipip|gue [over IPv4|IPv6]: sets $mode, $overhead in bytes, and
# the backends' and the balancer's addresses in the outer $carrier family.
use_carrier() {
	local inner=$family i

	mode=$1 carrier=${3:-$family} overhead=0
	carrier=${carrier#IPv}
	family=$carrier
	host back 2 1
	for i in {1..8}; do
		host "backend[$i]" 2 $((10 + i))
	done
	family=$inner
	[[ $mode == dr ]] || overhead=$((carrier == 4 ? 20 : 40))
	[[ $mode != gue ]] || overhead=$((overhead + 12))
}

# each_tunnel, each_carrier ADDER FUNCTION: its arguments are use_carrier's.
each_tunnel() {
	local kind

	for kind in {ipip,gue}' over IPv'{4,6}; do
		# shellcheck disable=SC2086 # three words
		"$@" $kind
	done
}

each_carrier() {
	"$@" dr
	each_tunnel "$@"
}

# direct_service tcp|udp PORT [OPTION N]...: the usual service, in $mode.
direct_service() {
	address=$vip:$2 port=$2 service "$1" mode "${MODES[$mode]}" "${@:3}"
}

# launch NAME NS COMMAND...: in the background until the case ends, with a log.
launch() {
	: >"$SCRATCH/$1.log"
	nsenter --net="/run/netns/$2" "${@:3}" &>>"$SCRATCH/$1.log" &
	pids[$1]=$!
	defer end_daemon "$1"
}

# halt NAME [SIGNAL]
halt() {
	[[ -v pids[$1] ]] || return 0
	{
		kill -"${2:-KILL}" "${pids[$1]}"
		wait "${pids[$1]}"
	} 2>/dev/null || true
	unset "pids[$1]"
}

# $status is end_case's.
end_daemon() {
	((status == 0)) || note "$1 logged:"$'\n'"$(tail -n 12 "$SCRATCH/$1.log")"
	halt "$1" TERM
}

# log_has NAME PATTERN: one of its lines matches.
log_has() {
	local line

	while read -r line; do
		! matches "$line" "$2" || return 0
	done <"$SCRATCH/$1.log"
	return 1
}

# logs NAME PATTERN: wait for such a line, and forget the log so far.
logs() {
	eventually log_has "$@"
	: >"$SCRATCH/$1.log"
}

never_logged() {
	[[ -e $SCRATCH/$1.log ]] || fail "$1 has no log"
	! log_has "$@" || fail "$1 logged '$2'"
}

# start_transfers: 200 connections to three backends, half in each family. They
# upload and download without end, as the job 'transfers'.
start_transfers() {
	local to

	defer act unpair
	for to in 192.0.2.1 '[2001:db8::1]'; do
		answers '!(0|* *) !(0|* *) !(0|* *)*( 0)' pair client "$to:80" 100
	done
	act repeat transfers pause 50 transfer mixed 3000
	job_goes_on transfers
}

# add_pairs [snat] COUNT: that many more connections in each family, until the case ends.
add_pairs() {
	defer act unpair
	act pair client 192.0.2.1:80 "$@"
	act pair client '[2001:db8::1]:80' "$@"
}

# start_traffic: a third of the pairs upload, a third download, and a third stay idle.
start_traffic() {
	act repeat transfers pause 50 transfer mixed some 3000
	job_goes_on transfers
}

# no_pair_was_lost: ends that traffic. On the idle ones, either end speaks first.
no_pair_was_lost() {
	job_goes_on transfers
	job_was_clean transfers
	act transfer mixed 3000
}

# start_peer NS ADDRESS...: a ringd with these peers, and the key in $key or the usual one.
start_peer() {
	local address flags=()

	[[ -e $SCRATCH/key ]] || printf '%032d\n' 7 >"$SCRATCH/key"
	for address in "${@:2}"; do
		flags+=(--peer "$address")
	done
	launch "ringd-$1" "$1" ringd --key "${key:-$SCRATCH/key}" "${flags[@]}"
}

# peer_metric NS NAME: its values in that ringd's metrics, with blanks between them.
peer_metric() {
	local name value values=()

	# shellcheck disable=SC2016 # for the inner shell
	while read -r name value; do
		[[ $name != "ringlb_$2"?(\{*) ]] || values+=("$value")
	done < <(nsenter --net="/run/netns/$1" bash -c 'exec 3<>/dev/tcp/127.0.0.1/9782 &&
		printf "GET /metrics HTTP/1.0\r\n\r\n" >&3 && exec grep "^ringlb_$0" <&3' "$2" 2>/dev/null || :)
	REPLY=${values[*]}
}

# peer_shows NS NAME PATTERN: for 'eventually'.
peer_shows() {
	peer_metric "$1" "$2"
	matches "$REPLY" "$3"
}

# let_records_travel: the second that the manual allows them; longer on the debug kernel.
let_records_travel() {
	pause $((${RINGLB_DEBUG_KERNEL:-0} ? 10 : 1))
}
