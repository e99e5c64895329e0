# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # measure sets the parameters
# The devices, addresses and routes. Clients are behind 'front' and backends on
# 'back'. The VIPs are local, so a request leaves only if it was balanced.
#
#   one way:   requests ==veth== front [balancer] back (dummy)
#
#   two ways:  requests ==veth== --tc--> front (dummy)
#                                          [balancer]
#              replies  ==veth== --tc--> back (dummy)
#
#   hairpin:   requests ==veth== front [balancer], with the backends on 'front' too

MAC=02:00:00:00:00:01
VIP_PORT=80 CLIENT_PORT=40000

if ((family == 4)); then
	CLIENTS=100.0.0.0/8 VIPS=198.18.0.0/16 ELSEWHERE=198.19.0.1
	FRONT=192.0.2.1/24 FRONT_ROUTER=192.0.2.2 BACK=10.0.0.1/8 BACK_ROUTER=10.0.0.2
else
	CLIENTS=2001:db8:1::/64 VIPS=2001:db8:2::/64
	FRONT=2001:db8::1/64 FRONT_ROUTER=2001:db8::2 BACK=2001:db8:3::1/64 BACK_ROUTER=2001:db8:3::2
fi
BACKEND_PORT=$nat_port
[[ $mode == nat ]] || BACKEND_PORT=$VIP_PORT

# rig_awk PROGRAM [FILE]...: awk that knows the parameters and the address plan.
rig_awk() {
	awk -v family="$family" -v protocol="$protocol" -v mode="$mode" -v flows="$flows" \
		-v services="$services" -v backends="$backends" -v weight="$weight" \
		-v vnodes="$vnodes" -v fastpath="$fastpath" -v vip_port=$VIP_PORT \
		-v backend_port="$BACKEND_PORT" -v client_port=$CLIENT_PORT '
	function address(first, second, network, n) {
		if (family == 6)
			return sprintf("2001:db8:%d::%x:%x", network, 1 + int(n / 65536), n % 65536)
		return sprintf("%d.%d.%d.%d", first, second + int(n / 65536),
			int(n / 256) % 256, n % 256)
	}
	function client(n) { return address(100, 64, 1, n + 1) }
	function vip(n) { return address(198, 18, 2, n + 1) }
	function backend(n) { return address(10, 1, 3, n + 1) }
	function endpoint(host, port) { return (family == 6 ? "[" host "]" : host) ":" port }
	'"$1" "${@:2}"
}

# evaluate EXPRESSION: as in 'vip(0)'.
evaluate() {
	rig_awk "BEGIN { print $1 }"
}

# A line 'SERVICE VIP BACKEND WEIGHT' for each backend. Every balancer's
# configuration is made from this.
list_backends() {
	rig_awk 'BEGIN {
		for (s = 0; s < services; s++)
			for (b = 0; b < backends; b++)
				print "s" s, vip(s), backend(s * backends + b), weight
	}'
}

# A line 'SOURCE PORT DESTINATION PORT' for each flow.
list_flows() {
	rig_awk 'BEGIN {
		for (n = 0; n < flows; n++)
			print client(n), client_port, vip(n % services), vip_port
	}'
}

# feed SENDER DEVICE: what is sent on SENDER arrives on the dummy DEVICE.
feed() {
	ip link add "$1" up type veth peer name "$1-in" address $MAC
	ip link set "$1-in" up
	tc qdisc add dev "$1-in" ingress
	tc filter add dev "$1-in" ingress matchall action mirred ingress redirect dev "$2"
}

# build_rig one_way|two_way|hairpin
build_rig() {
	local back=back

	[[ $1 != hairpin ]] || back=front
	# No addresses of their own making, so the devices send nothing unasked.
	sysctl -q net.ipv4.ip_forward=1 net.ipv4.conf.{all,default}.{rp_filter,send_redirects}=0 \
		net.ipv6.conf.default.{addr_gen_mode=1,accept_dad=0} net.ipv6.conf.all.forwarding=1
	((family == 6)) || sysctl -q net.ipv6.conf.default.disable_ipv6=1

	ip link add back up address $MAC type dummy
	if [[ $1 != two_way ]]; then
		ip link add requests up type veth peer name front address $MAC
	else
		ip link add front address $MAC type dummy
		feed requests front
		feed replies back
	fi
	ip -batch - <<-EOT
		link set lo up
		link set front up
		address add $FRONT dev front
		address add $BACK dev $back
		neighbour replace $FRONT_ROUTER lladdr 02:00:00:00:00:02 dev front
		route add $CLIENTS via $FRONT_ROUTER
		route add default via $BACK_ROUTER
	EOT
	[[ $row != forward ]] || return 0
	if ((family == 4)); then
		# A hand-made local route would cost every packet a second lookup.
		ip address add $VIPS dev lo
	else
		ip route add local $VIPS dev lo
	fi
}

# Wait for the CPU to idle, so that work which one step leaves behind is not
# charged to the next. A balancer's periodic work may never let it.
settle() {
	local before after

	[[ -p /run/idle ]] || mkfifo /run/idle
	for _ in {1..20}; do
		read -r _ before </proc/uptime
		read -rt 0.5 <>/run/idle || true
		read -r _ after </proc/uptime
		((10#${after/./} - 10#${before/./} < 48)) || return 0
	done
}
