# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # the tests set $protocol
# A real socket on the balancer, whose peer is played on a wire.
#
#	$protocol	tcp or udp
#	$device		what the socket is bound to, if anything
#	$arrives, $leaves	details of the peer's packets and of the socket's, if any

# awaits WIRE PATTERN: pass over other packets, since TCP acknowledges and repeats
# in its own time.
awaits() {
	local deadline=$((SECONDS + PATIENCE)) others=''

	until act capture "$1" && matches "$REPLY" "$2"; do
		others+=$'\n'"  got:      $REPLY"
		((SECONDS < deadline)) || fail "capture $1"$'\n'"  expected: $2$others"
	done
}

# open_socket ADDR:PORT WIRE NEAR FAR: on the wire, the socket is NEAR and its peer FAR.
open_socket() {
	wire=$2 near=$3 far=$4 near_seq=0 far_seq=7000
	defer act socket close
	act socket open lb "$protocol" "$1" "${device:-}"
}

# peer_sends FLAGS LENGTH [DETAILS]
peer_sends() {
	local head=''

	[[ $protocol == udp ]] || head="$1 $far_seq $near_seq"
	act send "$wire" "$protocol $far $near $head len $2 ${3-${arrives:-}}"
}

# socket_sends_syn FLAGS
socket_sends_syn() {
	awaits "$wire" "tcp $near $far $1 * len 0 ttl 64${leaves:+ $leaves}"
	read -r _ near _ _ near_seq _ <<<"$REPLY"
	near_seq=$(((near_seq + 1) % 2 ** 32))
}

# local_client FROM TO WIRE NEAR FAR: connect, and exchange some data.
local_client() {
	open_socket "$1" "${@:3}"
	act socket connect "$2"
	if [[ $protocol == tcp ]]; then
		socket_sends_syn S
		peer_sends SA 0
		far_seq=$((far_seq + 1))
	fi
	socket_speaks
	socket_hears
}

# local_server ADDR:PORT WIRE NEAR FAR: likewise.
local_server() {
	open_socket "$@"
	if [[ $protocol == tcp ]]; then
		act socket listen
		peer_sends S 0
		far_seq=$((far_seq + 1))
		socket_sends_syn SA
		peer_sends A 0
		act socket accept
	else
		act socket connect "$far"
	fi
	socket_hears
	socket_speaks
}

socket_speaks() {
	local head=''

	[[ $protocol == udp ]] || head="PA $near_seq $far_seq "
	act socket write 10
	awaits "$wire" "$protocol $near $far ${head}len 10 ttl 64${leaves:+ $leaves}"
	read -r _ near _ <<<"$REPLY"
	near_seq=$(((near_seq + 10) % 2 ** 32))
}

socket_hears() {
	peer_sends A 10
	far_seq=$((far_seq + 10))
	answers 10 socket read
}

socket_is_deaf_to_cleartext() {
	peer_sends A 20 ''
	answers nothing socket read now
}
