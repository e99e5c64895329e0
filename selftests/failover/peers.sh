#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Flows as data: through a file, and between two ringds.
#
#	client ---------- lb ---------- server
#	                   |
#	                  peer, which gets records and no traffic

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

# The ends of the link between lb and its peer.
near=10.3.0.1 far=10.3.0.2

# on_peer WORD...: ringctl, beside the other ringd.
on_peer() {
	run ringctl -n peer "$@"
}

a_file_brings_flows_back() {
	local file=$SCRATCH/flows

	ctl apply - <<-EOT
		service web tcp $vip:80 snat masquerade
		backend ${backend[1]}:8080
		backend ${backend[2]}:8080
		service dns udp $vip:80 snat masquerade
		backend ${backend[1]}:8080
	EOT
	act open calls client tcp "$vip:80" count 20
	act open query client udp "$vip:80"
	eventually all_is_acknowledged client server
	ctl save flows dns
	expect "one service's flows" "$REPLY" "ringlb flows 1?udp $client:* $vip:80 ${backend[1]}:8080 * source $back:*?end"
	ctl save
	echo "$REPLY" >"$SCRATCH/conf"
	ctl save flows
	printf '\xef\xbb\xbf%s' "${REPLY//$'\n'/$'\r\n'}" >"$file"
	act clear lb
	ctl apply "$SCRATCH/conf"

	REPLY=$(head -n 10 "$file" | ringctl -n lb restore flows - 2>&1) && fail "it took half a file"
	expect "the message" "$REPLY" '*cut short*'
	REPLY=$(sed '9s/idle/idol/' "$file" | ringctl -n lb restore flows - 2>&1) && fail "it took a damaged file"
	expect "the message" "$REPLY" "*input:9: 'idol'*"
	open_flows 0

	ctl restore flows "$file"
	expect "the report" "$REPLY" 'restored 21 of 21 flows'
	act echo calls
	act echo query
	counted restored=21 adopted=0

	ctl service del dns
	ctl service add other tcp "$vip2:80"
	ctl restore flows - < <(sed "2a tcp $client:9 $vip2:80 ${backend[1]}:80 established idle 0" "$file")
	expect "the report" "$REPLY" "restored 0 of 22 flows*20: *already*1: no service*1: *no such backend (first at line 3,*"
}

# both WORD...: ringctl, on both hosts.
both() {
	ctl "$@"
	on_peer "$@"
}

# Every flow of this service is an exception.
start_both() {
	host near 3 1
	host far 3 2
	defer act clear peer
	both service add web "${protocol:-tcp}" "$vip:80" adopt off vnodes 64
	both backend add web "${backend[1]}:8080"
	start_peer lb "$far"
	start_peer peer "$near"
	eventually peer_shows lb peer_agrees 1
}

records_follow_their_flows() {
	start_both
	act open first client tcp "$vip:80" count 5
	act open second client tcp "$vip:80" count 3
	eventually peer_shows peer peer_flows 8
	eventually peer_shows lb shared_flows 8
	act abort first
	eventually peer_shows peer peer_flows 3

	note "the peer lacks a backend, and gets its records once it has it"
	ctl backend add web "${backend[2]}:8080" weight 100
	ctl backend drain web "${backend[1]}:8080"
	eventually peer_shows lb peer_agrees 0
	logs ringd-lb '*disagrees about 1 of the services*'
	act open third client tcp "$vip:80" count 4
	eventually peer_shows peer peer_records_skipped_total '!(0|)'
	ctl show
	expect "the service" "$REPLY" '*a peer disagrees*'
	on_peer backend add web "${backend[2]}:8080" weight 100
	on_peer backend drain web "${backend[1]}:8080"
	eventually peer_shows peer peer_flows 7
	eventually peer_shows lb peer_agrees 1
	json '.services[0].peer_disagrees' show
	expect "whether a peer disagrees" "$REPLY" false

	note "it drops them with their backend, and gets them again"
	on_peer backend del web "${backend[2]}:8080"
	eventually peer_shows peer peer_flows 3
	on_peer backend add web "${backend[2]}:8080" weight 100
	eventually peer_shows peer peer_flows 7
}

associations_are_shared_too() {
	run modprobe sctp
	act sysctl client sctp/addr_scope_policy=0
	act serve server sctp "${backend[1]}:8080"
	protocol=sctp start_both
	act open calls client sctp "$vip:80" count 3
	eventually peer_shows peer peer_flows 3
	act close calls
	eventually peer_shows peer peer_flows 0
}

