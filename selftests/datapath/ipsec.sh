#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IPsec policy holds for balanced traffic, by the addresses that are on the wire.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/policy.sh
source "$HERE/lib/policy.sh"

# protect vip|backends-too: ESP is required of the client.
protect() {
	if [[ $1 == vip ]]; then
		esp_between "$front" "$client" "$vip" "$client"
	else
		esp_between "$front" "$client" "$vip" "$client" "${backend[1]}" "$client" \
			"$back" "$client"
	fi
}

# Of the open flow, a new one, and one that would be adopted.
cleartext_is_stopped() {
	is_stopped
	from=$client:40001 flags=S is_stopped
	from=$client:40002 is_stopped
}

esp_is_served_and_cleartext_is_not() {
	carry_by "$1"
	protect "$2"
	for protocol in tcp udp; do
		mode_service $protocol
		flow $protocol
		converses "$esp_in" "$esp_out"
		cleartext_is_stopped
		passes 10 "$esp_in"
	done
	counted placed=2 adopted=0 fastpath=0 drop_ipsec=6
}

transport_mode_is_served() {
	carry_by "$1"
	vip=$front
	esp_mode=transport esp_between "$vip" "$client" "$vip" "$client"
	for protocol in tcp udp; do
		mode_service $protocol
		flow $protocol
		converses "$esp_in" "$esp_out"
		cleartext_is_stopped
	done
	counted placed=2 drop_ipsec=6
}

an_xfrm_interface_is_served() {
	local all=0.0.0.0/0

	((family == 4)) || all=::/0
	carry_by "$1"
	defer batch lb 'link del secure'
	batch lb 'link add secure up type xfrm dev front if_id 7' "route add $stranger dev secure"
	esp_options='if_id 7' esp_between "$front" "$client" $all $all
	mode_service tcp
	flow tcp "$stranger:40000"
	converses "$esp_in" "$esp_out"
	silence
	counted placed=1
}

# ESP from the client proves nothing about a packet that no policy gives to its tunnel.
esp_that_no_policy_asks_for_is_stopped() {
	carry_by "$1"
	protect vip
	mode_service udp
	flow udp "$stranger:40000"
	is_stopped "$esp_in"
	passes
	counted drop_ipsec=1
}

# The arguments after the mode are a command that sets the policy.
a_new_policy_stops_an_open_flow() {
	carry_by "$1"
	mode_service tcp
	opened tcp
	"${@:2}"
	cleartext_is_stopped
	counted fastpath=0 drop_ipsec=3
}

block_the_vip() {
	block "$1" src "$client" dst "$vip" proto tcp dport 80
}

disable_policy_exempts_a_device() {
	carry_by "$1"
	protect vip
	mode_service udp
	flow udp
	is_stopped
	setting "ipv$family/conf/front/disable_policy=1"
	passes
	counted drop_ipsec=1
}

the_fast_path_waits_while_there_is_any_policy() {
	carry_by "$1"
	mode_service udp
	opened udp
	block in src "$stranger" dst "$vip2"
	converses
	counted fastpath=0
	batch lb 'xfrm policy flush'
	settles passes
	is_direct || settles reply
}

a_local_backend_answers_in_esp() {
	protect "$2"
	protocol=$1 arrives=$esp_in leaves=$esp_out
	act put lb web "$1" "$vip:80" fastpath "$fastpath" backend "$back:8080"
	local_server "$back:8080" front "$vip:80" "$client:40000"
	socket_is_deaf_to_cleartext
	socket_hears
	counted placed=1 drop_ipsec=1
}

a_local_client_reaches_a_backend_in_esp() {
	esp_between "$back" "${backend[1]}" "$back" "${backend[1]}"
	protocol=$1 arrives=$esp_in leaves=$esp_out
	pool=1 service "$1"
	local_client "$back:40000" "$vip:80" back "$back:40000" "${backend[1]}:8080"
	socket_is_deaf_to_cleartext
	socket_hears
	counted placed=1 drop_ipsec=1
}

# The policy names the source that the backend sees: the client, or the snat address.
a_backend_is_reached_in_esp() {
	local seen_as=$client ours=0

	carry_by "$2"
	# The stack drops a cleartext reply itself, unless snat would hide it from the policy.
	[[ $mode == nat ]] || seen_as=$back ours=1
	esp_between "$back" "${backend[1]}" "$seen_as" "${backend[1]}"
	mode_service "$1"
	flow "$1"
	flags=S request 0 '' "$esp_out"
	flags=SA reply 0 "$esp_in"
	for _ in 1 2; do
		request 10 '' "$esp_out"
		reply 10 "$esp_in"
	done
	send_reply 10
	silence
	counted placed=1 drop_ipsec=$ours
}

a_rewritten_source_meets_the_out_policy() {
	carry_by snat
	mode_service udp
	opened udp
	block out src "$back" dst "${backend[1]}"
	is_stopped
	from=$client:40001 is_stopped
	reply
	block out src "$vip" dst "$client"
	send_reply 10
	silence
	counted drop_ipsec=3
}

# It is about this host's other traffic to the backend, and names no packet of the flow.
a_policy_for_other_packets_stops_nothing() {
	local ends="src $back dst ${backend[1]}"

	carry_by "$1"
	mode_service udp
	ipsec "policy add $ends dir out priority 9 action block" \
		"policy add $ends proto udp dport 8080 dir out priority 1 action allow"
	flow udp
	converses
	counted placed=1
}

