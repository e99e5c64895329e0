#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 'ringctl doctor': one fault at a time, in both families at once. Where it prints a
# whole command, that is run, and must mend the fault.
#
#	client ------ router ---+--- lb --- side (network 3, with nobody on it)
#	                        +--- web1, which answers the client by way of lb
#	                        +--- web2, which answers it by way of the router
#	                        +--- web3, which does not have the VIPs

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

VIPS=([4]=192.0.2.1 [6]='[2001:db8::1]')

# services NETWORK HOST[:PORT] [OPTION]...: web4 and web6, with that one backend, for $protocol.
services() {
	local host=${2%:*} port=${2##+([0-9])}

	ctl apply - <<-EOT
		service web4 ${protocol:-tcp} ${VIPS[4]}:80 vnodes 8 ${*:3}
		backend 10.$1.0.$host$port
		service web6 ${protocol:-tcp} ${VIPS[6]}:80 vnodes 8 ${*:3}
		backend [fd00:$1::$host]$port
	EOT
}

# $families and $origin say which clients there are.
clients_fail() {
	local each

	for each in ${families:-4 6}; do
		! try open lost "${origin:-client}" "${protocol:-tcp}" "${VIPS[each]}:80" timeout 50 ||
			fail "IPv$each was served"
		act abort lost
	done
}

clients_are_served() {
	local each

	for each in ${families:-4 6}; do
		act open "web$each" "${origin:-client}" "${protocol:-tcp}" "${VIPS[each]}:80" retry
	done
}

# examine FILTER: doctor's JSON, through jq. Its status must say whether there is a fault.
examine() {
	local report status=0

	report=$(ringctl -n lb -j doctor) || status=$?
	run jq -r "(if .findings == [] then 0 else 3 end), ($1)" <<<"$report"
	expect "the status" "$status" "${REPLY%%$'\n'*}"
	REPLY=${REPLY:2}
}

# first_is findings|notes CAUSE: for each family's service. $REPLY has their texts, and $mends.
first_is() {
	local names=${families:-4 6} causes

	examine "[(${names/ /,}) as \$family | [.$1[] | select((.service // \"web\(\$family)\") == \"web\(\$family)\")][0]]
		| (map(.cause) | unique | map(tostring) | join(\" \")), (map(.mend) | unique | join(\" && \")), .[].text"
	{
		read -r causes
		read -r mends
	} <<<"$REPLY"
	[[ $causes == "$2" ]]
}

# diagnosed CAUSE [PATTERN]: that is named first, once the module has seen the clients fail.
diagnosed() {
	clients_fail
	eventually first_is findings "$1"
	expect "the finding" "$REPLY" "${2:-*}"
}

finds_nothing() {
	examine '.findings[].cause'
	expect "the faults" "$REPLY" ''
}

its_mend_works() {
	inside lb sh -ec "$mends"
	clients_are_served
	eventually is_healthy lb
}

# setting PATH VALUE: a sysctl of lb, until the case ends.
setting() {
	inside lb cat "/proc/sys/net/$1"
	defer act sysctl lb "$1=$REPLY"
	act sysctl lb "$1=$2"
}

# in_both OBJECT WORD...: an "ip OBJECT add" in each family, undone when the case ends.
in_both() {
	local each

	for each in 4 6; do
		run ip -n lb -$each "$1" add "${@:2}"
		defer ip -n lb -$each "$1" del "${@:2}"
	done
}

it_is_silent_on_a_healthy_host() {
	local setup

	for setup in '11:8080' '12:8080 snat masquerade' '12 mode '{dr,ipip,gue}; do
		act clear lb
		# shellcheck disable=SC2086 # several words
		services 2 $setup
		clients_are_served
		ctl doctor
		expect "with $setup" "$REPLY" ''
	done
}

forwarding_is_off() {
	services 2 11:8080
	defer forwarding lb
	act sysctl lb ipv4/ip_forward=0 ipv6/conf/all/forwarding=0
	diagnosed forwarding_off
	its_mend_works
}

forwarding_is_off_for_one_device() {
	families=4
	services 2 11:8080
	setting ipv4/conf/eth0/forwarding 0
	diagnosed forwarding_off "*for device 'eth0'*"
	its_mend_works
}

there_is_no_route() {
	batch lb 'route add unreachable '{10.6.0.0/16,fd00:6::/64}
	defer batch lb 'route del unreachable '{10.6.0.0/16,fd00:6::/64}
	services 6 1 mode "$1"
	diagnosed no_route "*'10.6.0.1'*'fd00:6::1'"
}

a_rule_rejects_the_mark() {
	services 2 11:8080 mark 7
	defer run ip -n lb -6 rule flush fwmark 7
	defer run ip -n lb -4 rule flush fwmark 7
	run ip -n lb -4 rule add fwmark 7 prohibit
	run ip -n lb -6 rule add fwmark 7 prohibit
	diagnosed routing_rule '*mark 0x7*'
	its_mend_works
}

a_rule_rejects_what_comes_in() {
	services 2 11:8080
	in_both rule iif eth0 blackhole
	diagnosed routing_rule "*client 10.1.0.2 on 'eth0'*client fd00:1::2 on 'eth0'*"
}

a_rule_rejects_direct_requests() {
	services 2 12 mode ipip
	in_both rule iif eth0 blackhole
	diagnosed routing_rule '*drop_no_route*'
}

the_link_is_down() {
	defer batch lb 'link set far up'
	batch lb 'link set far down'
	services 3 2
	diagnosed link_down "*device 'side'*"
}

a_dr_backend_is_behind_a_gateway() {
	services 1 2 mode dr
	diagnosed not_on_link '*gateway 10.2.0.254*gateway fd00:2::254*'
}

the_backend_is_absent() {
	services 2 99 mode "$1"
	diagnosed no_neighbour '*ARP*neighbour discovery*'
}

rp_filter_drops_the_client() {
	families=4
	services 2 "${@}"
	batch lb 'route add 10.1.0.2 dev side'
	defer batch lb 'route del 10.1.0.2'
	setting ipv4/conf/all/rp_filter 0
	setting ipv4/conf/eth0/rp_filter 1
	diagnosed rp_filter
	[[ $* != *dr ]] || its_mend_works
}

there_is_no_route_back_to_the_client() {
	services 2 11:8080
	batch lb 'route add unreachable '{10.1.0.2,fd00:1::2}
	defer batch lb 'route del unreachable '{10.1.0.2,fd00:1::2}
	diagnosed no_route_back '*10.1.0.2*fd00:1::2'
}

the_firewall_drops() {
	services 2 11:8080
	firewall lb <<-EOT
		table inet other { chain early { type filter hook prerouting priority mangle; }; }
		table inet wall { chain through { type filter hook forward priority 0; policy drop; }; }
	EOT
	diagnosed firewall_drop '*nft insert rule inet wall through *'
	ctl show web4
	expect "show" "$REPLY" "*new flows fail on 1 backend; 'ringctl doctor' says why*"
	its_mend_works
	ctl show
	expect "show" "$REPLY" '!(*doctor*)'
	first_is notes fastpath_off || fail "$REPLY"
}

what_dropped_the_requests_is_gone() {
	services 2 11:8080
	firewall lb <<<'table inet wall { chain through { type filter hook forward priority 0; policy drop; }; }'
	diagnosed firewall_drop
	inside lb nft flush ruleset
	finds_nothing
	first_is notes unsent || fail "$REPLY"
}

conntrack_is_full() {
	local cap=/proc/sys/net/netfilter/nf_conntrack_max

	services 2 11:8080
	firewall lb <<<'table inet t { chain c { type filter hook forward priority 0; ct state invalid drop; }; }'
	inside lb conntrack -F
	clients_are_served
	defer eval "echo $(<$cap) >$cap"
	echo 1 >$cap
	diagnosed conntrack_full
}

the_backend_refuses() {
	protocol=$1
	services 2 11:9
	diagnosed refused "*'10.2.0.11:9' refuses*1 flow,*"
}

replies_go_round_the_balancer() {
	services 2 12:8080
	diagnosed no_replies '*its route to the clients is not through this host*'
	its_mend_works
}

the_client_is_on_the_backends_network() {
	origin=web3
	services 2 11:8080
	diagnosed no_replies '*snat hairpin*client 10.2.0.13 is on its network*'
	its_mend_works
}

a_direct_backend_lacks_the_vip() {
	services 2 13 mode "$1"
	diagnosed no_replies '*must have the VIP*'
}

datagrams_that_nobody_answers_are_no_fault() {
	protocol=tcp,udp services 2 12:8080 snat masquerade
	clients_are_served
	protocol=udp
	firewall web2 <<<'table inet t { chain c { type filter hook input priority 0; udp dport 8080 drop; }; }'
	clients_fail
	eventually first_is notes one_way
	finds_nothing
}

every_backend_is_drained() {
	services 2 11:8080
	ctl backend drain web4 10.2.0.11:8080
	ctl backend drain web6 '[fd00:2::11]:8080'
	diagnosed no_backend
	its_mend_works
}

the_table_is_full() {
	services 2 11:8080
	ctl set max-flows 2
	clients_are_served
	diagnosed table_full
	mends="ringctl set max-flows 100"
	its_mend_works
}

# The entries of earlier cases may still be there, and go at any time.
one_free_entry_is_noted() {
	act info lb entries
	limit_flows $((REPLY + 1))
	first_is notes table_pressure
}

a_nearly_full_table_is_a_note() {
	defer limit_flows 0
	services 2 11:8080
	act open many client tcp "${VIPS[4]}:80" count 7
	act open more client tcp "${VIPS[6]}:80" count 7
	eventually one_free_entry_is_noted
}

the_service_is_full() {
	services 2 11:8080 max-flows 1
	clients_are_served
	diagnosed service_full
}

source_ports_run_out() {
	services 2 12:8080 snat masquerade
	defer inside lb sh -c 'echo 32768 60999 >/proc/sys/net/ipv4/ip_local_port_range'
	inside lb sh -c 'echo 1024 65534 >/proc/sys/net/ipv4/ip_local_port_range'
	first_is findings few_ports || fail "$REPLY"
	clients_are_served
	diagnosed ports_exhausted '*only 1 source port*'
	inside lb sh -ec "$mends"
	clients_are_served
}

ipvs_has_the_same_address() {
	services 2 11:8080
	defer inside lb ipvsadm -C
	inside lb ipvsadm -R <<-EOT
		-A -t ${VIPS[4]}:80 -s mh
		-A -t ${VIPS[6]}:80 -s mh
		-A -u ${VIPS[4]}:80 -s mh
		-A -t ${VIPS[4]}:81 -s mh
	EOT
	services 2 11:8080 adopt pass
	finds_nothing
	services 2 11:8080
	first_is findings ipvs_conflict || fail "$REPLY"
	its_mend_works
}

a_mark_has_leftovers_of_ipvs() {
	ctl apply - <<-EOT
		service web4 fwmark 9
		backend 10.2.0.11
		service web6 fwmark 10
		backend fd00:2::11
	EOT
	defer inside lb ipvsadm -C
	inside lb ipvsadm -R <<<$'-A -f 9 -s mh\n-A -f 10 -6 -s mh'
	defer run ip -n lb -4 rule flush table 100
	defer run ip -n lb -6 rule flush table 100
	batch lb 'route replace local '{0.0.0.0/0,::/0}' dev lo table 100' 'rule add fwmark 9 table 100'
	run ip -n lb -6 rule add fwmark 10 table 100
	first_is findings routing_rule || fail "$REPLY"
	inside lb sh -ec "$mends"
	first_is findings ipvs_conflict || fail "$REPLY"
	inside lb sh -ec "$mends"
	finds_nothing
}

health_is_stale_or_bad() {
	services 2 11:8080 check tcp
	first_is findings health_stale || fail "$REPLY"
	services 2 11:8080 check external
	ctl backend set web4 10.2.0.11:8080 health down
	families=4 first_is findings backend_down || fail "$REPLY"
	expect "the mend for the only backend" "$mends" '!(*drain*)'
	ctl doctor web6
	expect "the other service" "$REPLY" '!(*fault*)'
}

a_narrow_way_is_a_note() {
	services 3 2 mode ipip
	defer batch lb 'link set side mtu 1500'
	batch lb 'link set side mtu 1400'
	first_is notes mtu || fail "$REPLY"
	expect "the note" "$REPLY" '*only 1380 bytes*only 1360 bytes*'
	inside lb sh -ec "$mends"
	examine '.notes[].cause'
	expect "the notes" "$REPLY" '!(*mtu*)'
}

a_flowtable_is_a_note() {
	services 2 11:8080
	firewall lb <<<'table inet t { flowtable f { hook ingress priority 0; devices = { side }; }; }'
	examine '.notes[].cause'
	expect "the notes" "$REPLY" 'flowtable*'
}

# Its drops are taken as a sign for ten seconds, so this case comes last.
ipsec_policy_forbids_the_requests() {
	services 2 11:8080
	defer batch lb 'xfrm policy flush'
	batch lb 'xfrm policy add dir fwd action block dst '{10.2.0.11,fd00:2::11}
	diagnosed ipsec_policy
}

it_prints_a_few_of_each_kind_and_changes_nothing() {
	local status=0 i

	for i in {1..5}; do
		act put lb "s$i" tcp "${VIPS[4]}:8$i"
	done
	remember
	REPLY=$(ringctl -n lb doctor) || status=$?
	expect "the report" "$status $REPLY" "3 fault no_backend, in service s1
  no backend takes new flows, so they are refused
  \$ ringctl backend add s1 ADDRESS
*service s3*
and 2 more of this kind, *"
	unchanged
}

lan_rig
plan_vip_routes router 2 1
plan_vip_routes web3 2 1
plan_route web1 1 2 1
plan web3 'address del 192.0.2.1/32 dev lo' 'address del 2001:db8::1/128 dev lo'
plan lb 'link add side up type veth peer name far' 'link set far up'
plan_addresses lb side 3 1
for ns in web{1..3}; do
	act sysctl "$ns" ipv{4,6}/conf/{all,default,lo}/accept_redirects=0
done
build "${lan[@]}"
for ns in web{1..3}; do
	act serve "$ns" 80 8080
done
reaches client 2 11 12 13
reaches lb 2 11 12 13

once it_is_silent_on_a_healthy_host
once forwarding_is_off
once forwarding_is_off_for_one_device
once there_is_no_route nat
once there_is_no_route gue
once a_rule_rejects_the_mark
once a_rule_rejects_what_comes_in
once a_rule_rejects_direct_requests
once the_link_is_down
once a_dr_backend_is_behind_a_gateway
once the_backend_is_absent dr
once rp_filter_drops_the_client 11:8080
once rp_filter_drops_the_client 12 mode dr
once there_is_no_route_back_to_the_client
once the_firewall_drops
once what_dropped_the_requests_is_gone
once conntrack_is_full
for_tcp_and_udp once the_backend_refuses
once replies_go_round_the_balancer
once the_client_is_on_the_backends_network
once a_direct_backend_lacks_the_vip ipip
once datagrams_that_nobody_answers_are_no_fault
once every_backend_is_drained
once the_table_is_full
once a_nearly_full_table_is_a_note
once the_service_is_full
once source_ports_run_out
once ipvs_has_the_same_address
once a_mark_has_leftovers_of_ipvs
once health_is_stale_or_bad
once a_narrow_way_is_a_note
once it_prints_a_few_of_each_kind_and_changes_nothing
once a_flowtable_is_a_note
once ipsec_policy_forbids_the_requests
run_cases
