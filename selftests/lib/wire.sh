# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib/rig.sh sets the addresses
# One flow through wire_rig, packet by packet, in the words of lib/actor/packet.h.
#
#	$protocol	tcp or udp
#	$from, $via	the client and the service, as ADDR:PORT
#	$source, $to	the same two as the backend sees them, learned from the
#			first request unless they are set before it
#	$seq, $ack	the client's and the backend's next sequence number
#
# The flow is in mode nat, unless the case calls use_mode. In a direct mode $to is
# still the backend, though the packets keep the VIP, and replies pass the balancer by.

wire_mode=nat pairing=0
declare -A kept_flows=()

# use_mode nat|snat|dr|ipip|gue: for the rest of the case. A direct mode needs
# distinct_backends, and every mode gives its backends port 80.
# shellcheck disable=SC2034 # lib/rig.sh reads $port
use_mode() {
	wire_mode=$1 port=80
}

is_direct() {
	[[ $wire_mode != ?(s)nat ]]
}

# After wire_rig: the link address of backend N ends in N, to show where a packet went.
distinct_backends() {
	local i

	for i in {1..8}; do
		plan lb "neighbour replace "{10.2.0.,fd00:2::}"1$i lladdr 02:00:00:00:01:0$i dev back"
	done
	build lb
}

# lineup tcp|udp 'OPTIONS' BACKEND...: as 'service', in the case's mode. Each BACKEND
# is a number and then its own options, as in: lineup tcp '' '1 state 1' 2
lineup() {
	local -A modes=([nat]='' [snat]="snat $back" [dr]='mode 1' [ipip]='mode 2' [gue]='mode 3')
	local each list=''

	for each in "${@:3}"; do
		list+=" backend ${backend[${each:0:1}]}:${port:-8080}${each:1}"
	done
	act put lb "${name:-web}" "$1" "${address:-$vip:80}" vnodes 64 fastpath "$fastpath" \
		"$2" "${modes[$wire_mode]}" "$list"
}

# flow tcp|udp [FROM [VIA]]: start a new one. Nothing is sent.
flow() {
	protocol=$1 from=${2:-$client:40000} via=${3:-$vip:80}
	source=$from to='' seq=1000 ack=5000
	[[ $wire_mode != snat ]] || source=
}

# keep NAME, resume NAME: put the flow aside, and go back to it.
keep() {
	kept_flows[$1]="$wire_mode $protocol $from $via $source $to $seq $ack"
}

resume() {
	read -r wire_mode protocol from via source to seq ack <<<"${kept_flows[$1]}"
}

# entry_has state|lifetime PATTERN: the flow's entry in the table. See lib/actor/entry.c.
entry_has() {
	answers "$2" entry lb "$from" "$1"
}

# sees WIRE PATTERN...: the next packet to come out.
sees() {
	answers "${*:2}" capture "$1"
}

# Nothing more has come out of either side.
silence() {
	answers nothing capture front now piece
	answers nothing capture back now piece
}

# segment SEQ_VARIABLE ACK_VARIABLE LENGTH: sets $words, and moves the sequence on.
segment() {
	local -n own=$1 other=$2

	words="len $3"
	[[ $protocol == tcp ]] || return 0
	words="${flags:-A} $own $other $words"
	own=$(((own + $3) % 2 ** 32))
	[[ ${flags:-} != *[SF]* ]] || own=$(((own + 1) % 2 ** 32))
}

# send_request LENGTH [DETAILS], send_reply LENGTH [DETAILS]: whatever comes of
# it. A TCP segment has the flags in $flags, or else A.
send_request() {
	segment seq ack "$1"
	act send front "$protocol $from $via $words ${2:-}"
}

send_reply() {
	segment ack seq "$1"
	is_direct || act send back "$protocol $to $source $words ${2:-}"
}

# backend_sees WORDS: the next packet out of the back is the flow's, and ends with these.
backend_sees() {
	case $wire_mode in
	?(s)nat)
		sees back "$protocol ${source:-*} ${to:-*} $1"
		read -r _ source to _ <<<"$REPLY"
		return
		;;
	dr) sees back "$protocol $from $via $1" ;;
	*) answers "$wire_mode * $protocol $from $via $1" unwrap back ;;
	esac
	act link back
	REPLY=${backend[${REPLY: -1}]}:$port
	expect "the backend" "$REPLY" "${to:-*}"
	to=$REPLY
}

# request [LENGTH [DETAILS_SENT [DETAILS_SEEN]]]: it must come out translated,
# one hop older and otherwise the same.
request() {
	send_request "${1:-10}" "${2:-}"
	backend_sees "$words ttl 63${3:+ $3}"
}

# reply [LENGTH [DETAILS_SENT [DETAILS_SEEN]]]: likewise.
reply() {
	send_reply "${1:-10}" "${2:-}"
	is_direct || sees front "$protocol $via $from $words ttl 63${3:+ $3}"
}

# A flow's first packet.
first_request() {
	flags=S request 0
}

handshake() {
	first_request
	flags=SA reply 0
	request 0
}

exchange() {
	request
	reply
}

# A handshake, and enough packets for both directions to take the fast path.
establish() {
	handshake
	exchange
	exchange
}

# Close a TCP flow in good order, the client first.
finish() {
	flags=FA request 0
	flags=FA reply 0
	request 0
}

# dial COUNT [FIRST_PORT]: open that many flows like this one, quickly. $REPLY is how
# many got through. Afterwards a TCP flow's $seq is 1001, and its $ack 5001.
dial() {
	local way='' head=''

	! is_direct || way=one-way
	[[ $protocol == udp ]] || head='S 1000 0'
	act dial front back "$1" $way "$protocol ${from%:*}:${2:-${from##*:}} $via $head"
}

# dials COUNT FIRST_PORT [THROUGH]: all of them get through, or else that many.
dials() {
	dial "$1" "$2"
	expect "flows that got through, of $1" "$REPLY" "${3:-$1}"
}

# sees_refusal: the client is told that the last request has nowhere to go.
sees_refusal() {
	if [[ $protocol == udp ]]; then
		sees front "icmp port * ${from%:*} quoting udp $from $via"
	elif [[ $words == S* ]]; then
		sees front "tcp $via $from RA 0 $seq len 0 ttl !(* *)"
	else
		sees front "tcp $via $from R?(A) $ack * len 0 ttl !(* *)"
	fi
	silence
}

# two_ways FUNCTION [ARGUMENT]...: half of each_way, for a case that has to wait. It
# runs in each family and on each path, and each call pairs them the other way round.
two_ways() {
	if ((pairing ^= 1)); then
		add_case 4 0 IPv4 "$@"
		add_case 6 1 'IPv6, fast path' "$@"
	else
		add_case 6 0 IPv6 "$@"
		add_case 4 1 'IPv4, fast path' "$@"
	fi
}

# in_nat_modes, in_direct_modes, in_each_mode ADDER FUNCTION [ARGUMENT]...: the
# function's first argument is one for use_mode.
in_nat_modes() {
	"$1" "$2" nat "${@:3}"
	"$1" "$2" snat "${@:3}"
}

in_direct_modes() {
	"$1" "$2" dr "${@:3}"
	"$1" "$2" ipip "${@:3}"
	"$1" "$2" gue "${@:3}"
}

in_each_mode() {
	in_nat_modes "$@"
	in_direct_modes "$@"
}
