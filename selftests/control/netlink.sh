#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who may change what, and that a change happens whole or not at all.
#
#	(actor) ---------- lb ---------- (actor)	other
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

two_services() {
	service tcp
	name=old address=$vip:81 service udp
	remember
}

# Three steps, none of them wrong.
stage_a_change() {
	act begin lb
	act stage web tcp "$vip:80" backend "${backend[4]}:8080"
	act stage_delete old
	act stage new udp "$vip2:53" backend "${backend[5]}"
}

a_change_shows_only_when_it_is_committed() {
	two_services
	flow tcp
	stage_a_change
	first_request
	expect "the backend" "$to" "!(${backend[4]}:8080)"
	act commit
	answers "new ${backend[5]}\*1 web ${backend[4]}:8080\*1" config lb
	flow tcp "$client:40001"
	to=${backend[4]}:8080 first_request
}

hanging_up_discards_a_change() {
	two_services
	stage_a_change
	act hang_up
	unchanged
}

a_dry_run_changes_nothing() {
	two_services
	stage_a_change
	act commit dry-run
	unchanged
}

a_lost_message_fails_the_change() {
	two_services
	stage_a_change
	fails_with 'E+(?) ?' commit staged 4
	unchanged
}

a_stale_generation_fails_the_change() {
	local generation

	act info lb generation
	generation=$REPLY
	two_services
	stage_a_change
	fails_with 'ESTALE ?' commit generation "$generation"
	unchanged
}

# The kernel may refuse it when it is staged, or only at the commit.
one_bad_service_fails_the_change() {
	local bad

	two_services
	for bad in "x tcp $vip:80" "web udp $vip:99" "x tcp $vip:0" "x tcp $vip:99-98" \
		"x tcp $vip:99 vnodes 0" "x tcp $vip:99 fastpath 3" "x tcp 0.0.0.0:99" \
		"x tcp $vip:99 backend [fd00::1]:80" "x tcp 127.0.0.1:99 backend $back" \
		"x tcp $vip:99 backend $vip:80" "x tcp $vip:99 backend $back backend $back" \
		"x tcp $vip:99 backend $back id a backend $front id a" \
		"x udp $vip2:99 mode 3 gue-port 99 backend $vip2" \
		"x tcp $vip:99 vnodes 1024 backend $back weight 16385"; do
		stage_a_change
		try stage "$bad" || expect "the refusal of '$bad'" "$REPLY" 'E+(?) ?*'
		! try commit || fail "the kernel took '$bad'"
		expect "the refusal of '$bad'" "$REPLY" 'E+(?) ?*'
		unchanged
	done
}

the_ring_memory_limit_fails_the_change() {
	act begin lb
	act commit max-ring-memory 100000
	two_services
	stage_a_change
	act stage big tcp "$vip:99" backend "$back" weight 100
	fails_with 'E+(?) *max-ring-memory' commit
	unchanged
}

# Fails each allocation of each step in turn, until a round meets no failure.
a_failed_allocation_fails_the_change() {
	local nth=0 failures=0 web

	two_services
	web="web tcp $vip:80 fastpath 1 backend ${backend[1]}:8080 weight 3 backend ${backend[4]}:8080"
	defer set_failslab ignore-gfp-wait=Y
	set_failslab ignore-gfp-wait=N verbose=0
	while act fail_nth $((++nth)) put lb "$web"; [[ $REPLY == *injected ]]; do
		# The change may have been published, with only its answer or an event lost.
		if answer_is "*${backend[4]}*" config lb; then
			expect "the services" "$REPLY" "* web ${backend[1]}:8080\*3 ${backend[4]}:8080\*1"
			two_services
		else
			unchanged
			failures=$((failures + 1))
		fi
	done
	expect "the last round" "$REPLY" 'done not-reached'
	holds "$failures >= 5"
}

