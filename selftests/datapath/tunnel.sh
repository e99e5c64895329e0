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

# comes_out PATTERN: as $mode carries it. Sets $outer_source and $outer_target.
comes_out() {
	case $mode in
	dr) sees back "$1" ;;
	ipip) answers "ipip $back * $1" unwrap back ;;
	gue) answers "gue $back:* *:${gue_port:-6080} $1" unwrap back ;;
	esac
	read -r _ outer_source outer_target _ <<<"$REPLY"
}

# passes [LENGTH [DETAILS]]: a request comes out one hop older, and otherwise the same.
passes() {
	send_request "${1:-10}" "${2:-}"
	comes_out "$protocol $from $via $words ttl 63"
}

opens() {
	flow tcp "$@"
	flags=S passes 0
	passes 0
	passes
}

# opened CARRIER...: the usual service, and one established flow.
opened() {
	use_carrier "$@"
	direct_service tcp 80
	opens
}

requests_keep_their_addresses() {
	opened "$@"
	passes 1000 partial
	passes 1001 verified
	silence
	fast_path_was_used placed=1
}

aggregates_are_cut_into_sound_segments() {
	local start i

	opened "$@"
	start=$seq
	send_request 5000 'gso 1000'
	for i in {0..4}; do
		comes_out "tcp $from $via A $((start + i * 1000)) $ack len 1000 ttl 63"
	done
	silence
	fast_path_was_used
}

the_mtu_that_is_reported_is_exact() {
	local room

	opened "$@"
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
	counted drop_too_big=2 drop_ttl=1
}

an_error_about_a_reply_reaches_the_backend() {
	local error owner

	opened "$@"
	owner=$outer_target
	error="icmp too-big $stranger $vip mtu 1280 quoting tcp $via $from"
	for _ in known unknown; do
		act send front "$error A 1 1"
		comes_out "$error"
		[[ $mode == dr ]] || expect "the backend" "$outer_target" "$owner"
		act clear lb
		direct_service tcp 80
	done
}

the_gue_source_port_follows_the_flow() {
	local -A seen=()
	local each first gue_port=7000

	use_carrier gue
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
	use_carrier dr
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

	use_carrier ipip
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

	use_carrier ipip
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
	use_carrier dr
	host 'backend[1]' 3 11
	pool=1 direct_service udp 80
	flow udp
	send_request 10
	silence
	counted drop_no_route=1
}

a_tunnel_obeys_ipsec_policy() {
	local selector="proto $((family == 4 ? 4 : 41))"

	use_carrier "$@"
	[[ $mode == ipip ]] || selector='proto udp dport 6080'
	pool=1 direct_service udp 80
	flow udp
	passes
	defer batch lb 'xfrm policy flush'
	batch lb "xfrm policy add dst ${backend[1]} $selector dir out action block"
	send_request 10
	silence
	counted drop_no_route=1
}

# Only the reply to a flow that began on this host may skip the check for martians.
a_forged_flow_opens_no_way_to_this_host() {
	local target

	use_carrier dr
	defer batch lb "address del $vip/32 dev lo"
	batch lb "address add $vip/32 dev lo"
	direct_service udp 80
	for target in 127.0.0.1 "$back"; do
		flow udp "$target:40000"
		passes
		act send front udp "$via" "$from" len 10
	done
	answers 0 snmp lb Udp NoPorts
}

only_the_raw_table_sees_requests() {
	use_carrier dr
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
each_carrier each_way requests_keep_their_addresses
each_carrier each_way aggregates_are_cut_into_sound_segments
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
