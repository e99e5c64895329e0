#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ringctl against the running module: what it shows, and what it says to a mistake.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

a_service_is_built_shown_and_deleted() {
	ctl service add web tcp "$vip:80" fastpath on idle-timeout 5m
	ctl backend add web "${backend[1]}:8080"
	expect "the first backend" "$REPLY" 'web: 100*% of the hash space moved*'
	ctl backend add web "${backend[2]}:8080" weight 3
	expect "the second backend" "$REPLY" 'web: 7?.*% of the hash space moved, none of it between*'
	flow tcp
	establish

	ctl
	expect "the service" "$REPLY" "service web tcp $vip:80 *fastpath on*"
	expect "the table" "$REPLY" "*BACKEND*WEIGHT*SHARE*FLOWS*PACKETS*BYTES*"
	expect "the table" "$REPLY" "*${backend[1]}:8080 +( )1 *2?.*%*${backend[2]}:8080 +( )3 *7?.*%*"
	json '[.flows, .table_entries, (.services[0] | .name, .protocol, .address, .port, .port_end,
		(.backends | (map(.share) | add * 1e6 | round), (map(.flows, .packets) | add),
			(map(.bytes) | add), .[1].weight, .[1].state, .[1].id))] | map(tostring) | join(" ")' show
	expect "the JSON" "$REPLY" \
		"1 1 web tcp ${vip//[][]/} 80 80 1000000 5 $((4 * (ip_header + 20) + 20)) 3 active null"

	ctl flows
	expect "the flows" "$REPLY" "*web*$from*$to*established*"
	json '.flows[] | "\(.service) \(.client.address) \(.client.port) \(.backend.address) \(.state) \(.fastpath)"' \
		flows web
	to=${to%:*}
	expect "the flows" "$REPLY" "web ${client//[][]/} 40000 ${to//[][]/} established true"
	ctl lookup web "$from"
	expect "the lookup" "$REPLY" "*$to:8080*"

	ctl service del web
	answers '' config lb
}

set_changes_only_what_it_names() {
	act put lb web udp "$vip:80" seed 5 mark 9 backend "${backend[1]}" weight 4 state 1 id one
	ctl SERVICE Set web FastPath ON
	ctl backend set web "${backend[1]}" weight 2
	json '.services[0] | [.seed, .mark, .fastpath, (.backends[0] | .port, .id, .weight, .state)]' show web
	expect "the service" "$REPLY" '[5,9,true,null,"one",2,"draining"]'
}

every_counter_is_shown() {
	local kernel

	pool=0 service udp
	flow udp
	send_request 0
	act baseline empty
	act counters lb all
	kernel=$REPLY
	json '.counters | to_entries | map("\(.key)=\(.value)") | join(" ")' show
	expect "the counters" "$REPLY" "$kernel"
}

a_dry_run_says_what_would_move() {
	service tcp
	remember
	ctl --dry-run backend del web "${backend[1]}:8080"
	expect "the answer" "$REPLY" 'web: ??.*% of the hash space would move*'
	unchanged
}

there_is_help_at_each_level() {
	run ringctl help
	expect "help" "$REPLY" 'Usage: ringctl*service add*backend drain*lookup*'
	run ringctl backend help
	expect "help" "$REPLY" 'Usage: ringctl backend add*backend del*'
	run ringctl service add help
	expect "help" "$REPLY" 'Usage: ringctl service add*vnodes*fastpath*'
	run ringctl --version
	expect "the version" "$REPLY" 'ringctl ?*.?*'
}

# complains STATUS PATTERN COMMAND...: one line on standard error, and nothing else.
complains() {
	local status=0

	"${@:3}" >"$SCRATCH/out" 2>"$SCRATCH/err" || status=$?
	REPLY=$(<"$SCRATCH/err")
	expect "${*:3}" "$REPLY" "ringctl: $2"
	[[ $REPLY != *$'\n'* && ! -s $SCRATCH/out ]] || fail "${*:3}: more than one sentence"
	expect "the status of ${*:3}" "$status" "$1"
}

# mistake PATTERN WORD...: the word at fault, then after a semicolon the mend.
mistake() {
	service tcp
	remember
	complains 1 "*$1*; ?*" ringctl -n lb "${@:2}"
	unchanged
}

a_malformed_address_is_named() {
	mistake "'10.2.14:80'" backend add web 10.2.14:80
	mistake "'10.2.0.014'" backend add web 10.2.0.014
	mistake "'192.0.2.9:70000'" service add x tcp 192.0.2.9:70000
}

an_unknown_word_is_named() {
	mistake "'wieght'" backend add web 10.2.0.14 wieght 2
	expect "the mend" "$REPLY" "*'weight'*"
	mistake "'serv'" serv add x tcp 192.0.2.9:80
	mistake "'wbe'" backend add wbe 10.2.0.14
	mistake "'10.2.0.19:8080'" backend del web 10.2.0.19:8080
}

