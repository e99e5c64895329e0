#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lists of protocols and ports, prefixes and firewall marks, with real sockets.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"
# shellcheck source=../lib/health.sh
source "$HERE/lib/health.sh"

MARK=268

# Sets $net4 and $net8, prefixes of 4 and 8 host bits around $vip and $vip2; $far, which
# only the larger has; $beyond, which neither has; and $to_vips, a firewall's test for $net4.
addresses() {
	net4=$vip_prefix
	if ((family == 4)); then
		net8=192.0.2.0/24 far=192.0.2.16 beyond=192.0.3.1
		to_vips='ip daddr 192.0.2.0/28'
	else
		net8='[2001:db8::]/120' far='[2001:db8::10]' beyond='[2001:db8::101]'
		to_vips='ip6 daddr 2001:db8::/124'
	fi
}

# goes_to N tcp|udp ADDR:PORT [NS]: new flows reach backend N, at any port.
goes_to() {
	act open probe "${4:-client}" "$2" "$3" count 2
	each_answer "${backend[$1]}:*" reached probe
	act abort probe
}

# is_not_balanced ADDR:PORT [NS]: the default route leads to the server, which drops it.
is_not_balanced() {
	local before

	counter placed
	before=$REPLY
	! try open stray "${2:-client}" tcp "$1" timeout 100 || fail "$1 was answered"
	counter placed
	expect "flows placed" "$REPLY" "$before"
}

# refused PATTERN WORD...: of ringctl, which changes nothing.
refused() {
	remember
	! REPLY=$(ringctl -n lb "${@:2}" 2>&1) || fail "${*:2}: worked"
	expect "${*:2}" "$REPLY" "$1"
	unchanged
}

# chain TYPE HOOK PRIORITY RULE...
chain() {
	local IFS=$'\n'

	echo "table inet t { chain $2$RANDOM { type $1 hook $2 priority $3;"$'\n'"${*:4}"$'\n'"}; }"
}

the_most_specific_service_wins() {
	addresses
	apply "service all tcp,udp $vip:1-1000" "backend ${backend[1]}:8080" \
		"service list tcp $vip:443,80,500-600" "backend ${backend[2]}:8080" \
		"service one tcp $vip:550" "backend ${backend[3]}:8080" \
		"service near tcp $net4:80,2000" "backend ${backend[4]}:8080" \
		"service wide tcp,udp $net8:80-3000" "backend ${backend[5]}:8080"
	goes_to 1 tcp "$vip:79"
	goes_to 2 tcp "$vip:80"
	goes_to 1 udp "$vip:80"
	goes_to 1 tcp "$vip:81"
	goes_to 2 tcp "$vip:549"
	goes_to 3 tcp "$vip:550"
	goes_to 2 tcp "$vip:600"
	goes_to 1 tcp "$vip:601"
	goes_to 4 tcp "$vip:2000"
	goes_to 5 tcp "$vip:2001"
	goes_to 4 tcp "$vip2:80" lb
	goes_to 5 udp "$vip2:80"
	goes_to 5 tcp "$far:80"
	is_not_balanced "$beyond:80"
	is_not_balanced "$far:3001"

	note "what an inner service leaves falls to the one around it"
	ctl service del list
	goes_to 1 tcp "$vip:549"
	goes_to 3 tcp "$vip:550"
}

ambiguity_and_loops_are_refused() {
	addresses
	apply "service web tcp $vip:80,443" "backend ${backend[1]}:8080"
	refused "*'@(new|web)' (tcp $vip:80,*) overlaps service*" service add new tcp "$vip:80,8080"
	refused "*'new' (tcp,udp $vip:80)*inside the other's" service add new tcp,udp "$vip:80"
	((family == 4)) && net4=10.2.0.0/24 || net4='[fd00:2::]/64'
	refused "*is itself the address of service 'new'*" service add new tcp "$net4:8080"
	ctl service add new tcp "$net4:8081"
	refused "*is itself the address of service 'new'*" backend add web "${backend[2]}:8081"
}

