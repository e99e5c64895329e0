#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Seeded damage to packets and netlink messages. The kernel's own checkers judge
# most of it; these cases see that it arrives, and that the module goes on working.
# RINGLB_SEED=N tries other damage.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

SEED=${RINGLB_SEED:-1}
ADOPT_OFF=2

# A flow that no damaged packet is likely to name. Its service adopts nothing, or
# the next packet would bring a lost entry back and hide the loss.
open_bystander() {
	name=bystander address=$vip2:443 service tcp adopt $ADOPT_OFF
	flow tcp "$stranger:7" "$vip2:443"
	establish
	keep bystander
}

bystander_is_unharmed() {
	act discard
	resume bystander
	entry_has state established
	total bystander flows
	holds "$REPLY >= 1"
	exchange
}

# with_each_shape COMMAND [ARGUMENT]...: an actor command, for each kind of packet
# that a flow has.
with_each_shape() {
	local head='' forth back_again

	[[ $protocol == udp ]] || head="A $seq $ack"
	forth="$protocol $from $via $head len 4"
	back_again="$protocol $to $from $head len 4"
	act "$1" front "${@:2}" "$forth"
	act "$1" back "${@:2}" "$back_again"
	act "$1" front "${@:2}" "$forth options"
	act "$1" front "${@:2}" icmp too-big "$stranger" "$vip" mtu 1280 \
		quoting "$protocol $via $from $head options"
	act "$1" back "${@:2}" icmp port "${to%:*}" "$client" quoting "$protocol $from $to $head"
}

truncated_packets_are_survived() {
	open_bystander
	service "$1"
	flow "$1"
	establish
	with_each_shape truncate
	counter drop_malformed
	holds "$REPLY > 0"
	bystander_is_unharmed
}

damaged_packets_are_survived() {
	local head=''

	[[ $1 == udp ]] || head='A 1 1'
	open_bystander
	service "$1"
	flow "$1"
	establish
	with_each_shape damage "$SEED" 150
	for shape in 'partial' 'len 4200 linear 14' 'len 1300 fragments 0'; do
		act damage front "$SEED" 100 "$1 $from $via $head $shape"
		holds "$REPLY > 50"
	done
	total web placed
	holds "$REPLY > 1"
	bystander_is_unharmed
}

a_cut_header_is_counted() {
	service tcp
	flow tcp
	establish
	act baseline lb
	act truncate front tcp "$from" "$via" A "$seq" "$ack"
	counted drop_malformed=some
	answers 'established=1 *' states lb
}

damaged_messages_are_survived() {
	local committed refused silent

	open_bystander
	act begin lb
	act commit max-ring-memory 2000000
	act fuzz_netlink lb "$SEED" 400 web udp "$vip:80-90" vnodes 4 seed 1 hash 0 fastpath 1 \
		idle-timeout 5000 mark 1 bound 1250 slow-start 1000 mode 0 adopt 0 snat "$back" \
		backend "${backend[4]}:8080" weight 2 id first \
		backend "${backend[5]}" state 1 deadline 1000
	read -r committed refused silent <<<"$REPLY"
	holds "$committed > 10 && $refused > 200"
	expect "refusals with no sentence" "$silent" 0
	bystander_is_unharmed
}

wire_rig
# Without ARP, a damaged address brings no host-unreachable into a later case.
batch lb 'link set front mtu 9000 arp off' 'link set back mtu 9000 arp off'
for_tcp_and_udp each_family_fast truncated_packets_are_survived
for_tcp_and_udp each_way damaged_packets_are_survived
each_way a_cut_header_is_counted
each_family damaged_messages_are_survived
run_cases
