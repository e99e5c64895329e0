#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ringd, against nginx and echo servers.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"
# shellcheck source=../lib/health.sh
source "$HERE/lib/health.sh"

WARM=65536

each_kind_of_check_tells_good_from_bad() {
	local good=${backend[1]} bad=${backend[2]} port=1000 line name lines=()

	run openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -config /dev/null \
		-keyout "$SCRATCH/tls.pem" -out "$SCRATCH/tls.pem"
	start_nginx web1 "listen [::]:443 ssl ipv6only=off; ssl_protocols TLSv1.3;
		ssl_certificate $SCRATCH/tls.pem; ssl_certificate_key $SCRATCH/tls.pem;
		location = /endless { limit_rate 1k; alias /usr/bin/bash; }"
	# The echo server writes over the first 40 bytes.
	while read -r name line; do
		lines+=("service $name tcp $vip:$((++port)) ${QUICK/200ms/1s} check $line"
			"backend $good:80" "backend $bad:80")
	done <<-EOT
		tcp tcp
		http http /healthz
		moved http /moved
		endless http /endless
		broken http /broken
		https https /healthz check-port 443
		plain https /healthz
		udp udp send $(printf %060d 0)ping expect ping check-port 8080
		wrong udp send $(printf %060d 0)ping expect pong check-port 8080
		closed udp send ping
	EOT
	apply "${lines[@]}"
	start_ringd

	for name in broken plain wrong closed; do
		health_is '1 1' $name
	done
	for name in tcp http moved endless https; do
		health_is '0 1' $name
	done
	accepts web1 10
	health_is '0 0' udp
	for line in "tcp backend $bad:80 is down after 1 tcp check: Connection refused" \
		"broken backend $good:80 is down after 1 http check: status 503" \
		"wrong backend $good:80 is down *: the answer lacks the expected text" \
		"plain backend $good:80 is down *SSL*"; do
		eventually log_has ringd "ringd: service $line"
	done
	never_logged ringd "*service @(tcp|http|https|moved|endless|udp) backend $good* is down*"
}

# nginx numbers its connections, so the status in the log shows which check decided.
rise_and_fall_count_checks_in_a_row() {
	local status number=0 script=''

	for status in 201 500 500 200 500 500 200 500 500 503 200 200 200 500 200 200 200 204; do
		script+="if (\$connection = $((++number))) { return $status; } "
	done
	start_nginx web1 "location = /script { $script return 200; }"
	start_ringd
	apply "service web tcp $vip:80 check http /script ${QUICK% rise*} rise 4 fall 3" \
		"backend ${backend[1]}"
	eventually log_has ringd '* is up after 4 *'
	expect "the log" "$(<"$SCRATCH/ringd.log")" \
		'*down after 3 http checks: status 503?ringd: * is up after 4 http checks: status 204*'
	never_logged ringd '*status @(200|500)'
}

a_killed_nginx_is_left_in_time_and_comes_back_slowly() {
	local killed

	start_nginx web1
	start_nginx web2
	apply "service web tcp $vip:80 check http /healthz check-port 80 interval 1s fall 2 check-timeout 3s" \
		"backend ${backend[1]}:8080" "backend ${backend[2]}:8080"
	start_ringd
	logs nginx-web1 '* /healthz 200'
	logs nginx-web2 '* /healthz 200'

	halt nginx-web1
	clock
	killed=$REPLY
	health_is '1 0'
	clock
	note "it was marked down after $((REPLY - killed)) ms"
	holds "$REPLY - $killed <= 2 * 1000 + 3000"
	act open clients client tcp "$vip:80" count 20
	each_answer "${backend[2]}:8080" reached clients

	ctl service set web slow-start 1h
	start_nginx web1
	health_is '0 0'
	logs ringd "* backend ${backend[1]}:8080 is up after 2 http checks: status 200"
	act stats lb web warmth
	holds "${REPLY% *} < $WARM / 10 && ${REPLY#* } == $WARM"
}