each_protocol_has_its_own_timeout() {
	addresses
	apply "service web tcp,udp $net4:8081,8082" "backend ${backend[1]}"
	act open stream client tcp "$vip:8081"
	act open datagrams client udp "$vip2:8082"
	answers "${backend[1]}:8082" reached datagrams
	act echo datagrams size 5000
	act echo stream
	json '[.flows[] | "\(.protocol) \(.expires_ms > 60000)"] | sort | join(",")' flows
	expect "flows that last for over a minute" "$REPLY" 'tcp true,udp false'
}

widening_a_service_keeps_its_flows() {
	addresses
	apply "service web tcp $vip:80" "backend ${backend[1]}:8080"
	act open old client tcp "$vip:80" count 3
	apply "service web tcp,udp $net4:80,443" "backend ${backend[1]}:8080 weight 0" \
		"backend ${backend[2]}:8080"
	open_flows 3
	act echo old
	goes_to 2 tcp "$vip2:443"
	counted adopted=0
}

lookup_names_the_backend_of_each_address() {
	local i target

	addresses
	apply "service web tcp,udp $net4:80,443" "backend "{"${backend[1]}","${backend[2]}","${backend[3]}"}:8080
	for i in 1 2 3; do
		json '.backend.address' lookup web "$client:4100$i" address "$vip2" port 443 protocol udp
		target=$REPLY
		act open "one$i" client udp "$vip2:443" from "$client:4100$i"
		act reached "one$i"
		expect "the backend" "${REPLY//[][]/}" "$target:8080"
	done
	refused "*is not one of service 'web'*" lookup web "$client:1" address "$far"
}

a_prefix_is_checked_and_announced() {
	addresses
	apply "service web tcp,udp $net4:8080,8081 check tcp $QUICK announce on" "backend ${backend[1]}" \
		"service marked fwmark $MARK check tcp check-port 8082 $QUICK mark $MARK" \
		"backend ${backend[2]}" "backend ${backend[3]}:9"
	# shellcheck disable=SC2119
	start_ringd
	eventually route_is "blackhole ${net4//[][]/} *"
	ctl service set marked check-port 9
	health_is '1 1' marked
	ctl service set marked check-port 8082
	health_is '0 0' marked
	counted placed=0
	ctl service del web
	eventually route_is ''
}

route_is() {
	run ip -n lb "-$family" route show table all proto 82
	matches "$REPLY" "$1"
}

# marked_service [OPTION]...: over three backends.
marked_service() {
	addresses
	apply "service web fwmark $MARK $*" "backend "{"${backend[1]}","${backend[2]}","${backend[3]}"}:8080
}

# The same firewall as for any service, with invalid packets dropped as early as can be.
strict_firewall() {
	firewall lb < <(
		chain filter prerouting -199 'ct state invalid counter drop'
		chain filter prerouting "${1:-mangle}" "$to_vips ct state new meta mark set $MARK ct mark set 7"
		chain route output mangle "$to_vips meta mark set $MARK"
		chain filter forward 'filter; policy drop' 'ct state invalid counter drop' \
			'ct state established,related ct mark 7 accept' "meta mark $MARK accept"
		chain filter input filter 'meta l4proto { tcp, udp } ct state != established counter drop'
	)
}

a_mark_works_behind_a_strict_firewall() {
	local protocol

	marked_service "${@:2}"
	inside lb conntrack -F
	strict_firewall "$1"
	for protocol in tcp udp; do
		act open "far$protocol" client $protocol "$vip:80" count 4
		act open "near$protocol" lb $protocol "$vip2:81" count 2
		act echo "far$protocol" size 5000
		act echo "near$protocol" size 5000
	done
	act close fartcp
	act close neartcp
	eventually total_is web flows 6
	counted placed=12 adopted=0
	inside lb nft list table inet t
	[[ $REPLY != *packets\ [1-9]* ]] || fail "the firewall dropped something: $REPLY"
	inside lb conntrack -L -f "ipv$family"
	[[ $REPLY != *"dst=${vip//[][]/} "* ]] || fail "conntrack knows the VIP: $REPLY"
}

