#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Modes dr, ipip and gue, packet by packet. Only requests pass the balancer.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"
# shellcheck source=../lib/modes.sh
source "$HERE/lib/modes.sh"

opens() {
	flow tcp "$@"
	flags=S passes 0
	passes 0
	passes
}

# carrying CARRIER...: the usual service, and one established flow.
carrying() {
	carry_by "$@"
	direct_service tcp 80
	opens
}

requests_keep_their_addresses() {
	carrying "$@"
	passes 1000 partial
	passes 1001 verified
	silence
	fast_path_was_used placed=1
}

aggregates_are_cut_into_sound_segments() {
	local start i

	carrying "$@"
	start=$seq
	send_request 5000 'gso 1000'
	for i in {0..4}; do
		comes_out "tcp $from $via A $((start + i * 1000)) $ack len 1000 ttl 63"
	done
	silence
	fast_path_was_used
}

# big_aggregate LENGTH [DETAILS]: a request that no IP header can wrap whole.
big_aggregate() {
	local offset size start=$seq

	send_request "$1" "gso 1380 ${2:-}"
	for ((offset = 0; offset < $1; offset += size)); do
		size=$(($1 - offset < 1380 ? $1 - offset : 1380))
		comes_out "tcp $from $via A $((start + offset)) $ack len $size ttl 63"
	done
	silence
}

# A device that takes aggregates would send this one on with a length that has
# overflowed. A tap cuts them up, so the rule stands in for such a device.
an_aggregate_too_long_to_wrap_is_cut_first() {
	carrying "$@"
	firewall lb <<-EOT
		table netdev test {
			chain out {
				type filter hook egress device back priority 0
				meta length > $((14 + 65535 + (carrier == 6 ? 40 : 0))) drop
			}
		}
	EOT
	settles passes
	big_aggregate $((65535 - ip_header - 20))
	if stack_takes_length_zero; then
		big_aggregate 66000
	elif ((family == 6)); then
		big_aggregate 66000 jumbo
	fi
	counted
}

# That is how BIG TCP marks an aggregate of over 64 KiB. Older kernels have it only
# for IPv6, and with a jumbo header.
stack_takes_length_zero() {
	[[ " ${length_zero[*]} " == *" $family "* ]]
}

# outer_df_is df|no-df LENGTH [DETAILS]
outer_df_is() {
	send_request "$2" "${3:-}"
	answers "$1 $mode * $protocol $from $via $words ttl 63" unwrap back df
}

the_outer_header_has_df_if_the_inner_one_forbids_fragments() {
	local size

	carrying "$@"
	for size in 0 10 1000 1400; do
		outer_df_is df $size
		((family == 6)) || outer_df_is no-df $size may-fragment
	done
	fast_path_was_used
}

# IPv6 promises to carry 1,280 bytes, so the tunnel must fragment them if need be.
a_narrow_tunnel_fragments_what_cannot_shrink() {
	carrying "$@"
	defer batch lb 'link set back mtu 1500'
	batch lb 'link set back mtu 1280'
	outer_df_is df 1000
	send_request 1220
	sees back '* fragments 2'
	silence
}

the_mtu_that_is_reported_is_exact() {
	local room

	carrying "$@"
	defer batch lb 'link set back mtu 1500'
	batch lb 'link set back mtu 1400'
	room=$((1400 - overhead - ip_header - 20))
	passes $room
	send_request $((room + 1))
	sees front "icmp too-big * $client mtu $((1400 - overhead)) quoting tcp $from $via"
	send_request $((4 * room + 4)) "gso $((room + 1))"
	sees front "icmp too-big * $client mtu $((1400 - overhead)) quoting tcp $from $via"
	send_request 10 'ttl 1'
	sees front "icmp ttl * $client quoting tcp $from $via"
	silence
	fast_path_was_used drop_too_big=2 drop_ttl=1
}

an_error_about_a_reply_reaches_the_backend() {
	local error owner

	carrying "$@"
	owner=$outer_target
	error="icmp too-big $stranger $vip mtu 1280 quoting tcp $via $from"
	for _ in known unknown; do
		act send front "$error A 1 1"
		comes_out "$error"
		expect "the backend" "$outer_target" "$owner"
		act clear lb
		direct_service tcp 80
	done
}

