#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 'ringctl top': its figures, and its screen in a real terminal, tmux.
#
#	client ---------- lb ---------- server
#	  eth0       front  back        eth0

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

TOP='ringctl -n lb top interval 300ms'
second=''

term() {
	run tmux -u -f /dev/null -S "$SCRATCH/tmux" "$@"
}

# terminal COMMAND: typed to a shell, in 80 columns and 24 rows.
terminal() {
	term new-session -d -x 80 -y 24 "PS1='ready> ' bash --norc --noediting" \; set status off \; \
		resize-window -x 80 -y 24
	defer term kill-server
	screen_shows 'ready>*'
	term send-keys "$1" Enter
}

screen_is() {
	term capture-pane -p "${@:2}"
	matches "$REPLY" "$1"
}

# screen_shows PATTERN [OPTION OF capture-pane]
screen_shows() {
	eventually screen_is "$@"
}

# The shell has its screen, its cursor and its echo again.
terminal_is_restored() {
	screen_shows "ready> *$TOP*ready>"
	term display -p '#{alternate_on} #{cursor_flag} #{wrap_flag} #{pane_tty}'
	expect "the terminal's state" "$REPLY" '0 1 1 *'
	run stty -a -F "${REPLY##* }"
	expect "its modes" "$REPLY" '* icanon * echo *'
}

# Three connections of one client on backend 1, and one of another on backend 2.
two_clients() {
	host second 1 3
	lineup tcp '' 1
	act open many client tcp "$vip:80" from "$client" count 3
	lineup tcp '' '1 weight 0' 2
	act open few client tcp "$vip:80" from "$second"
	lineup tcp '' 1 '2 weight 4' '3 state 1'
}

# sample_has FILTER: for 'eventually'.
sample_has() {
	json "$1" top web interval 200ms count 1
	[[ $REPLY == true ]]
}

it_gives_shares_and_clients() {
	two_clients
	name=dns address=$vip:53 service udp idle-timeout 3600000
	act open other client udp "$vip:53" from "$second" count 5
	json '[.services[] | .name, .flows, .connections_per_second, .handshake_seconds,
		(.backends[] | .flow_share, .weight_share * 100)], (.clients | map("\(.address) \(.flows)") | join(" ")),
		.clients_exact' top web interval 100ms count 1
	expect "the sample" "${REPLY//$'\n'/ }" \
		"[\"web\",4,0,null,0.75,20,0.25,80,0,0] ${client//[][]/} 3 ${second//[][]/} 1 true"

	act abort many
	eventually total_is web flows 1
	ctl top interval 100ms count 2
	expect "plain samples" "$REPLY" "*2 services, 6 open flows*CLIENT*${second//[][]/} +( )6"$'\n\n'"*CLIENT* 6"
	[[ $REPLY != *$'\e'* ]] || fail "there are escape codes: $REPLY"
}

failures_and_handshakes_are_shown() {
	service tcp
	act repeat visitor pause 10 visit one client tcp "$vip:80"
	eventually sample_has '.services[0] | .connections_per_second > 0 and .reply_bytes_per_second > 0 and
		.handshake_seconds > 0 and .failures_per_second == 0'
	port=9 service tcp
	eventually sample_has '.services[0].failures_per_second > 0'
	pool=0 service tcp
	eventually sample_has '.drops_per_second > 0'
}

a_user_sees_rates_but_no_clients() {
	two_clients
	inside lb setpriv --reuid 65534 --regid 65534 --clear-groups ringctl top interval 100ms count 1
	expect "the sample" "$REPLY" '*web +( )4 *only root may see them'
}

it_fills_80_columns_and_follows_the_size() {
	local long=a-service-whose-name-is-far-too-long-for-its-column

	two_clients
	name=$long address=$vip:81 pool=8 service tcp
	name=$long-2 address=$vip:82 pool=8 service tcp
	terminal "$TOP"
	screen_shows "*3 services, 4 open flows*
SERVICE/BACKEND+( )FLOWS CONN/S FAIL/S PKTS/S BYTES/S SYN-ACK SHARE WEIGHT
web+( )4 *
  ${backend[1]}:8080+( )3 * 75.0%  20.0%
  ${backend[2]}:8080+( )1 * 25.0%  80.0%
  ${backend[3]}:8080+( )0 * 0%  drain
a-servi*~*-its-column+( )0 *
CLIENT+( )FLOWS*
${client//[][]/}+( )3
${second//[][]/}+( )1
*rows 1-14 of 22"
	screen_shows $'*\e[7m*SERVICE*' -e
	term send-keys NPage Up
	screen_shows '*-its-column-2 *rows 8-21 of 22'
	term send-keys b s
	screen_shows $'*WEIGHT\na-servi*\na-servi*\nweb *CLIENT*show backends'

	term resize-window -x 50 -y 8
	screen_shows $'*PKTS/S\na-serv*\nweb+( )4 *\n\nq quit*'
	term resize-window -x 120 -y 24
	screen_shows "*WEIGHT"$'\n'"$long *"
	term send-keys q
	terminal_is_restored
}

it_obeys_NO_COLOR_and_signals() {
	service tcp
	terminal "NO_COLOR=1 $TOP"
	screen_shows '*q quit*' -e
	[[ $REPLY != *$'\e'* ]] || fail "there is colour: $REPLY"
	term send-keys C-z
	terminal_is_restored
	term send-keys fg Enter
	screen_shows '*SERVICE*q quit*'
	term send-keys C-c
	terminal_is_restored
}

# The new module's counters start at zero, which is no rate.
it_goes_on_after_a_reload() {
	service tcp
	act open first client tcp "$vip:80" count 3
	ringctl -n lb -j top interval 100ms >"$SCRATCH/samples" &
	defer kill $!
	eventually grep -q '"flows": *3' "$SCRATCH/samples"
	run "$RINGLB_SRC/userspace/dist/ringlb-reload" 0
	act open second client tcp "$vip:80" count 4
	eventually grep -q '"flows": *7' "$SCRATCH/samples"
	! grep -E '_per_second": *(-|[0-9]{10}|[0-9.]+e\+)' "$SCRATCH/samples" || fail "a rate is absurd"
}

socket_rig
plan_addresses client eth0 1 3
build client
each_family it_gives_shares_and_clients
each_family failures_and_handshakes_are_shown
once a_user_sees_rates_but_no_clients
add_case 6 0 IPv6 it_fills_80_columns_and_follows_the_size
once it_obeys_NO_COLOR_and_signals
once it_goes_on_after_a_reload
run_cases