# With no conntrack to reassemble them, only the first fragment has the port.
a_mark_takes_only_what_is_marked() {
	marked_service
	firewall lb < <(chain filter prerouting mangle "iifname front th dport { 80, 8080 } meta mark set $MARK")
	act open big client udp "$far:80" count 3
	act echo big size 5000
	is_not_balanced "$vip:81"

	note "a backend's own address, and the service of an address, come first"
	act open own client tcp "${backend[1]}:8080" count 4
	each_answer "${backend[1]}:8080" reached own
	name=plain pool=0 service tcp backend "${backend[8]}:8080"
	goes_to 8 tcp "$vip:80"
	answers '?*' stats lb web placed
	holds "${REPLY// /+} == 3"
}

a_mark_passes_errors_and_refusals() {
	addresses
	apply "service web fwmark $MARK" "backend ${backend[1]}:9"
	strict_firewall
	fails_with ECONNREFUSED open one client udp "$vip:80"
	fails_with ECONNREFUSED open one client tcp "$vip:80"
	ctl backend del web "${backend[1]}:9"
	fails_with ECONNREFUSED open one client tcp "$vip:80"
	counted icmp=1 drop_no_backend=1
}

a_mark_retries_and_adopts() {
	addresses
	apply "service web fwmark $MARK retry on" "backend ${backend[1]}:9 weight 50" \
		"backend ${backend[2]}:8080"
	firewall lb < <(chain filter prerouting mangle "$to_vips ct state new meta mark set $MARK"
		chain filter forward filter 'ct state invalid drop')
	inside lb conntrack -F
	act open many client tcp "$vip:80" count 2 from "$client:42000"
	counted retried=some drop_refusal=some

	name=other address=$far:1 service tcp
	ctl service del web
	ctl apply - group marks <<<"service web fwmark $MARK adopt $1"$'\n'"backend ${backend[2]}:8080"
	act echo many
	open_flows 2
	inside lb conntrack -L -f "ipv$family"
	[[ $REPLY != *"dst=${vip//[][]/} "* ]] || fail "conntrack knows the VIP: $REPLY"
}

# The server answers for the prefix itself, so nothing is translated.
direct_routing_serves() {
	local route

	addresses
	route="local ${net4//[][]/} dev lo table local"
	defer batch server "route del $route"
	batch server "route add $route"
	if [[ $1 == mark ]]; then
		apply "service web fwmark $MARK mode dr fastpath on" "backend ${backend[1]}"
		firewall lb < <(chain filter prerouting mangle "$to_vips meta mark set $MARK"
			chain route output mangle "$to_vips meta mark set $MARK")
	else
		apply "service web tcp $net4:8080 mode dr fastpath on" "backend ${backend[1]}"
	fi
	act open far client tcp "$vip2:8080" count 2
	act open near lb tcp "$vip:8080" count 2
	each_answer "$vip2:8080" reached far
	act echo far size 5000
	act echo near size 5000
	open_flows 4
	act repeat traffic pause 5 echo far
	eventually counter_reaches fastpath 1
}

# Otherwise the check of one backend would be balanced to any.
a_prefix_leaves_its_own_backends_alone() {
	((family == 4)) && net8=10.2.0.0/24 || net8='[fd00:2::]/64'
	apply "service web tcp $net8:8080 mode dr" "backend ${backend[1]}"
	goes_to 1 tcp "${backend[1]}:8080" lb
	counted placed=0
	goes_to 2 tcp "${backend[2]}:8080" lb
	counted placed=2
}