a_duplicate_is_named() {
	mistake "'web'" service add web udp 192.0.2.9:80
	mistake "'10.2.0.11:8080'" backend add web 10.2.0.11:8080
}

an_overlap_is_named() {
	mistake "web" service add x tcp 192.0.2.1:80
	mistake "192.0.2.1:80" backend add web 192.0.2.1:80
}

mixed_families_are_named() {
	mistake "'[fd00::1]:80'" backend add web '[fd00::1]:80'
}

a_passed_limit_is_named() {
	mistake "'65536'" backend add web 10.2.0.14 weight 65536
	expect "the limit" "$REPLY" '*65?(,)535*'
	mistake "16?(,)777?(,)216" service set web vnodes 6000000
	ctl set max-ring-memory 64K
	remember
	complains 2 '*max-ring-memory*' ringctl -n lb backend add web 10.2.0.14 weight 1000
	unchanged
}

a_missing_privilege_is_named() {
	service tcp
	remember
	complains 2 '*CAP_NET_ADMIN*; *sudo*' nsenter --net=/run/netns/lb \
		setpriv --reuid 65534 ringctl service del web
	unchanged
}

a_missing_module_is_named() {
	local block=/etc/modprobe.d/no-ringlb.conf

	defer run modprobe ringlb
	defer rm $block
	echo 'install ringlb /bin/false' >$block
	run rmmod ringlb
	complains 2 '*ringlb module is not loaded; *modprobe*' ringctl
}

it_warns_of_no_forwarding_and_no_route() {
	local unrouted

	service tcp
	ctl backend add web "${backend[4]}:8080"
	expect "with all well" "$REPLY" '!(*warning*)'

	host unrouted 6 1
	defer act clear empty
	act put empty web tcp "$vip:80"
	run ringctl -n empty backend add web "$unrouted:8080"
	expect "the warning" "$REPLY" "*warning: IPv$family forwarding is off*sysctl*"
	expect "the warning" "$REPLY" "*warning: there is no route to backend '$unrouted:8080'; *"
	answers "web $unrouted:8080\*1" config empty
}

# A bond is the one virtual device that has LRO. Forwarding turns it off.
it_warns_of_lro_in_the_direct_modes() {
	local mode warning="*warning: device 'merger' has LRO on*'ethtool -K merger lro off'*"

	run modprobe bonding max_bonds=0
	defer act clear empty
	defer batch empty 'link del merger'
	batch empty 'link add merger up type bond'
	run ringctl -n empty service add web tcp "$vip:80"
	expect "in mode nat" "$REPLY" '!(*LRO*)'
	for mode in dr ipip gue; do
		run ringctl -n empty service set web mode $mode
		expect "in mode $mode" "$REPLY" "$warning"
	done
	run ringctl -n empty show
	expect "show" "$REPLY" "$warning"
	act sysctl empty ipv4/conf/merger/forwarding=1
	run ringctl -n empty show
	expect "with LRO off" "$REPLY" '!(*LRO*)'
}

# local_ports RANGE RESERVED
local_ports() {
	inside lb sh -c "cd /proc/sys/net/ipv4 && echo $1 >ip_local_port_range && echo $2 >ip_local_reserved_ports"
}

it_says_when_an_snat_pool_is_small() {
	local unowned

	host unowned 2 99
	ctl service add web tcp "$vip:80" snat masquerade
	expect "by default" "$REPLY" '!(*snat p*)'

	defer local_ports '32768 60999' ''
	local_ports '1024 65000' 80,2000-2009,3000,65100
	ctl show
	expect "show" "$REPLY" "*'web' has a small snat pool: only 546 source ports*ip_local_port_range*"
	ctl apply - <<<"service web tcp $vip:80 snat ${back//[][]/}"
	expect "with its own address" "$REPLY" '*only 546 source ports*'

	local_ports '1024 65535' ''
	ctl service set web snat hairpin
	expect "with no port" "$REPLY" '*no snat ports of its own*may clash*'
	ctl service set web snat "${unowned//[][]/}"
	expect "with another address" "$REPLY" '!(*snat p*)'
}

wire_rig
add_namespaces empty
each_family a_service_is_built_shown_and_deleted
once set_changes_only_what_it_names
once every_counter_is_shown
once a_dry_run_says_what_would_move
once there_is_help_at_each_level
once a_malformed_address_is_named
once an_unknown_word_is_named
once a_duplicate_is_named
once an_overlap_is_named
once mixed_families_are_named
once a_passed_limit_is_named
once a_missing_privilege_is_named
each_family it_warns_of_no_forwarding_and_no_route
once it_warns_of_lro_in_the_direct_modes
each_family it_says_when_an_snat_pool_is_small
once a_missing_module_is_named
run_cases
