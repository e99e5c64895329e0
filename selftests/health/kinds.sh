#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What each kind of check sends and accepts, against nginx, dnsmasq and programs.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"
# shellcheck source=../lib/health.sh
source "$HERE/lib/health.sh"

CHECKS=$SCRATCH/checks
AUTHORITIES=/etc/ssl/certs/ca-certificates.crt

# verdicts [OPTION]...: starts ringd on a service for each line of standard input:
#
#	up|down | PATTERN of the reason | tcp|udp | BACKEND | the words after 'check'
#
# Each backend starts as 'checking', so only a check can bring it to either state.
verdicts() {
	local health reason protocol at check lines=() wanted=() line number=0

	while IFS='|' read -r health reason protocol at check; do
		[[ $check == *check-timeout* ]] || check+=" check-timeout ${PATIENCE}s"
		lines+=("service s$((++number)) $protocol $vip:$number interval 2s fall 1 check $check"
			"backend $at")
		wanted+=("ringd: service s$number backend $at is $health after 1 * check: $reason")
	done
	start_ringd "$@"
	apply "${lines[@]}"
	for line in "${wanted[@]}"; do
		eventually log_has ringd "$line"
	done
}

# After a request for /late, nginx sends the header, and never the body that it announces.
http_goes_by_host_status_and_body() {
	local at=${backend[1]}:80

	printf '%65534sok' '' >"$SCRATCH/near"
	printf '%65535sok' '' >"$SCRATCH/far"
	start_nginx web1 "location = /host { return 200 \"<\$http_host>\"; }
		location = /private { return 401; }
		location = /state { return 200 '{\"status\":\"DOWN\"}'; }
		location = /late { add_header Content-Length 2; chunked_transfer_encoding off;
			sub_filter x y; sub_filter_types *; return 200; }
		location ~ ^/(near|far) { root $SCRATCH; }"
	verdicts <<-EOT
		up|status 200|tcp|$at|http /host check-host app.example.com check-expect <app.example.com>
		up|status 200|tcp|$at|http /host check-host [::1]:81 check-expect <[::1]:81>
		up|status 200|tcp|$at|http /host check-expect <${backend[1]}>
		up|status 401|tcp|$at|http /private check-status 200,401
		down|status 401|tcp|$at|http /private
		down|status 302|tcp|$at|http /moved check-status 200-299
		down|status 503|tcp|$at|http /broken check-expect html
		down|status 200, but the body lacks*|tcp|$at|http /state check-expect status":"UP
		down|status 200, but the body lacks*|tcp|$at|http /healthz check-expect nginx
		up|status 200|tcp|$at|http /near check-expect ok
		down|status 200, but the body lacks*|tcp|$at|http /far check-expect ok
		up|status 200|tcp|$at|http /late
		down|no answer in 2s|tcp|$at|http /late check-expect ok check-timeout 2s
	EOT
}

# certificate NAME
certificate() {
	run openssl req -x509 -newkey ed25519 -nodes -subj "/CN=$1" -config /dev/null \
		-keyout "$SCRATCH/$1.key" -out "$SCRATCH/$1.pem"
}

