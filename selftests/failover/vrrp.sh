#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Active-standby NAT, with the manual's configurations for ringlb and keepalived.
#
#	           +--- active ---+
#	client ----+              +---- web1 to web4
#	     front +----- lb -----+ back
#
# The two bridges are in the namespace 'switch'. lb is the standby.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

rig() {
	local all=(switch client lb active web{1..4}) ns number=10

	run modprobe bridge
	add_namespaces "${all[@]}"
	forwarding lb active
	plan_bridge switch front
	plan_bridge switch back
	plan_port switch front client eth0 1 2
	plan client 'route add 192.0.2.1/32 dev eth0' 'route add 2001:db8::1/128 dev eth0'
	plan_port switch front lb front 1 3
	plan_port switch back lb back 2 3
	plan_port switch front active front 1 4
	plan_port switch back active back 2 4
	for ns in web{1..4}; do
		plan_port switch back "$ns" eth0 2 $((++number))
		plan_route "$ns" default 2 254
	done
	build "${all[@]}"
	act acceptors 8080 web{1..4}
}

# start_keepalived NS STATE: and wait for it to be in that state.
start_keepalived() {
	launch "keepalived-$1" "$1" keepalived --vrrp --dont-fork --log-console --no-syslog \
		--use-file "$EXAMPLES/keepalived.conf" --pid "$SCRATCH/$1.pid" \
		--vrrp_pid "$SCRATCH/$1-vrrp.pid"
	logs "keepalived-$1" "*Entering $2 STATE*"
}

# configure [SED_SCRIPT]: both balancers, with the example as that edits it.
configure() {
	local ns

	run sed -E "${1:-}" "$EXAMPLES/vrrp.conf"
	echo "$REPLY" >"$SCRATCH/ringlb.conf"
	for ns in active lb; do
		run ringctl -n $ns apply "$SCRATCH/ringlb.conf"
	done
}

start_pair() {
	act clear active
	configure "$@"
	start_keepalived active MASTER
	start_keepalived lb BACKUP
	start_transfers
}

fail_over() {
	defer batch switch 'link set active-'{front,back}' up'
	batch switch 'link set active-'{front,back}' down'
	logs keepalived-lb '*Entering MASTER STATE*'
	job_goes_on transfers
	job_was_clean transfers
}

# the_standby_has_every_flow [COUNT]: it has each connection on the backend that the active balancer chose.
the_standby_has_every_flow() {
	local name

	for name in web web6; do
		act stats active $name flows
		answers "$REPLY" stats lb $name flows
		holds "${REPLY// /+} == ${1:-100}"
	done
}

no_connection_is_lost_when_the_standby_takes_over() {
	start_pair 's/adopt probe/adopt hash/'
	eventually is_healthy active
	eventually is_healthy lb
	fail_over
	the_standby_has_every_flow
	counted learned=some adopted=some probed=0
}

none_is_lost_in_the_middle_of_a_deploy() {
	start_pair
	configure '/11\]?:8080/ { h; s/$/ state draining/; G; s/(\n.*)11/\114/ }'
	answers 'web *11:8080?1,draining *14:8080?1 web6 *11]:8080?1,draining *14]:8080?1' config lb
	fail_over
	the_standby_has_every_flow
	counted learned=some probed=some drop_probe_answer=some
}

# Nothing listens on port 81, so 'retry' moves the connections that are placed there.
none_is_lost_with_snat_when_the_balancers_are_peers() {
	act clear active
	configure 's/exclusive.*/retry on bound 1.1/; /^service web /s/$/ snat 10.2.0.254/
		/^service web6/s/$/ snat fd00:2::254/; /13\]?:8080/ { p; s/8080/81/p; s/13(\]?):81/14\1:8080 backup on/ }'
	start_peer active 10.2.0.3
	start_keepalived active MASTER
	start_keepalived lb BACKUP
	add_pairs snat 15

	note "the standby's ringd starts late"
	start_peer lb 10.2.0.4
	eventually peer_shows lb peer_flows 30
	add_pairs snat 15
	start_traffic
	eventually peer_shows lb peer_flows 60
	eventually peer_shows active retried_total '!(0|)'
	eventually peer_shows lb flows 0

	defer batch switch 'link set active-'{front,back}' up'
	batch switch 'link set active-'{front,back}' down'
	logs keepalived-lb '*Entering MASTER STATE*'
	no_pair_was_lost
	the_standby_has_every_flow 30
	counted placed=0 adopted=0
}

rig
once no_connection_is_lost_when_the_standby_takes_over
once none_is_lost_in_the_middle_of_a_deploy
once none_is_lost_with_snat_when_the_balancers_are_peers
run_cases