# as WHO COMMAND...: run in the balancer's namespace, with less than root's rights.
as() {
	local enter=(nsenter --net=/run/netns/lb)

	case $1 in
	nobody) "${enter[@]}" setpriv --reuid 65534 --regid 65534 --clear-groups "${@:2}" ;;
	root-without-net-admin) "${enter[@]}" setpriv --bounding-set -net_admin "${@:2}" ;;
	a-user-namespace) as nobody unshare --map-root-user "${@:2}" ;;
	its-own-network) as nobody unshare --map-root-user --net "${@:2}" ;;
	esac
}

nothing_can_be_changed_by() {
	two_services
	run as "$1" "$HERE/actor" <<-EOT
		put . web tcp $vip:80
		stage web tcp $vip:80
		stage_delete web
		commit staged 0 max-flows 1
		states .
	EOT
	expect "the answers" "${REPLY//$'\n'/;}" "$(printf 'error EPERM*;%.0s' 1 2 3 4)error EPERM*"
	unchanged
}

no_client_can_be_seen_by() {
	local output

	service tcp
	flow tcp
	establish
	run as "$1" ringctl -j show
	expect "the configuration" "$REPLY" '*"web"*'
	[[ $REPLY != *"$client"* ]] || fail "a client is shown: $REPLY"
	! output=$(as "$1" ringctl flows 2>&1) || fail "flows were listed: $output"
	expect "the refusal" "$output" '*CAP_NET_ADMIN*'

	# A lookup must not tell whether that client has a flow.
	run as "$1" ringctl -j lookup web "$from"
	output=$REPLY
	act clear lb
	service tcp
	run as "$1" ringctl -j lookup web "$from"
	[[ $output == "$REPLY" ]] || fail "with a flow: $output"$'\n'"with none: $REPLY"
}

reload_module() {
	act hang_up
	run rmmod ringlb
	run modprobe ringlb "$@"
}

restrict_reads_keeps_users_from_reading_and_listening() {
	local words status

	defer reload_module
	reload_module restrict_reads=1
	service tcp
	for words in show "lookup web $client:1" monitor; do
		status=0
		# shellcheck disable=SC2086 # several words
		REPLY=$(as nobody timeout "$PATIENCE" ringctl $words 2>&1) || status=$?
		expect "$words" "$status $REPLY" '2 ringctl: *restrict_reads=1*CAP_NET_ADMIN*'
	done
	run as nobody "$HERE/actor" <<<$'config .\ninfo . generation'
	expect "the answers" "$REPLY" 'error EPERM*error EPERM*'
	# What ringd's unit gives it.
	inside lb setpriv --reuid 65534 --{inh-caps,ambient-caps}=+net_admin ringctl save
	expect "the configuration" "$REPLY" 'service web *'
}

namespaces_do_not_see_each_other() {
	act put other web udp "$vip:80" backend "${backend[8]}:8080"
	defer act clear other
	answers '' config lb
	act send front udp "$client:40000" "$vip:80"
	sees back "udp $client:40000 $vip:80 len 0 ttl 63"

	pool=1 service udp
	flow udp
	to=${backend[1]}:8080 request
	answers "web ${backend[8]}:8080\*1" config other
	answers 0 info other entries
	answers fast=0 states other
	act clear lb
	answers "web *" config other
}

conntrack_is_not_loaded() {
	run modprobe --show-depends ringlb
	[[ $REPLY != *nf_conntrack* ]] || fail "$REPLY"
}

wire_rig
add_namespaces other
once a_change_shows_only_when_it_is_committed
once hanging_up_discards_a_change
once a_dry_run_changes_nothing
once a_lost_message_fails_the_change
once a_stale_generation_fails_the_change
once one_bad_service_fails_the_change
once the_ring_memory_limit_fails_the_change
[[ ! -v RINGLB_DEBUG_KERNEL ]] || once a_failed_allocation_fails_the_change
for who in nobody root-without-net-admin a-user-namespace its-own-network; do
	once nothing_can_be_changed_by $who
done
once no_client_can_be_seen_by nobody
once no_client_can_be_seen_by a-user-namespace
each_family_fast namespaces_do_not_see_each_other
once restrict_reads_keeps_users_from_reading_and_listening
once conntrack_is_not_loaded
run_cases