tls_server() {
	echo "listen [::]:443 ssl $2; server_name $1; ssl_protocols TLSv1.3;
		ssl_certificate $SCRATCH/$1.pem; ssl_certificate_key $SCRATCH/$1.key;
		location = /name { return 200 \"<\$ssl_server_name>\"; }"
}

https_sends_the_name_and_may_verify_it() {
	local at=${backend[1]}:443

	certificate trusted.test
	certificate unknown.test
	[[ -e $AUTHORITIES ]] || install -D -m 644 /dev/null "$AUTHORITIES"
	defer run umount "$AUTHORITIES"
	run mount --bind "$SCRATCH/trusted.test.pem" "$AUTHORITIES"
	start_nginx web1 "$(tls_server trusted.test ipv6only=off) } server { $(tls_server unknown.test '')"
	verdicts <<-EOT
		up|status 200|tcp|$at|https /name check-expect <>
		up|status 200|tcp|$at|https /name check-host unknown.test check-expect <unknown.test>
		up|status 200|tcp|$at|https /name check-host trusted.test:8443 check-verify on
		down|*self?signed*|tcp|$at|https /name check-host unknown.test check-verify on
		down|*other.test*|tcp|$at|https /name check-host other.test check-verify on
	EOT
}

hex() {
	local i

	REPLY=hex:
	for ((i = 0; i < ${#1}; i++)); do
		printf -v REPLY '%s%02x' "$REPLY" "'${1:i:1}"
	done
}

tcp_dns_and_ping_want_the_right_answer() {
	local web=${backend[1]}:80 dns=${backend[1]}:53 once kept protocol rows='' silent

	host silent 5 1
	hex $'GET /healthz HTTP/1.0\r\n\r\n'
	once=$REPLY
	hex $'GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n'
	kept=$REPLY
	start_nginx web1
	launch dnsmasq web1 dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts \
		--host-record=app.example.test,10.9.0.1 --local=/example.test/
	eventually log_has dnsmasq '*started*'
	for protocol in udp tcp; do
		rows+="up|answered|$protocol|$dns|dns app.example.test."$'\n'
		rows+="down|answered NXDOMAIN|$protocol|$dns|dns gone.example.test"$'\n'
		rows+="down|answered REFUSED|$protocol|$dns|dns ."$'\n'
	done
	verdicts <<-EOT
		${rows}down|the answer is not a reply*|tcp|$web|dns app.example.test
		up|answered|tcp|$web|tcp check-send $kept check-expect 200
		down|the answer lacks*|tcp|$web|tcp check-send $once check-expect teapot
		down|the answer lacks*|tcp|$web|tcp check-send $kept check-expect teapot check-timeout 3s
		down|no answer in 1s|tcp|$web|tcp check-expect 200 check-timeout 1s
		up|answered|tcp|${backend[2]}:9|ping
		down|no answer in 1s|tcp|$silent:9|ping check-timeout 1s
	EOT
}

resets() {
	act snmp web1 Tcp EstabResets
}

a_clean_close_sends_no_reset() {
	local at=${backend[1]}:80 before

	printf '%200000s' '' >"$SCRATCH/big"
	hex $'GET /big HTTP/1.1\r\nHost: a\r\n\r\n'
	local request=$REPLY
	start_nginx web1 "location = /big { root $SCRATCH; }"
	resets
	before=$REPLY
	verdicts <<-EOT
		up|connected|tcp|$at|tcp check-close clean
		up|answered|tcp|$at|tcp check-close clean check-send $request check-expect 200
		up|status 200|tcp|$at|http /big check-close clean
		down|status 503|tcp|$at|http /broken check-close clean
	EOT
	accepts web1 4
	resets
	holds "$REPLY == $before"
	ctl service set s1 check-close reset
	comes_to "!($before)" snmp web1 Tcp EstabResets
}

# An address that the balancer has, one that is routed to it, and one that a neighbour holds.
checks_come_from_the_snat_address() {
	local at=${backend[1]}:80 own routed floating

	host own 2 77
	host routed 1 77
	floating=${backend[3]}
	defer batch lb "address del $own dev eth0"
	batch lb "address add $own dev eth0 nodad preferred_lft 0"
	start_nginx web1 "location = /source { return 200 \"\$remote_addr>\"; }"
	verdicts <<-EOT
		up|status 200|tcp|$at|http /source snat ${own//[][]/} check-expect ${own//[][]/}>
		up|status 200|tcp|$at|http /source snat ${routed//[][]/} check-expect ${routed//[][]/}>
		up|status 200|udp|${backend[1]}:9|http /source check-port 80 snat ${routed//[][]/} check-expect ${routed//[][]/}>
		up|status 200|tcp|$at|http /source snat ${floating//[][]/} check-expect ${back//[][]/}>
	EOT
}

# program NAME: a script from standard input.
program() {
	{ echo '#!/bin/sh' && cat; } >"$CHECKS/$1"
	chmod 755 "$CHECKS/$1"
}

a_program_gets_the_backend_and_says_why_it_fails() {
	local address=${backend[1]}

	program echo <<-'EOT'
		echo "$RINGLB_SERVICE $# $* ${all_proxy-}."; echo more; exit 3
	EOT
	program 'a;b' <<<'exit 0'
	program crash <<<'printf "\033[2J" >&2; kill -USR1 $$'
	program chatty <<<'head -c 300000 /dev/zero'
	verdicts --checks "$CHECKS" <<-EOT
		down|exit status 3: s1 2 ${address//[][]/} 5432 .|tcp|${backend[1]}:5432|exec echo
		down|exit status 3: s2 2 * 8008 .|tcp|${backend[1]}:5432|exec echo check-port 8008
		up|exit status 0|tcp|${backend[1]}:9|exec a;b
		down|killed by signal 10: ?x1b[2J|tcp|${backend[1]}:9|exec crash
		up|exit status 0|tcp|${backend[1]}:9|exec chatty
	EOT
}

# a_program_has_no_privilege as nobody|root
a_program_has_no_privilege() {
	program powers <<-'EOT'
		read -r _ _ _ ringd _ </proc/$PPID/stat
		for pid in $PPID $ringd; do
			! (: </proc/$pid/mem) 2>/dev/null || echo "memory of $pid"
		done
		echo $(grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status | cut -f2 | sort -u) $(ls /proc/self/fd)
		exit 1
	EOT
	user=$2 verdicts --checks "$CHECKS" <<<"down|exit status 1: +(0) 0 1 2 3|tcp|${backend[1]}:9|exec powers"
}

are_gone() {
	local pid

	for pid; do
		[[ ! -d /proc/$pid ]] || return 1
	done
}

# Sets $family_of to the three processes of the next run of 'hang'.
hang_has_started() {
	local file=$SCRATCH/out/pids

	[[ -s $file ]] && read -ra family_of <"$file" && : >"$file"
}

a_program_is_killed_with_its_children_and_delays_no_other() {
	local family_of hang="service hang tcp $vip:1 check exec hang interval 1s fall 1"

	program hang <<-EOT
		sleep 600 & near=\$!
		far=\$(setsid sleep 600 >/dev/null 2>&1 & echo \$!)
		echo \$\$ \$near \$far >$SCRATCH/out/pids
		wait
	EOT
	apply "$hang check-timeout 1h" "backend ${backend[1]}" \
		"service web tcp $vip:80 check tcp $QUICK" "backend ${backend[1]}:8080"
	start_ringd --checks "$CHECKS"
	eventually hang_has_started
	accepts web1 3
	run kill -0 "${family_of[@]}"

	note "when ringd dies"
	halt ringd
	eventually are_gone "${family_of[@]}"

	note "and at the timeout"
	apply "${hang/1s/4s} check-timeout 3s" "backend ${backend[1]}"
	start_ringd --checks "$CHECKS"
	eventually hang_has_started
	eventually log_has ringd '* is down after 1 exec check: no answer in 3s'
	eventually are_gone "${family_of[@]}"
}

chmod 755 "$SCRATCH"
mkdir -m 755 "$CHECKS"
mkdir -m 777 "$SCRATCH/out"
health_rig
add_case 6 0 IPv6 http_goes_by_host_status_and_body
once https_sends_the_name_and_may_verify_it
each_family tcp_dns_and_ping_want_the_right_answer
once a_clean_close_sends_no_reset
each_family checks_come_from_the_snat_address
add_case 6 0 IPv6 a_program_gets_the_backend_and_says_why_it_fails
once a_program_has_no_privilege as nobody
once a_program_has_no_privilege as root
once a_program_is_killed_with_its_children_and_delays_no_other
run_cases