a_reply_meets_the_out_policy_as_the_vip() {
	carry_by nat
	mode_service udp
	opened udp
	block out src "$vip" dst "$client"
	request
	send_reply 10
	act send back icmp port "${backend[1]}" "$client" quoting udp "$from" "$to"
	silence
	counted drop_ipsec=2
}

errors_are_protected_as_their_flow_is() {
	local error

	carry_by "$1"
	protect vip
	mode_service udp
	flow udp
	converses "$esp_in" "$esp_out"
	error="icmp port $client $vip"
	act send front "$error quoting udp $via $from"
	act send front "$error quoting udp $via $client:40001"
	silence
	act send front "$error $esp_in quoting udp $via $from"
	if is_direct; then
		comes_out "$error quoting udp $via $from"
	else
		sees back "icmp port ${source%:*} ${to%:*} quoting udp $to $source"
		act send back icmp port "${to%:*}" "${source%:*}" quoting udp "$source" "$to"
		sees front "icmp port $vip $client quoting udp $from $via $esp_out"
	fi
	counted drop_ipsec=2
}

only_esp_earns_a_refusal() {
	protect vip
	pool=0 service tcp
	flow tcp
	flags=S is_stopped
	flags=S send_request 0 "$esp_in"
	sees front "tcp $via $from RA 0 $seq len 0 ttl * $esp_out"
	silence
	counted refusals=1 drop_no_backend=1 drop_ipsec=1
}

# The policy is from the client to the backend, or to the vip.
direct_modes_obey_an_out_policy() {
	local target=${backend[1]}

	carry_by "$1"
	[[ $2 == backend ]] || target=$vip
	mode_service udp
	opened udp
	block out src "$client" dst "$target"
	is_stopped
	flow udp "$stranger:40000"
	passes
	flow udp "$client:40001"
	is_stopped
	counted drop_ipsec=2
}

direct_modes_send_no_cleartext_where_esp_is_required() {
	carry_by "$1"
	mode_service udp
	opened udp
	esp_between "$back" "${backend[1]}" "$client" "${backend[1]}"
	send_request 10
	silence
	counted drop_ipsec=1
}

a_tunnel_travels_in_esp() {
	local outer

	carry_by "$@"
	outer="protocol-$((family == 4 ? 4 : 41)) $back ${backend[1]}"
	[[ $mode == ipip ]] || outer="udp $back:* ${backend[1]}:6080 *"
	mode_service udp
	opened udp
	esp_between "$back" "${backend[1]}" "$back" "${backend[1]}"
	for _ in 1 2; do
		send_request 10
		sees back "$outer $esp_out"
	done
	silence
	counted fastpath=0
}

# If the tunnel were taken for a local backend, this host would refuse the datagram.
a_tunnel_waits_for_its_ipsec_state() {
	carry_by "$@"
	defer batch lb "address del $vip dev lo"
	batch lb "address add $vip dev lo"
	mode_service udp
	opened udp
	ipsec "policy add src $back dst ${backend[1]} dir out tmpl proto esp mode transport"
	is_stopped
	counted drop_ipsec=1
}

a_forbidden_error_teaches_a_tunnel_no_mtu() {
	carry_by "$@"
	mode_service tcp
	opened tcp
	block in src "${backend[2]}"
	send_request 1340
	act bounce back "${backend[2]}" 1400
	passes 1340
	counted
}

run modprobe -a xfrm_user xfrm_interface esp4 esp6
wire_rig
# With the fast path on, a flow takes the ordinary path first, so these cover both.
in_each_mode each_family_fast esp_is_served_and_cleartext_is_not vip
in_each_mode each_family esp_is_served_and_cleartext_is_not backends-too
in_each_mode each_family_fast esp_that_no_policy_asks_for_is_stopped
in_each_mode each_family_fast disable_policy_exempts_a_device
in_each_mode each_family_fast the_fast_path_waits_while_there_is_any_policy
in_each_mode each_family errors_are_protected_as_their_flow_is
for mode in nat dr; do
	each_family_fast transport_mode_is_served $mode
	each_family_fast an_xfrm_interface_is_served $mode
	for direction in in fwd; do
		each_family_fast a_new_policy_stops_an_open_flow $mode block_the_vip $direction
		each_family_fast a_new_policy_stops_an_open_flow $mode block_by_default $direction
	done
done
for_tcp_and_udp each_family a_local_backend_answers_in_esp vip
for_tcp_and_udp each_family_fast a_local_backend_answers_in_esp backends-too
for_tcp_and_udp each_family a_local_client_reaches_a_backend_in_esp
for_tcp_and_udp each_family_fast a_backend_is_reached_in_esp nat
for_tcp_and_udp each_family_fast a_backend_is_reached_in_esp snat
each_way a_rewritten_source_meets_the_out_policy
each_family a_policy_for_other_packets_stops_nothing snat
each_family a_policy_for_other_packets_stops_nothing dr
each_way a_reply_meets_the_out_policy_as_the_vip
each_family only_esp_earns_a_refusal
in_direct_modes each_family_fast direct_modes_obey_an_out_policy backend
each_family_fast direct_modes_obey_an_out_policy dr vip
in_direct_modes each_family_fast direct_modes_send_no_cleartext_where_esp_is_required
each_tunnel each_family_fast a_tunnel_travels_in_esp
each_tunnel each_family a_tunnel_waits_for_its_ipsec_state
each_family a_forbidden_error_teaches_a_tunnel_no_mtu gue
run_cases
