#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module loads on first use, and ringlb-reload replaces it under traffic.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

RELOAD=$RINGLB_SRC/userspace/dist/ringlb-reload
# Within TCP's first window, so that the client always has something to send
# again. A hold is long on the debug kernel.
EXCHANGE=(size 10000 timeout 300000)

the_module_loads_on_first_use() {
	act unload
	[[ ! -d /sys/module/ringlb ]] || fail "the module is still loaded"
	ctl service add web tcp "$vip:80"
	answers web config lb
}

# The VIP is local, so a request that got past the hold would be reset.
busy_connections_are_restored() {
	local family before

	for family in 6 4; do
		use_family $family
		batch lb "address add $vip dev lo"
		name=web$family service tcp
		act open "busy$family" client tcp "$vip:80" count 3
		act repeat "traffic$family" pause 5 echo "busy$family" "${EXCHANGE[@]}"
	done
	act put lb range tcp "$vip2:8081-8082" backend "${backend[1]}" backend "${backend[2]}"
	act open idle client tcp "$vip2:8082" count 4
	ctl save
	before=$REPLY

	run "$RELOAD" 2
	for family in 4 6; do
		job_goes_on "traffic$family"
		job_was_clean "traffic$family"
	done
	act echo idle
	json '.counters | "\(.restored) \(.adopted) \(.placed)"' show
	expect "flows restored, adopted, and placed" "$REPLY" "10 0 0"
	ctl save
	[[ $REPLY == "$before" ]] || fail "it was: $before"$'\n'"it is: $REPLY"
	inside lb nft list tables
	expect "the tables that are left" "$REPLY" ''
}

client_has_backed_off() {
	inside client ss -Hti dst "$vip"
	[[ $REPLY == *backoff:[1-9]* ]]
}

a_failed_reload_holds_traffic_until_the_next() {
	local block=/etc/modprobe.d/no-ringlb.conf

	service tcp
	act open busy client tcp "$vip:80" count 3
	act repeat traffic pause 5 echo busy "${EXCHANGE[@]}"
	defer rm -f $block
	echo 'install ringlb /bin/false' >$block
	REPLY=$("$RELOAD" 0 2>&1) && fail "it claimed to have worked"
	expect "the message" "$REPLY" '*still be held*run this again*'
	fails_with ETIMEDOUT open new client tcp "$vip:80" timeout 200
	# The backend's replies are held too, and those of its other ports are not.
	fails_with ETIMEDOUT open new client tcp "${backend[1]}:8080" timeout 200
	act open new client tcp "${backend[1]}:8081"

	eventually client_has_backed_off
	rm $block
	run "$RELOAD" 2
	json .counters.restored show
	holds "$REPLY == 3"
	job_goes_on traffic
	job_was_clean traffic
	open_flows 3
}

# This ringctl saves a line that cannot be applied, but only for the last namespace.
a_reload_that_could_not_restore_changes_nothing() {
	service tcp
	act put server web tcp "$vip:80"
	defer act clear server
	remember
	mkdir -p "$SCRATCH/bin"
	cat >"$SCRATCH/bin/ringctl" <<-EOT
		#!/bin/bash
		[[ \$1 != save || ! /run/netns/server -ef /proc/self/ns/net ]] || echo 'service broken'
		exec $(command -v ringctl) "\$@"
	EOT
	chmod +x "$SCRATCH/bin/ringctl"
	REPLY=$(PATH=$SCRATCH/bin:$PATH "$RELOAD" 0 2>&1) && fail "it claimed to have worked"
	expect "the message" "$REPLY" '*netns-server*nothing was changed*'
	unchanged
	act open new client tcp "$vip:80"
}

# The first release took any bytes in a name or an id.
an_id_that_no_file_can_hold_stops_the_reload_and_breaks_no_output() {
	local id

	use_release
	defer run modprobe ringlb
	defer act unload
	act unload
	run insmod "$OLD_MODULE"
	for id in 'a#b' $'a\xffb'; do
		LC_ALL=C act put lb web tcp "$vip:80" backend "${backend[1]}:8080" id "$id"
		remember
		REPLY=$("$RELOAD" 0 2>&1) && fail "it claimed to have worked"
		expect "the message" "$REPLY" "*service 'web' cannot be applied*an id*nothing was changed*"
		unchanged
	done
	json '.services[0].backends[0].id' show
	expect "the id in JSON" "$REPLY" 'a\\xffb'
	ctl metrics
	expect "the id in metrics" "$REPLY" '*id="a\\\\xffb"*'

	ctl backend set web "${backend[1]}:8080" id mended
	run "$RELOAD" 0
	act open new client tcp "$vip:80"
}

# two_services OPTIONS [RINGCTL]: on port 80 of both VIPs, to three backends at the acceptors' port.
two_services() {
	run "${2:-ringctl}" -n lb apply - <<-EOT
		service web tcp 192.0.2.1:80 vnodes 64 $1
		$(printf 'backend 10.2.0.%d:8090\n' 11 12 13)
		service web6 tcp [2001:db8::1]:80 vnodes 64 $1
		$(printf 'backend [fd00:2::%d]:8090\n' 11 12 13)
	EOT
}

