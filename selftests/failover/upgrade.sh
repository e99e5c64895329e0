#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module loads on first use, and ringlb-reload replaces it under traffic.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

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
busy_connections_are_adopted() {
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
	json '.counters | "\(.adopted) \(.placed)"' show
	expect "flows adopted, and placed" "$REPLY" "10 0"
	ctl save
	[[ $REPLY == "$before" ]] || fail "it was: $before"$'\n'"it is: $REPLY"
	inside lb nft list tables
	expect "the tables that are left" "$REPLY" ''
}

# Five times, which leaves more than six seconds until its next try.
client_has_backed_off() {
	inside client ss -Hti dst "$vip"
	[[ $REPLY == *backoff:[5-9]* ]]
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

	# The hold must outlast the client's silence, or a reply could get out untranslated.
	eventually client_has_backed_off
	rm $block
	run "$RELOAD" 2
	json .counters.adopted show
	holds "$REPLY > 0"
	job_goes_on traffic
	job_was_clean traffic
	open_flows 3
}

socket_rig
once the_module_loads_on_first_use
add_case 4 1 'both families, fast path' busy_connections_are_adopted
once a_failed_reload_holds_traffic_until_the_next
run_cases
