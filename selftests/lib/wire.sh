# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # lib/rig.sh sets the addresses
# One flow through wire_rig, packet by packet, in the words of lib/actor/packet.h.
#
#	$protocol	tcp or udp
#	$from, $via	the client and the service, as ADDR:PORT
#	$source, $to	the same two as the backend sees them, learned from the
#			first request unless they are set before it
#	$seq, $ack	the client's and the backend's next sequence number

# flow tcp|udp [FROM [VIA]]: start a new one. Nothing is sent.
flow() {
	protocol=$1 from=${2:-$client:40000} via=${3:-$vip:80}
	source=$from to='' seq=1000 ack=5000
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
	act send back "$protocol $to $source $words ${2:-}"
}

# request [LENGTH [DETAILS_SENT [DETAILS_SEEN]]]: it must come out translated,
# one hop older and otherwise the same.
request() {
	send_request "${1:-10}" "${2:-}"
	sees back "$protocol ${source:-*} ${to:-*} $words ttl 63${3:+ $3}"
	read -r _ source to _ <<<"$REPLY"
}

# reply [LENGTH [DETAILS_SENT [DETAILS_SEEN]]]: likewise.
reply() {
	send_reply "${1:-10}" "${2:-}"
	sees front "$protocol $via $from $words ttl 63${3:+ $3}"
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
