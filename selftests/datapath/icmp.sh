#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ICMP errors are translated both ways, outside and in the packet that they quote.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

near_client='' near_backend=''

# established tcp|udp [OPTION]...: also sets $head, the words that follow a
# quoted packet's ends, and a router's address on each side.
established() {
	service "$@"
	flow "$1"
	[[ $* != *snat* ]] || source=
	establish
	segment seq ack 0
	head=${words% len 0}
	[[ $1 == tcp ]] || head=
	host near_client 9 7
	host near_backend 2 18
}

errors_about_requests_reach_the_client() {
	local quoted kind

	established "$@"
	quoted="quoting $1 $source $to $head len 100"
	for kind in ttl host; do
		act send back icmp $kind "$near_backend" "${source%:*}" "$quoted"
		sees front "icmp $kind * $client quoting $1 $from $via"
	done
	# Only the ports are certain to be quoted.
	act send back icmp too-big "$near_backend" "${source%:*}" mtu 1280 \
		quote $((ip_header + 8)) "$quoted"
	sees front "icmp too-big * $client mtu 1280 quoting $1 $from $via"
	act send back icmp port "${to%:*}" "${source%:*}" "$quoted" options
	sees front "icmp port $vip $client quoting $1 $from $via"
	silence
	counted icmp=4
}

errors_about_replies_reach_the_backend() {
	local quoted

	established "$@"
	quoted="quoting $1 $via $from $head len 100"
	act send front icmp too-big "$near_client" "$vip" mtu 1280 \
		quote $((ip_header + 8)) "$quoted"
	sees back "icmp too-big * ${to%:*} mtu 1280 quoting $1 $to $source"
	act send front icmp port "$client" "$vip" "$quoted"
	sees back "icmp port ${source%:*} ${to%:*} quoting $1 $to $source"
	silence
	counted icmp=2
}

errors_cross_a_rewritten_source() {
	"errors_about_$1" udp snat "$back"
}

this_host_reports_a_spent_ttl() {
	established "$1"
	send_request 10 'ttl 1'
	sees front "icmp ttl * $client quoting $1 $from $via"
	send_reply 10 'ttl 1'
	sees back "icmp ttl * ${to%:*} quoting $1 $to $from"
	silence
}

this_host_reports_a_narrow_link() {
	established "$1"
	defer batch lb 'link set front mtu 1500' 'link set back mtu 1500'
	batch lb 'link set front mtu 1280' 'link set back mtu 1280'
	for _ in 1 2; do
		send_request 1400
		sees front "icmp too-big * $client mtu 1280 quoting $1 $from $via"
		send_reply 1400
		sees back "icmp too-big * ${to%:*} mtu 1280 quoting $1 $to $from"
		exchange
	done
	if [[ $1 == tcp ]]; then
		send_request 14000 'gso 1400'
		sees front "icmp too-big * $client mtu 1280 quoting $1 $from $via"
	fi
	silence
}

an_error_about_an_unknown_flow_goes_by_its_hash() {
	local each owners=()

	service tcp
	for each in {0..5}; do
		flow tcp "$client:$((40000 + each))"
		first_request
		owners+=("$to")
	done
	act clear lb
	service tcp
	for each in {0..5}; do
		from=$client:$((40000 + each)) to=${owners[each]}
		act send front icmp too-big "$stranger" "$vip" mtu 1280 quoting tcp "$via" "$from" A 1 1
		sees back "icmp too-big $stranger ${to%:*} mtu 1280 quoting tcp $to $from"
	done
	answers 0 info lb entries
}

errors_about_other_traffic_are_left_alone() {
	local error

	established udp
	error="icmp port ${backend[1]} $client quoting udp $client:40001 ${backend[1]}:8080"
	act send back "$error"
	sees front "$error"
	error="icmp port $client $vip quoting udp $vip:81 $client:40000"
	act send front "$error"
	sees back "$error"
	counted icmp=0
}

a_redirect_does_not_name_a_backend() {
	established udp
	act send back icmp redirect "$near_backend" "$client" quoting udp "$from" "$to"
	silence
	counted drop_redirect=1
}

# The backend would send its replies straight to a client on its own link.
this_host_sends_no_redirect_for_a_flow() {
	service udp
	flow udp "${backend[8]}:40000"
	act send back udp "$from" "$via" len 10
	sees back "udp $from * len 10 ttl 63"
	read -r _ _ to _ <<<"$REPLY"
	act send back udp "$to" "$from" len 10
	sees back "udp $via $from len 10 ttl 63"
	silence
	counted drop_redirect=2
}

wire_rig
for_tcp_and_udp each_way errors_about_requests_reach_the_client
for_tcp_and_udp each_way errors_about_replies_reach_the_backend
each_way errors_cross_a_rewritten_source requests_reach_the_client
each_way errors_cross_a_rewritten_source replies_reach_the_backend
for_tcp_and_udp each_way this_host_reports_a_spent_ttl
for_tcp_and_udp each_way this_host_reports_a_narrow_link
each_way an_error_about_an_unknown_flow_goes_by_its_hash
each_family errors_about_other_traffic_are_left_alone
once a_redirect_does_not_name_a_backend
each_family this_host_sends_no_redirect_for_a_flow
run_cases