the_gue_source_port_follows_the_flow() {
	local -A seen=()
	local each first gue_port=7000

	carry_by gue
	ctl service add web udp "$vip:80" mode gue gue-port $gue_port
	ctl backend add web "${backend[1]}"
	for each in {40000..40015}; do
		flow udp "$client:$each"
		passes
		first=$outer_source
		passes 200
		expect "the second packet's source" "$outer_source" "$first"
		holds "${first##*:} >= 49152"
		seen[${first##*:}]=1
	done
	holds "${#seen[@]} >= 14"
}

a_flow_opens_and_closes_on_the_clients_word_alone() {
	carry_by dr
	direct_service tcp 80
	flow tcp
	flags=S passes 0
	answers '*unanswered=1*' states lb
	passes 0
	answers '*established=1*' states lb

	seq=$((seq + 5000000)) flags=R passes 0
	open_flows 1
	flags=FA passes 0
	open_flows 0
	passes 0
	open_flows 0

	opens "$client:40001"
	open_flows 1
	flags=R passes 0
	open_flows 0
	counted placed=2 adopted=0
}

a_draining_backend_keeps_its_flow_but_not_the_port() {
	local drained

	carry_by ipip
	pool=1 direct_service tcp 80
	opens
	drained=$outer_target
	act put lb web tcp "$via" mode "${MODES[ipip]}" fastpath "$fastpath" \
		backend "$drained:80" state 1 backend "${backend[2]}:80"
	passes
	expect "the open flow's backend" "$outer_target" "$drained"
	flags=FA passes 0
	seq=900000 flags=S passes 0
	expect "the new flow's backend" "$outer_target" "${backend[2]}"
}

a_full_table_places_flows_as_an_empty_one_does() {
	local each owners=()

	carry_by ipip
	direct_service tcp 80
	for each in {0..11}; do
		opens "$client:$((40000 + each))"
		owners+=("$outer_target")
	done
	act clear lb
	direct_service tcp 80
	ctl set max-flows 2
	for each in {0..11}; do
		opens "$client:$((40000 + each))"
		expect "the backend of flow $each" "$outer_target" "${owners[each]}"
	done
	answers 2 info lb entries
	counted stateless=30
}

dr_does_not_cross_a_gateway() {
	carry_by dr
	host 'backend[1]' 3 11
	pool=1 direct_service udp 80
	flow udp
	send_request 10
	silence
	counted drop_no_route=1
}

a_tunnel_obeys_ipsec_policy() {
	local selector="proto $((family == 4 ? 4 : 41))"

	carry_by "$@"
	[[ $mode == ipip ]] || selector='proto udp dport 6080'
	pool=1 direct_service udp 80
	flow udp
	passes
	defer batch lb 'xfrm policy flush'
	batch lb "xfrm policy add dst ${backend[1]} $selector dir out action block"
	send_request 10
	silence
	counted drop_ipsec=1
}

# Only the reply to a flow that began on this host may skip the check for martians.
a_forged_flow_opens_no_way_to_this_host() {
	local target before

	carry_by dr
	defer batch lb "address del $vip/32 dev lo"
	batch lb "address add $vip/32 dev lo"
	# Only with these can a request from the front bear this host's address.
	defer act sysctl lb ipv4/conf/front/{accept_local,route_localnet}=0
	act sysctl lb ipv4/conf/front/{accept_local,route_localnet}=1
	direct_service udp 80
	act snmp lb Udp NoPorts
	before=$REPLY
	for target in 127.0.0.1 "$back"; do
		flow udp "$target:40000"
		passes
		act send back udp "$via" "$from" len 10
	done
	answers "$before" snmp lb Udp NoPorts
	# A datagram that does arrive is counted.
	act send back udp "${backend[1]}:80" "$from" len 10
	answers $((before + 1)) snmp lb Udp NoPorts
}

only_the_raw_table_sees_requests() {
	carry_by dr
	firewall lb <<-EOT
		table inet test {
			chain early { type filter hook prerouting priority raw; udp sport 40001 drop; }
			chain late { type filter hook forward priority filter; policy drop; }
		}
	EOT
	direct_service udp 80
	flow udp
	passes
	flow udp "$client:40001"
	send_request 10
	silence
}

run modprobe xfrm_user
wire_rig
# So that dr's choice of backend shows.
for each in {11..13}; do
	PEER_MAC=02:00:00:00:00:$each plan_neighbours lb back 2 "$each"
done
build lb
length_zero=()
for each in 4 6; do
	use_family $each
	act send front tcp "$client:1" "${backend[1]}:1" A 1 1 len 66000 gso 1380
	act discard back
	((REPLY < 2)) || length_zero+=("$each")
done
each_carrier each_way requests_keep_their_addresses
each_carrier each_way aggregates_are_cut_into_sound_segments
each_tunnel each_way an_aggregate_too_long_to_wrap_is_cut_first
for kind in ipip gue; do
	each_way the_outer_header_has_df_if_the_inner_one_forbids_fragments $kind over IPv4
	add_case 6 1 'IPv6, fast path' a_narrow_tunnel_fragments_what_cannot_shrink $kind over IPv4
done
each_carrier each_family_fast the_mtu_that_is_reported_is_exact
each_carrier each_family an_error_about_a_reply_reaches_the_backend
each_family the_gue_source_port_follows_the_flow
each_way a_flow_opens_and_closes_on_the_clients_word_alone
each_way a_draining_backend_keeps_its_flow_but_not_the_port
each_family a_full_table_places_flows_as_an_empty_one_does
each_family dr_does_not_cross_a_gateway
each_family a_tunnel_obeys_ipsec_policy ipip
each_family a_tunnel_obeys_ipsec_policy gue
once a_forged_flow_opens_no_way_to_this_host
once only_the_raw_table_sees_requests
run_cases