health_does_not_undo_a_drain() {
	apply "service web tcp $vip:80 check tcp $QUICK check-port 9" \
		"backend ${backend[1]}:8080 state draining" "backend ${backend[2]}:8080"
	start_ringd
	health_is '1 1'
	ctl service set web check-port none
	health_is '0 0'
	answers "web ${backend[1]}:8080?1,draining *" config lb
	act open clients client tcp "$vip:80" count 20
	each_answer "${backend[2]}:8080" reached clients
}

# vips add|del NS
vips() {
	batch "$2" "address $1 192.0.2.1/32 dev lo" "address $1 2001:db8::1/128 dev lo"
}

# checked_by_vip FAMILY PORT CHECK CARRIER...: adds a service's lines to $lines.
checked_by_vip() {
	local protocol=tcp

	use_family "$1"
	use_carrier "${@:4}"
	[[ $3 != udp* ]] || protocol=udp
	names+=("$mode-$family-in-$carrier")
	lines+=("service ${names[-1]} $protocol $vip:$2 mode $mode check $3 interval 200ms check-timeout 500ms fall 1 rise 1"
		"backend ${backend[1]}" "backend ${backend[2]}")
}

# all_come_to PATTERN
all_come_to() {
	local name

	for name in "${names[@]}"; do
		health_is "$1" "$name"
	done
}

# web2 answers at its own address all along.
direct_return_is_checked_by_way_of_the_vip() {
	local names=() lines=()

	start_nginx web1
	start_nginx web2
	checked_by_vip 4 80 'http /healthz' dr
	checked_by_vip 6 80 'http /healthz' gue over IPv4
	checked_by_vip 4 8080 tcp ipip over IPv6
	checked_by_vip 6 8080 tcp dr
	checked_by_vip 4 8080 'udp send ping' gue over IPv4
	checked_by_vip 6 8080 'udp send ping' ipip over IPv6
	apply "${lines[@]}"
	defer vips replace web2
	vips del web2
	start_ringd
	all_come_to '0 1'
	vips add web2
	all_come_to '0 0'

	note "and with the VIPs on the balancer too"
	defer vips del lb
	vips add lb
	vips del web2
	all_come_to '0 1'
	vips add web2
	all_come_to '0 0'
	logs nginx-web2 '::ffff:192.0.2.1 /healthz 200'
	each_answer 0 stats lb "${names[0]}" flows
}

a_fault_of_this_host_fails_no_check() {
	defer batch lb 'route del unreachable 192.0.2.1/32'
	batch lb 'route add unreachable 192.0.2.1/32'
	apply "service web tcp $vip:8080 mode dr check tcp $QUICK" "backend ${backend[1]}" \
		"service other tcp $vip2:8080 check tcp $QUICK" "backend ${backend[2]}"
	start_ringd
	logs ringd "*web backend ${backend[1]} is not checked: this host has no route to the VIP*"
	accepts web2 3
	health_is 0
}

# announced ADDRESS...: just these.
announced() {
	local word found=()

	run ip -n lb route show table all proto 82
	for word in $REPLY; do
		[[ $word != *[.:]* ]] || found+=("$word")
	done
	[[ ${found[*]} == "$*" ]]
}

a_vip_has_a_route_while_a_service_on_it_is_usable() {
	local checked="check tcp $QUICK announce on"

	apply "service web tcp 192.0.2.1:80 $checked" 'backend 10.2.0.11:8080' \
		"service mail tcp 192.0.2.1:25 $checked" 'backend 10.2.0.12:8080' \
		"service dead tcp 192.0.2.2:80 $checked" 'backend 10.2.0.11:9' \
		'service quiet tcp 192.0.2.3:80' 'backend 10.2.0.13:8080' \
		'service web6 tcp [2001:db8::1]:80 announce on' 'backend [fd00:2::11]:8080'
	start_ringd
	eventually announced 192.0.2.1 2001:db8::1
	health_is 1 dead
	never_logged ringd '*192.0.2.2 is announced'
	act open own lb tcp 192.0.2.1:80

	ctl service set web check-port 9
	health_is 1
	ctl backend drain web6 '[fd00:2::11]:8080'
	eventually announced 192.0.2.1
	ctl service set mail check-port 9
	eventually announced
	ctl service set web check none
	eventually announced 192.0.2.1
	health_is 0

	batch lb 'route flush table 82'
	eventually announced 192.0.2.1

	note "a restart keeps what is still right, and deletes the rest"
	halt ringd TERM
	announced 192.0.2.1
	batch lb 'route add blackhole 192.0.2.9 table 82 proto 82' 'route add blackhole 192.0.2.8 table 82'
	defer batch lb 'route flush table 82'
	ctl service set web check tcp interval 1h
	start_ringd
	eventually announced 192.0.2.1
	never_logged ringd '*192.0.2.1 is withdrawn*'
	run ip -n lb route show table 82
	expect "table 82" "$REPLY" '*192.0.2.8*'
}

