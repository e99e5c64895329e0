#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 'ringctl xdp', and real connections through it. Where the kernel gives modules
# no BTF, the refusal is tested instead.
#
#	client ---------- lb ---------- server
#	  eth0       front  back        eth0
#
# The links are veths, or the guest's two pairs of virtio-net cards.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# refused STATUS PATTERN WORD...
refused() {
	local code=0 text

	text=$(ringctl -n lb "${@:3}" 2>&1) || code=$?
	expect "ringctl ${*:3}" "$code $text" "$1 ringctl: $2"
}

xdp_on() {
	local device

	for device; do
		defer ctl xdp off "$device"
		ctl xdp on "$device"
	done
}

listed() {
	json '[.devices[].name] | sort | join(" ")' xdp
	expect "the devices" "$REPLY" "$1"
}

# program_of DEVICE: as iproute2 sees it.
program_of() {
	run ip -n lb link show "$1"
	[[ $REPLY =~ prog/xdp\ id\ [0-9]+ ]] && REPLY=${BASH_REMATCH[0]} || REPLY=none
}

# sent_on DEVICE: how many frames its driver says that XDP has sent on.
sent_on() {
	local line total=0

	inside lb ethtool -S "$1"
	while read -r line; do
		[[ ! $line =~ ^rx_(queue_0_xdp_(redirect|tx)|xdp_(redirects|tx)):\ ([0-9]+) ]] ||
			total=$((total + BASH_REMATCH[4]))
	done <<<"$REPLY"
	REPLY=$total
}

# echoes_by_xdp DEVICE...: each of them carried packets of an echo on the set 'web'.
echoes_by_xdp() {
	local -A before
	local device

	for device; do
		sent_on "$device"
		before[$device]=$REPLY
	done
	act echo web size 1000
	for device; do
		sent_on "$device"
		((REPLY > before[$device])) || return 1
	done
}

echoes_by_the_stack() {
	local before

	act echo web
	sent_on front
	before=$REPLY
	act echo web
	act echo web
	sent_on front
	expect "frames that XDP sent on" "$REPLY" "$before"
}

wrong_words_are_explained() {
	refused 1 "*'on'*" xdp up front
	refused 1 "*a device's name*" xdp on
	refused 1 "*'back'*" xdp on front back
	refused 1 "there is no device 'nowhere'*" xdp on nowhere
	refused 1 "there is no device 'nowhere'*" xdp off nowhere
}

without_btf_it_says_so_and_ingress_goes_on() {
	service tcp
	refused 2 "XDP needs the module's BTF, and it has none*ingress works without it" xdp on front
	listed ''
	ctl xdp off front
	act open web client tcp "$vip:80"
	act echo web size 50000
	counted fastpath=some
}

it_is_attached_listed_and_detached() {
	local first

	ctl --dry-run xdp on front
	listed ''
	xdp_on back front
	expect "the answer" "$REPLY" "*'fastpath on', and there is none yet*front: XDP is on"
	listed 'back front'
	program_of front
	first=$REPLY
	expect "the program" "$first" 'prog/xdp id *'
	ctl xdp on front
	ctl --dry-run xdp off front
	program_of front
	expect "the program" "$REPLY" "$first"
	! rmmod ringlb 2>/dev/null || fail "the module was unloaded under its program"

	ctl xdp off front
	program_of front
	expect "the program" "$REPLY" none
	ctl xdp
	expect "the list" "$REPLY" 'back: XDP is on'
}

another_program_is_left_alone() {
	local theirs

	defer run ip -n lb link set front "$1" off
	inside lb ip link set front "$1" pinned "$SCRATCH/bpf/other"
	program_of front
	theirs=$REPLY
	refused 2 "front runs another XDP program ('other', id ${theirs##* })*" xdp on front
	refused 2 "front runs another XDP program*" xdp off front
	listed ''
	program_of front
	expect "the program" "$REPLY" "$theirs"
}

a_driver_without_xdp_is_named() {
	refused 2 "the driver of lo has no native XDP; *" xdp on lo
	program_of lo
	expect "the program" "$REPLY" none
}

connections_run_through_it() {
	service "$1"
	xdp_on front back
	act open web client "$1" "$vip:80" count 10
	eventually echoes_by_xdp front back
	[[ $1 == udp ]] || act echo web size 50000
	act close web
	counted placed=10
}

a_prefix_with_persist_runs_through_it() {
	ctl service add web tcp,udp "$vip_prefix:80,443" fastpath on persist 10m
	ctl backend add web "${backend[1]}:8080"
	xdp_on front back
	act open first client tcp "$vip:80"
	ctl backend add web "${backend[2]}:8080" weight 1000
	act open web client udp "$vip2:443" count 4
	eventually echoes_by_xdp front back
	answers '5 0' stats lb web flows
}

it_serves_only_fastpath_on() {
	service udp
	xdp_on front
	act open web client udp "$vip:80"
	eventually echoes_by_xdp front
	ctl service set web fastpath auto
	echoes_by_the_stack
	ctl service set web fastpath off
	echoes_by_the_stack
}