# Two marks share their backends, so only the mark says whose a flow is.
a_reload_keeps_services_and_flows() {
	local before

	addresses
	apply "service web fwmark $MARK" "backend ${backend[1]}:8080" \
		"service other fwmark 5" "backend ${backend[1]}:8080" \
		"service list tcp,udp $net8:90,95" "backend ${backend[2]}:8080"
	firewall lb < <(chain filter prerouting mangle "$to_vips tcp dport 80 meta mark set $MARK")
	act open marked client tcp "$vip:80" count 3
	act open listed client tcp "$far:95" count 2
	act repeat traffic pause 5 echo marked timeout 300000
	ctl save
	before=$REPLY

	run "$RINGLB_SRC/userspace/dist/ringlb-reload" 0
	job_goes_on traffic
	job_was_clean traffic
	act echo listed
	json '"\(.counters.restored) \([.services[].flows])"' show
	expect "flows restored, and those of list, other and web" "$REPLY" '5 [2,0,3]'
	ctl save
	[[ $REPLY == "$before" ]] || fail "it was: $before"$'\n'"it is: $REPLY"
}

a_mark_has_the_family_of_its_backends() {
	ctl service add six fwmark 0x10c
	ctl backend add six '[fd00:2::12]:8080'
	ctl service add four fwmark $MARK
	ctl backend add four 10.2.0.11:8080
	refused "*is IPv4, but service 'six' is IPv6*" backend add six 10.2.0.13
	firewall lb < <(chain filter prerouting mangle "tcp dport 80 meta mark set $MARK")
	goes_to 1 tcp "$vip:80"
	use_family 6
	goes_to 2 tcp "$vip:80"
}

the_mark_hook_goes_with_the_last_mark() {
	fastpath=2 service tcp
	ctl service add marked fwmark $MARK
	ctl service del marked
	act open few client tcp "$vip:80"
	act repeat traffic pause 5 echo few
	eventually counter_reaches fastpath 1
}

older_tools_leave_such_services_alone() {
	local release

	addresses
	use_release
	for release in "${RELEASES[@]}"; do
		use_release "$release"
		apply "service list tcp $vip2:80,443" "backend ${backend[2]}:8080" \
			"service marked fwmark $MARK" "service near tcp $net4:80" "service web tcp $vip:80"
		run "$OLD_RINGCTL" -n lb backend add web "${backend[1]}:8080"
		run "$OLD_RINGCTL" -n lb show
		remember
		run "$OLD_RINGCTL" -n lb save
		run "$OLD_RINGCTL" -n lb apply - <<<"$REPLY"
		! REPLY=$("$OLD_RINGCTL" -n lb service add list tcp "$vip2:80" 2>&1) || fail "it worked"
		expect "the refusal" "$REPLY" '*use a newer one*'
		unchanged
	done
}

socket_rig
plan_route lb default 2 11
build lb
each_family the_most_specific_service_wins
each_family ambiguity_and_loops_are_refused
each_family each_protocol_has_its_own_timeout
each_family widening_a_service_keeps_its_flows
each_family lookup_names_the_backend_of_each_address
each_family a_prefix_is_checked_and_announced
once the_mark_hook_goes_with_the_last_mark
each_family a_mark_takes_only_what_is_marked
each_family a_mark_works_behind_a_strict_firewall mangle
each_family a_mark_works_behind_a_strict_firewall filter fastpath on snat masquerade
each_family a_mark_passes_errors_and_refusals
add_case 4 0 IPv4 a_mark_retries_and_adopts hash
add_case 6 0 IPv6 a_mark_retries_and_adopts probe
each_family direct_routing_serves prefix
each_family direct_routing_serves mark
each_family a_prefix_leaves_its_own_backends_alone
each_family a_reload_keeps_services_and_flows
once a_mark_has_the_family_of_its_backends
once older_tools_leave_such_services_alone
run_cases
