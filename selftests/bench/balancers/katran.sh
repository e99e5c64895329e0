# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # see ../methods.sh
# Katran's XDP program, which sends IPIP back out of the device that it is on.

mode=ipip

configure() {
	awk '{ print $3 }'
}

load() {
	xargs katran "$here/katran.bpf.o" front "$protocol" "$(evaluate 'vip(0)')" "$VIP_PORT" <"$1"
}
