# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # see ../methods.sh
# IPVS with Maglev hashing of the source address and port.

declare -A FORWARDING=([nat]=-m [dr]=-g [ipip]=-i)

configure() {
	rig_awk '{
		service = "--" protocol "-service " endpoint($2, vip_port)
		if (!seen[$1]++)
			print "-A", service, "-s mh -b mh-port"
		print "-a", service, "-r", endpoint($3, backend_port), "-w", $4, forwarding
	}' forwarding="${FORWARDING[$mode]}" -
}

load() {
	ipvsadm --set 3600 3600 3600
	ipvsadm -R <"$1"
}

prepare_change() {
	local target=("--$protocol-service" "$(evaluate 'endpoint(vip(0), vip_port)')"
		-r "$(evaluate "endpoint(\"$2\", backend_port)")")

	case $1 in
	add) command=(ipvsadm -a "${target[@]}" "${FORWARDING[$mode]}" -w "$3") ;;
	delete) command=(ipvsadm -d "${target[@]}") ;;
	reweight) command=(ipvsadm -e "${target[@]}" "${FORWARDING[$mode]}" -w "$3") ;;
	esac
}

start_sharing() {
	in_peer ipvsadm -R <config
	in_peer ipvsadm --start-daemon backup --mcast-interface sync
	ipvsadm --start-daemon master --mcast-interface sync
	nft 'table ip sync { chain out { type filter hook output priority 0; udp dport 8848 counter; }; }'
}

# A datagram has 36 bytes of headers, and 36 for each IPv4 connection.
records_sent() {
	nft list table ip sync | awk '/counter/ { print $NF / 36 - $(NF - 2) }'
}

records_held() {
	in_peer awk 'END { print NR - 1 }' /proc/net/ip_vs_conn
}