# A veth takes no raw frames unless its peer has GRO or a program.
a_device_that_takes_no_redirect_gets_them_from_the_stack() {
	service udp
	xdp_on front
	act open web client udp "$vip:80"
	eventually echoes_by_xdp front
	defer inside server ethtool -K eth0 gro on
	inside server ethtool -K eth0 gro off
	echoes_by_the_stack
}

# A veth leaves them to a card that is not there, and a raw frame cannot say so.
unfinished_checksums_are_left_to_the_stack() {
	service "$1"
	xdp_on front
	act open web client "$1" "$vip:80"
	eventually echoes_by_xdp front
	defer inside client ethtool -K eth0 tx off
	inside client ethtool -K eth0 tx on
	echoes_by_the_stack
}

set_mtu() {
	batch lb "link set front mtu $1" "link set back mtu $1"
	batch client "link set eth0 mtu $1"
	batch server "link set eth0 mtu $1"
}

frames_of_many_buffers_arrive_whole() {
	defer set_mtu 1500
	set_mtu 9000
	service udp
	xdp_on front back
	act open web client udp "$vip:80"
	eventually echoes_by_xdp front back
	act echo web size 8000
}

# With 'on', the tag is beside the frame, where XDP cannot see it, as a card leaves it.
a_vlan_is_served_on_its_own_device() {
	local tagged

	defer inside client ethtool -K eth0 txvlan on
	defer inside lb ethtool -K front rxvlan on
	inside client ethtool -K eth0 txvlan "$2"
	inside lb ethtool -K front rxvlan "$2"
	defer batch lb "link del vlan"
	defer batch client "link del vlan"
	plan lb "link add vlan link front up type vlan id 7"
	plan client "link add vlan link eth0 up type vlan id 7"
	plan_addresses lb vlan 3 1
	plan_addresses client vlan 3 2
	plan client "route add 192.0.2.0/24 via 10.3.0.1"
	build lb client
	host tagged 3 2
	# A strict test of the source fails if the frame is taken for one of 'front'.
	defer act sysctl lb ipv4/conf/all/rp_filter=0
	act sysctl lb ipv4/conf/all/rp_filter=1
	service tcp
	xdp_on front back
	act open web client tcp "$vip:80"
	answers "$tagged:*" seen_as web
	act echo web size 20000
	act close web
	counted placed=1
}

a_reload_puts_it_back() {
	service tcp
	xdp_on front back
	act open web client tcp "$vip:80"
	run "$RINGLB_SRC/userspace/dist/ringlb-reload" 0
	listed 'back front'
	eventually echoes_by_xdp front back
}

# The cards take the veths' names and addresses.
change_to_virtio() {
	[[ ! -e $SCRATCH/virtio ]] || return 0
	run modprobe virtio_net
	batch lb "link del front" "link del back"
	run ip -batch - <<-EOT
		link set eth0 netns lb name front up
		link set eth1 netns client name eth0 up
		link set eth2 netns lb name back up
		link set eth3 netns server name eth0 up
	EOT
	plan_addresses lb front 1 1
	plan_addresses lb back 2 1
	plan_addresses client eth0 1 2
	plan_route client default 1 1
	plan_addresses server eth0 2 {11..18}
	plan_route server default 2 1
	build lb client server
	reaches client 2 11
	: >"$SCRATCH/virtio"
}

connections_run_through_virtio_net() {
	change_to_virtio
	connections_run_through_it "$1"
}

socket_rig
once wrong_words_are_explained

# Going by the kernel, so that a module which has lost its BTF fails the rest.
if [[ ! -e /sys/kernel/btf/vmlinux || $(uname -r) == 6.1.* ]]; then
	add_case 4 1 '' without_btf_it_says_so_and_ingress_goes_on
	run_cases
fi

trap 'umount "$SCRATCH/bpf"; modprobe -r virtio_net; end_test' EXIT
run modprobe 8021q
mkdir "$SCRATCH/bpf"
run mount -t bpf bpf "$SCRATCH/bpf"
act pin_xdp other "$SCRATCH/bpf/other"
inside client ethtool -K eth0 tx off gro on
inside server ethtool -K eth0 tx off gro on

once it_is_attached_listed_and_detached
once another_program_is_left_alone xdpdrv
once another_program_is_left_alone xdpgeneric
once a_driver_without_xdp_is_named
for_tcp_and_udp each_family_fast connections_run_through_it
each_family_fast a_prefix_with_persist_runs_through_it
add_case 4 1 '' it_serves_only_fastpath_on
add_case 4 1 '' a_device_that_takes_no_redirect_gets_them_from_the_stack
add_case 4 1 IPv4 unfinished_checksums_are_left_to_the_stack tcp
add_case 6 1 IPv6 unfinished_checksums_are_left_to_the_stack udp
each_family_fast frames_of_many_buffers_arrive_whole
add_case 4 1 '' a_vlan_is_served_on_its_own_device offload off
add_case 4 1 '' a_vlan_is_served_on_its_own_device offload on
add_case 4 1 '' a_reload_puts_it_back
# These come last, since the veths do not come back.
add_case 4 1 IPv4 connections_run_through_virtio_net tcp
add_case 6 1 IPv6 connections_run_through_virtio_net udp
run_cases