shows_stale() {
	ctl show
	[[ $REPLY == *stale* ]]
}

forwarding_outlives_ringd_and_health_goes_stale() {
	apply "service web tcp $vip:80 check tcp $QUICK" "backend ${backend[1]}:8080" \
		"backend ${backend[2]}:9"
	start_ringd
	health_is '0 1'
	! shows_stale || fail "health is stale while ringd runs"
	halt ringd
	eventually shows_stale
	act open clients client tcp "$vip:80" count 10
	each_answer "${backend[1]}:8080" reached clients
}

ringd_follows_changes_and_a_reload_of_the_module() {
	local lines=("service web tcp $vip:80 check tcp $QUICK announce on" "backend ${backend[1]}:8080")

	start_ringd
	apply "${lines[@]}"
	ctl backend add web "${backend[2]}:9"
	health_is '0 1'
	eventually announced "$vip"

	note "deleted and added again, unseen"
	kill -STOP "${pids[ringd]}"
	apply "${lines[@]}"
	apply "${lines[@]}" "backend ${backend[2]}:9"
	answers '0 0' stats lb web health
	kill -CONT "${pids[ringd]}"
	health_is '0 1'

	act hang_up
	defer run modprobe ringlb
	run rmmod ringlb
	logs ringd '*module is not loaded*'
	eventually announced
	[[ ! -d /sys/module/ringlb ]] || fail "ringd loaded the module"
	run modprobe ringlb
	apply "${lines[@]}" "backend ${backend[2]}:9"
	health_is '0 1'
}

# scrape NS URL
scrape() {
	inside "$1" curl -sSf "$2"
}

metrics_are_ringctls_and_on_loopback() {
	local served

	apply "service web tcp $vip:80" "backend ${backend[1]}:8080 id a\"b\\c}é"
	act visit clients client tcp "$vip:80"
	eventually total_is web flows 0
	start_ringd
	scrape lb http://127.0.0.1:9782/metrics
	served=$REPLY
	expect "the metrics" "$served" '*ringlb_backend_placed_total{service="web",*id="a\\"b\\\\c}é"} 1*'
	ctl metrics
	run diff -I '^ringlb_health_age_seconds ' <(echo "$served") <(echo "$REPLY")
	run promtool check metrics <<<"$served"
	fails_with ECONNREFUSED open scraper client tcp "$back:9782"

	halt ringd
	start_ringd --metrics '[fd00:2::1]:9000'
	scrape client 'http://[fd00:2::1]:9000/metrics'
	expect "the metrics" "$REPLY" '*ringlb_flows 0*'
}

the_metrics_address_may_come_up_later() {
	local address

	host address 2 99
	start_ringd --metrics "$address:9000"
	defer batch lb "address del $address dev lo"
	batch lb "address add $address dev lo"
	scrape lb "http://$address:9000/metrics"
	expect "the metrics" "$REPLY" '*ringlb_flows 0*'
}

# The log is a pipe that is full before ringd starts.
a_stalled_log_stalls_no_check() {
	local pipe line=''

	mkfifo "$SCRATCH/pipe"
	exec {pipe}<>"$SCRATCH/pipe"
	printf '%65535s\n' '' >&"$pipe"
	apply "service web tcp $vip:80 check tcp $QUICK" "backend ${backend[1]}:8080" \
		"backend ${backend[2]}:9"
	launch ringd lb sh -c "exec ringd 2>$SCRATCH/pipe"
	health_is '0 1'
	until [[ $line == *':9 is down'* ]]; do
		read -r -t "$PATIENCE" -u "$pipe" line
	done
}

