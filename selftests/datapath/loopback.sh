#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A backend on the balancer's loopback, which stays closed to everything else.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

loopback=''

# sorry_service PROTOCOL [OPTION N]...: its one backend is $loopback.
sorry_service() {
	loopback=127.0.0.1
	((family == 4)) || loopback='[::1]'
	act put lb web "$1" "${address:-$vip:80}" fastpath "$fastpath" "${@:2}" \
		backend "$loopback:${port:-8080}"
}

is_served() {
	sorry_service "$1" "${@:3}"
	act open few "$2" "$1" "$vip:80" count 2
	each_answer "$loopback:8080" reached few
	act echo few size 20000
	open_flows 2
	act close few
	[[ $1 == udp ]] || eventually total_is web flows 0
	counted placed=2 adopted=0
}

a_remote_client_is_served() {
	is_served "$1" client
}

a_local_client_is_served() {
	is_served "$1" lb
}

the_services_snat_and_mark_do_no_harm() {
	is_served tcp client mark 7 snat "$back"
}

a_remote_client_does_not_look_like_the_host_itself() {
	sorry_service tcp
	act open one client tcp "$vip:80"
	if ((family == 4)); then
		answers '127.255.255.254:*' seen_as one
	else
		answers "$client:*" seen_as one
	fi
}

a_closed_port_refuses() {
	port=9 sorry_service "$1"
	fails_with ECONNREFUSED open one client "$1" "$vip:80"
	counted refusals=0
}

it_stands_in_while_the_others_are_down() {
	sorry_service tcp
	ctl apply - <<<"service web tcp $vip:80 check external
		backend ${backend[1]}:8080 health down
		backend $loopback:8080 backup on"
	act open sorry client tcp "$vip:80"
	answers "$loopback:8080" reached sorry
	ctl backend set web "${backend[1]}:8080" health up
	act open usual client tcp "$vip:80"
	answers "${backend[1]}:8080" reached usual
	act echo sorry
	ctl backend del web "$loopback:8080"
	fails_with 'E@(CONNRESET|PIPE)' echo sorry
}

a_saved_flow_is_restored() {
	local flows

	sorry_service tcp
	act open one client tcp "$vip:80"
	eventually all_is_acknowledged client lb
	ctl save flows
	flows=$REPLY
	act clear lb
	sorry_service tcp
	ctl restore flows - <<<"$flows"
	act echo one
	counted restored=1
}

a_stateful_firewall_sees_one_connection() {
	firewall lb <<-EOF
		table inet filter {
			chain input {
				type filter hook input priority 0; policy drop;
				ct state established accept
				meta l4proto ipv6-icmp accept
				ct state new tcp dport 8080 tcp flags syn accept
			}
			chain output {
				type filter hook output priority 0; policy drop;
				ct state established accept
				meta l4proto ipv6-icmp accept
			}
		}
	EOF
	is_served tcp client
}

# The link to the client is narrower than the client says, so the server must be told.
the_server_learns_the_path_mtu() {
	defer batch lb "route del $client"
	batch lb "route add $client dev front mtu lock 1280"
	defer inside lb ip -"$family" route flush cache
	is_served tcp client
}

a_direct_service_gives_it_the_packet_as_it_is() {
	address=$front:8081 port=8081 sorry_service tcp mode "$1"
	act open one client tcp "$front:8081"
	answers "$front:8081" reached one
	open_flows 1
}

a_service_of_a_mark_reaches_it() {
	sorry_service tcp
	ctl apply - <<<"service web fwmark 7
		backend $loopback:8080"
	firewall lb <<-EOF
		table inet marks {
			chain mangle {
				type filter hook prerouting priority mangle
				iif front tcp dport 80 meta mark set 7
			}
		}
	EOF
	act open one client tcp "$vip:80"
	act echo one
	answers "$loopback:8080" reached one
}

has_received() {
	act snmp lb Ip InReceives
	((REPLY >= $1))
}

# The client sends to 127.0.0.1 by way of the balancer: to the backend's own port, with
# the port of an open flow, and to a service there.
loopback_stays_closed() {
	local before to

	sorry_service udp
	act put lb inner udp 127.0.0.1:90 backend 127.0.0.1:8081
	act open one client udp "$vip:80" from "$client:5000"
	act abort one
	act snmp lb Udp InDatagrams
	before=$REPLY
	act attach outside client eth0
	for to in 127.0.0.1:{8080,90}; do
		act snmp lb Ip InReceives
		set -- "$REPLY"
		act send outside "udp $client:5000 $to len 100"
		eventually has_received $(($1 + 1))
	done
	# Nor does the service take a source that routing would not.
	act send outside "udp 127.0.0.1:5000 $vip:80 len 100"
	act send outside "udp $back:5000 $vip:80 len 100"
	eventually counter_reaches drop_source 2
	act open one client udp "$vip:80"
	answers $((before + 1)) snmp lb Udp InDatagrams
}

socket_rig
plan_route lb default 1 2
build lb
act serve lb 8080 8081
for_tcp_and_udp each_family_fast a_remote_client_is_served
each_family a_local_client_is_served tcp
each_family a_closed_port_refuses udp
once the_services_snat_and_mark_do_no_harm
each_family a_remote_client_does_not_look_like_the_host_itself
once it_stands_in_while_the_others_are_down
once a_saved_flow_is_restored
each_family a_stateful_firewall_sees_one_connection
each_family the_server_learns_the_path_mtu
each_family a_direct_service_gives_it_the_packet_as_it_is 1
once a_direct_service_gives_it_the_packet_as_it_is 2
each_family a_service_of_a_mark_reaches_it
once loopback_stays_closed
run_cases