a_peer_may_stall_or_restart() {
	start_both
	kill -STOP "${pids[ringd-peer]}"
	defer halt ringd-peer
	act open calls client tcp "$vip:80" count 5
	logs ringd-lb '*is down: it does not answer'
	eventually peer_shows lb peer_up 0
	act open more client tcp "$vip:80" count 5
	kill -CONT "${pids[ringd-peer]}"
	eventually peer_shows peer peer_flows 10

	note "this host loses everything, and its peer gives the records back"
	halt ringd-lb
	eventually all_is_acknowledged client server
	act clear lb
	start_peer lb "$far"
	eventually peer_shows peer peer_up 1
	ctl service add web tcp "$vip:80" adopt off vnodes 64
	ctl backend add web "${backend[1]}:8080"
	eventually peer_shows lb peer_flows 10
	act echo calls
	open_flows 5
}

a_wrong_key_is_refused() {
	printf '%032d' 8 >"$SCRATCH/wrong"
	printf '\xef\xbb\xbf%032d\r\n' 7 >"$SCRATCH/windows"
	start_peer lb "$far"
	key=$SCRATCH/wrong start_peer peer "$near"
	logs ringd-lb '*handshake with*failed*same key'
	eventually peer_shows lb peer_bad_handshakes_total '!(0|)'
	eventually peer_shows lb peer_up 0
	halt ringd-peer
	key=$SCRATCH/windows start_peer peer "$near"
	eventually peer_shows lb peer_up 1
}

# as_peer: send standard input to lb's ringd, with the key.
as_peer() {
	local secret

	secret=$(printf '%032d' 7 | sha256sum)
	nsenter --net=/run/netns/peer openssl s_client -connect "$near:9783" -quiet \
		-psk "${secret%% *}" -psk_identity ringlb >"$SCRATCH/heard" 2>/dev/null || true
}

# The last line is too long, which ends the link.
damage_and_floods_are_counted_and_harm_no_flow() {
	service tcp
	limit_flows 200
	defer limit_flows 0
	act open calls client tcp "$vip:80" count 5
	start_peer lb "$far"
	eventually peer_shows lb peer_up 0
	{
		echo 'hello 1 0000000000000001 later words'
		echo 'later message'
		echo 'flow tcp nonsense'
		printf "flow tcp $stranger:%d $vip:80 ${backend[1]}:8080 established idle 0\n" {1..3000}
		printf '%02000d\n' 0
	} | as_peer
	expect "what it said" "$(<"$SCRATCH/heard")" 'hello 1 *service web *listed*'
	eventually peer_shows lb peer_bad_messages_total 2
	eventually peer_shows lb peer_records_received_total 3000
	peer_metric lb peer_records_dropped_total
	holds "$REPLY >= 2805"
	log_has ringd-lb "*bad message from 10.3.0.*'nonsense'*"
	log_has ringd-lb '*no room for the records*'
	act echo calls
	act open more client tcp "$vip:80" count 20
	open_flows 25
}

a_check_cannot_read_the_key() {
	mkdir -p "$SCRATCH/checks"
	printf '%032d\n' 7 | tee "$SCRATCH/secret" >"$SCRATCH/public"
	# shellcheck disable=SC2016 # for the check's shell
	printf '#!/bin/sh\nread -r line <"%s/$RINGLB_SERVICE"\n' "$SCRATCH" >"$SCRATCH/checks/reader"
	chmod +x "$SCRATCH/checks/reader"
	ctl apply - <<-EOT
		service public tcp $vip:80 check exec reader interval 200ms fall 1 check-timeout 30s
		backend ${backend[1]} health down
		service secret tcp $vip:81 check exec reader interval 200ms fall 1 check-timeout 30s
		backend ${backend[1]}
	EOT
	launch ringd-lb lb ringd --checks "$SCRATCH/checks" --key "$SCRATCH/secret" --peer "$far"
	eventually peer_shows lb backend_up '1 0'
}

# refuses PATTERN OPTION...
refuses() {
	REPLY=$(nsenter --net=/run/netns/lb ringd --metrics off "${@:2}" 2>&1) && fail "it ran"
	expect "the message" "$REPLY" "$1"
}

there_is_no_listener_without_peers() {
	launch ringd-lb lb ringd
	eventually peer_shows lb shared_flows 0
	inside lb ss -Hltn
	expect "the listeners" "$REPLY" '!(*:9783*)'
	printf '%031d' 7 >"$SCRATCH/short"
	refuses "*needs '--key*" --peer "$client"
	refuses '*too short*' --peer "$client" --key "$SCRATCH/short"
	refuses "*needs a '--peer'*" --listen "$front"
	refuses '*limit of 64' --peer=10.9.0.{1..65}
}

socket_rig
add_namespaces peer
plan_veth lb side peer eth0
plan_addresses lb side 3 1
plan_addresses peer eth0 3 2
plan_route peer default 3 1
build lb peer
each_family a_file_brings_flows_back
each_family records_follow_their_flows
each_family associations_are_shared_too
once a_peer_may_stall_or_restart
once a_wrong_key_is_refused
once damage_and_floods_are_counted_and_harm_no_flow
once a_check_cannot_read_the_key
once there_is_no_listener_without_peers
run_cases