nothing_is_lost_that_the_ring_could_not_find_again() {
	local status='[.services[].backends[] | "\(.state) \(.health) \(.flows)"] | join(",")' before left

	two_services 'snat masquerade bound 1 check external'
	add_pairs snat 20
	start_traffic
	ctl backend set web 10.2.0.11:8090 health down
	ctl backend drain web6 '[fd00:2::12]:8090' deadline 1h
	ctl save
	echo "$REPLY" | grep -v 10.2.0.13 >"$SCRATCH/without.conf"
	ctl apply "$SCRATCH/without.conf" drain-removed 2h
	json "$status" show
	before=$REPLY

	run "$RELOAD"
	expect "the report" "$REPLY" 'lb: restored 40 of 40 flows'
	no_pair_was_lost
	json "$status" show
	expect "each backend's state, health and flows" "$REPLY" "$before"
	ctl save state "$SCRATCH/state"
	left=$(<"$SCRATCH/state/drains")
	[[ $left =~ ^backend\ web\ 10.2.0.13:8090\ until\ ([0-9]+)\ leaving.backend\ web6.*until\ ([0-9]+)$ ]] ||
		fail "the drains are: $left"
	clock
	holds "${BASH_REMATCH[1]} - $REPLY > 6600000 && ${BASH_REMATCH[1]} - $REPLY < 7200000"
	holds "${BASH_REMATCH[2]} - $REPLY > 3000000 && ${BASH_REMATCH[2]} - $REPLY < 3600000"
}

the_flows_of_the_first_release_carry_over() {
	use_release 4b8f2a2
	defer run modprobe ringlb
	act unload
	run insmod "$OLD_MODULE"
	two_services 'snat masquerade' "$OLD_RINGCTL"
	add_pairs snat 20
	start_traffic
	run "$RELOAD"
	expect "the report" "$REPLY" 'lb: restored 40 of 40 flows'
	no_pair_was_lost
}

it_asks_before_it_loads_a_module_that_takes_no_flows() {
	local installed

	use_release
	run modinfo -n ringlb
	installed=$REPLY
	run cp "$installed" "$SCRATCH/new.ko"
	defer run modprobe ringlb
	defer act unload
	defer run cp "$SCRATCH/new.ko" "$installed"
	run cp --remove-destination "$OLD_MODULE" "$installed"
	service tcp
	act open busy client tcp "$vip:80" count 3
	remember
	REPLY=$("$RELOAD" 0 2>&1 </dev/null) && fail "it did not ask"
	expect "the message" "$REPLY" '*too old to take the 3 open flows*rewritten source*--yes*'
	unchanged
	run "$RELOAD" --yes 0
	expect "the report" "$REPLY" '*restored 0 of 3 flows'
	answers 'web *' config lb
}

a_module_that_is_in_use_stays_and_traffic_goes_on() {
	service tcp
	act open busy client tcp "$vip:80" count 3
	remember
	defer rm "$SCRATCH/busy/modprobe"
	mkdir -p "$SCRATCH/busy"
	ln -s /bin/false "$SCRATCH/busy/modprobe"
	REPLY=$(PATH=$SCRATCH/busy:$PATH "$RELOAD" 2>&1) && fail "it claimed to have worked"
	expect "the message" "$REPLY" '*left in place*'
	unchanged
	act echo busy
	act open new client tcp "$vip:80"
}

it_finishes_what_an_earlier_release_left() {
	mkdir /run/ringlb-reload
	echo "service left tcp $vip:80" >/run/ringlb-reload/netns-lb
	run "$RELOAD" 0
	answers 'left*' config lb
}

# A change that the monitor prints proves that it is listening.
monitor_hears() {
	act put lb "$1" tcp "$vip2:$((RANDOM + 1))"
	log_has monitor "* service $1 *"
}

monitor_and_drain_wait_go_on_after_a_reload() {
	pool=1 service tcp
	act open busy client tcp "$vip:80"
	act repeat traffic pause 5 echo busy "${EXCHANGE[@]}"
	launch monitor lb ringctl monitor
	launch drain lb ringctl backend drain web "${backend[1]}:8080" wait
	eventually monitor_hears before
	eventually log_has drain '*: 1 open flow'

	run "$RELOAD" 1
	eventually monitor_hears after
	log_has monitor '* reloaded the module*'
	job_goes_on traffic
	job_was_clean traffic
	never_logged drain '*drained'
	act abort busy
	eventually log_has drain '*: drained'
	wait "${pids[drain]}"
}

socket_rig
act acceptors 8090 server
once the_module_loads_on_first_use
add_case 4 1 'both families, fast path' busy_connections_are_restored
once nothing_is_lost_that_the_ring_could_not_find_again
once the_flows_of_the_first_release_carry_over
once it_asks_before_it_loads_a_module_that_takes_no_flows
once a_module_that_is_in_use_stays_and_traffic_goes_on
once it_finishes_what_an_earlier_release_left
once a_reload_that_could_not_restore_changes_nothing
once an_id_that_no_file_can_hold_stops_the_reload_and_breaks_no_output
once monitor_and_drain_wait_go_on_after_a_reload
once a_failed_reload_holds_traffic_until_the_next
run_cases
