# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # see ../methods.sh
# The cost of making a packet and handing it over, which every row pays.

configure() {
	cat >/dev/null
	cat <<-EOT
		table netdev floor {
			chain ingress {
				type filter hook ingress devices = { front, back } priority 0; policy drop
			}
		}
	EOT
}

load() {
	if [[ $method == xdp ]]; then
		attach front drop
	else
		nft -f "$1"
	fi
}
