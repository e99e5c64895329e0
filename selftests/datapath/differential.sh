#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same packets, odd ones included, through the ordinary path, through the frame core
# at ingress, and through XDP: the same bytes come out, and the same flows and counts stay.
# RINGLB_SEED=N picks other packets, and RINGLB_PACKETS=N more of them.
#
#	(actor) ---------- lb ---------- (actor)
#	              front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/policy.sh
source "$HERE/lib/policy.sh"

FASTPATHS=(off on auto)
SEED=${RINGLB_SEED:-1} PACKETS=${RINGLB_PACKETS:-500}

# Without their times, snat's random ports, and whether they are fast.
log_flows() {
	local protocol client target state

	ctl flows
	while read -r _ protocol client _ target state _; do
		echo "$protocol $client $target $state"
	done <<<"$REPLY" | sort
}

log_counts() {
	local name figure

	for name in tcp udp sctp; do
		for figure in flows placed packets bytes reply-packets reply-bytes; do
			act stats lb $name $figure
			echo "$name $figure $REPLY"
		done
	done
	act counters lb
	for figure in $REPLY; do
		[[ $figure == @(fastpath|xdp)=* ]] || echo "$figure"
	done
}

plain_services() {
	mode_service tcp "${tcp_options:-}"
	mode_service udp "${udp_options:-}"
	mode_service sctp
}

# Two nested services of a prefix.
wide_services() {
	local prefix=192.0.2.0/28 options="fastpath ${FASTPATHS[fastpath]} mode $mode vnodes 64"
	local backends=("backend "{"${backend[1]}","${backend[2]}"}":$port")

	((family == 4)) || prefix='[2001:db8::]/64'
	backends=("${backends[@]%:80}")
	printf '%s\n' "service tcp tcp,udp $prefix:80,443 $options" "${backends[@]}" \
		"service udp udp $prefix:80 $options" "${backends[@]}" >"$SCRATCH/wide.conf"
	ctl apply "$SCRATCH/wide.conf"
}

marked_service() {
	local backends=("backend "{"${backend[1]}","${backend[2]}"}":$port")

	printf '%s\n' "service tcp fwmark 268 fastpath ${FASTPATHS[fastpath]} mode $mode vnodes 64" \
		"${backends[@]%:80}" >"$SCRATCH/marked.conf"
	ctl apply "$SCRATCH/marked.conf"
}

# babble PATH FASTPATH: leaves all that is to be compared in the file PATH.
babble() {
	local fastpath=$2 pool=3 way=''

	[[ $mode != snat ]] || way=snat
	! is_direct || way=one-way
	act clear lb
	${services:-plain_services}
	act baseline lb
	act babble front back $((SEED + family + overhead)) "$PACKETS" "$SCRATCH/$1" \
		"$stranger" "$vip:80" $way
	{
		log_counts
		log_flows
	} >>"$SCRATCH/$1"
}

# agrees PATH COUNTER: with the ordinary path, and a good part of the packets went its way.
agrees() {
	REPLY=$(diff -U1 "$SCRATCH"/{ordinary,"$1"}) || fail "$1 differs:"$'\n'"${REPLY:0:2000}"
	counter "$2"
	holds "$REPLY > $PACKETS / 6"
}

all_paths_agree() {
	carry_by "$@"
	babble ordinary 0
	counter fastpath
	expect "packets on the fast path" "$REPLY" 0
	babble ingress 2
	agrees ingress fastpath

	# Linux 6.1 gives the module no BTF, and xdp.sh checks what ringctl says then.
	[[ -e /sys/kernel/btf/ringlb ]] || return 0
	defer ctl xdp off front
	ctl xdp on front
	if ! is_direct; then
		defer ctl xdp off back
		ctl xdp on back
	fi
	babble xdp 1
	agrees xdp xdp
}

all_paths_agree_on_a_prefix() {
	services=wide_services all_paths_agree "$@"
}

# The chain that sets the mark leaves only 'fastpath on' any packets, and only of open flows.
both_paths_agree_on_a_mark() {
	local services=marked_service

	carry_by "$1"
	firewall lb <<<"table inet test { chain marks { type filter hook prerouting priority mangle
		ip${family#4} daddr ${vip//[][]/} meta mark set 268; }; }"
	babble ordinary 0
	babble ingress 1
	agrees ingress fastpath
}

# Under 'hash source', so that 'one-packet' draws no lots.
what_is_declined_agrees_too() {
	local tcp_options='persist 600000' udp_options='one-packet 1 hash 1'

	all_paths_agree "$@"
}

wire_rig
distinct_backends
act sysctl lb ipv6/icmp/ratemask=255
in_nat_modes each_family all_paths_agree
each_carrier each_family all_paths_agree
add_case 4 0 IPv4 all_paths_agree_on_a_prefix nat
add_case 6 0 IPv6 all_paths_agree_on_a_prefix dr
add_case 6 0 IPv6 both_paths_agree_on_a_mark nat
add_case 4 0 IPv4 both_paths_agree_on_a_mark dr
each_family what_is_declined_agrees_too nat
once what_is_declined_agrees_too dr
run_cases