# refused STATUS PATTERN COMMAND...
refused() {
	local status=0 output

	output=$(timeout "$PATIENCE" nsenter --net=/run/netns/lb "${@:3}" 2>&1) || status=$?
	expect "${*:3}" "$status $output" "$1 ringd: $2"
}

mistakes_get_a_sentence() {
	refused 1 "'--config' is not an option*" ringd --config x
	refused 1 "*'254'*" ringd --table 254
	refused 1 "*'10.2.0.1'*port*" ringd --metrics 10.2.0.1
	start_ringd
	refused 2 'cannot serve metrics on 127.0.0.1:9782: Address already in use*' ringd
	refused 2 '*CAP_NET_ADMIN*' setpriv --reuid 65534 ringd --metrics off
}

# many NETWORK COUNT: adds that many backends to $lines.
many() {
	local i

	for ((i = 0; i < $2; i++)); do
		lines+=("backend 10.$1.$((i / 250)).$((i % 250 + 1)):8080")
	done
}

starts_are_spread_over_the_interval() {
	local lines=("service web tcp $vip:80 vnodes 1") before start

	many 4 600
	apply "${lines[@]}"
	ctl service set web check tcp interval 10m
	act snmp web3 Tcp PassiveOpens
	before=$REPLY
	clock
	start=$REPLY
	start_ringd
	eventually has_accepted web3 $((before + 2))
	act snmp web3 Tcp PassiveOpens
	before=$((REPLY - before))
	clock
	holds "$before <= ($REPLY - $start) / 1000 + 3"
}

# With too few descriptors for them all, the backends that hang must wait, and no other.
hanging_backends_leave_descriptors_for_the_rest() {
	local lines=("service hung tcp $vip2:80 vnodes 1 check tcp interval 100ms check-timeout 100ms fall 1")

	many 5 100
	apply "${lines[@]}"
	descriptors=64 start_ringd
	eventually total_is hung health 100
	lines[0]=${lines[0]/timeout 100ms/timeout 1h}
	apply "${lines[@]}" "service web tcp $vip:80 check tcp $QUICK" "backend ${backend[1]}:8080"
	accepts web1 5
	never_logged ringd '*is not checked*'
}

five_thousand_backends_are_judged_rightly() {
	local lines=() open before start

	lines+=("service hung tcp $vip2:80 vnodes 1 check tcp interval 2s fall 1")
	many 5 500
	lines+=("service web tcp $vip:80 vnodes 1 check tcp interval 2s fall 1")
	many 4 4500
	start_ringd
	act snmp web3 Tcp PassiveOpens
	before=$REPLY

	# So many events can overrun the socket of a ringd that is not reading.
	kill -STOP "${pids[ringd]}"
	apply "${lines[@]}"
	kill -CONT "${pids[ringd]}"
	clock
	start=$REPLY
	PATIENCE=$((PATIENCE * 4)) eventually has_accepted web3 $((before + 4500))
	clock
	note "4,500 checks passed in $((REPLY - start)) ms"
	eventually total_is hung health 500
	total_is web health 0 || fail "$REPLY sound backends are down"
	never_logged ringd '*@(is not checked|waiting for descriptors|service web*down)*'
	open=("/proc/${pids[ringd]}/fd/"*)
	holds "${#open[@]} < 1000"
}

health_rig
add_case 6 0 IPv6 each_kind_of_check_tells_good_from_bad
once rise_and_fall_count_checks_in_a_row
once a_killed_nginx_is_left_in_time_and_comes_back_slowly
once health_does_not_undo_a_drain
once direct_return_is_checked_by_way_of_the_vip
once a_fault_of_this_host_fails_no_check
once a_vip_has_a_route_while_a_service_on_it_is_usable
once forwarding_outlives_ringd_and_health_goes_stale
once metrics_are_ringctls_and_on_loopback
each_family the_metrics_address_may_come_up_later
once a_stalled_log_stalls_no_check
once mistakes_get_a_sentence
once starts_are_spread_over_the_interval
once hanging_backends_leave_descriptors_for_the_rest
once five_thousand_backends_are_judged_rightly
once ringd_follows_changes_and_a_reload_of_the_module
run_cases
