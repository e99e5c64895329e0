# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The demo's network. The guest itself is the balancer.
#
#   client                 balancer                    web1 .. web5
#   198.51.100.2 ==veth==  VIP 192.0.2.1:80            nginx on
#                          10.0.0.254 (bridge) ======  10.0.0.1 .. 5, port 8080

VIP=192.0.2.1
LAB=/run/demo
SERVERS=5

wire() {
	ip netns add "$1"
	ip link add "$1" up type veth peer name eth0 netns "$1"
	ip -n "$1" -batch - <<-EOT
		link set lo up
		link set eth0 up
		address add $2/24 dev eth0
		route add default via $3
	EOT
}

# nginx listens before it detaches, so it is ready when this returns.
start_nginx() {
	cat >"$LAB/$1.conf" <<-EOT
		pid $LAB/$1.pid;
		events {}
		http {
			access_log off;
			server {
				listen 8080;
				root $LAB;
				add_header Served-By \$server_addr:\$server_port;
				location = / { return 200 "$1\\n"; }
			}
		}
	EOT
	ip netns exec "$1" nginx -e "$LAB/$1.log" -c "$LAB/$1.conf"
}

build_lab() {
	local n

	mkdir "$LAB"
	head -c 8M /dev/urandom >"$LAB/big"
	echo ok >"$LAB/healthz"
	modprobe ringlb
	sysctl -q net.ipv4.ip_forward=1

	wire client 198.51.100.2 198.51.100.1
	ip address add 198.51.100.1/24 dev client
	# The tour uses the same client ports again and again.
	ip netns exec client sysctl -q net.ipv4.tcp_max_tw_buckets=0

	ip link add servers up type bridge
	ip address add 10.0.0.254/24 dev servers
	for ((n = 1; n <= SERVERS; n++)); do
		wire "web$n" "10.0.0.$n" 10.0.0.254
		ip link set "web$n" master servers
		start_nginx "web$n"
	done
}

# stop_nginx NAME SIGNAL: all its processes, which are the only ones on that host.
stop_nginx() {
	local pids

	mapfile -t pids < <(ip netns pids "$1")
	kill -"$2" "${pids[@]}"
	while [[ $(ip netns pids "$1") ]]; do
		sleep 0.1
	done
}

# start_ringd [OPTION]...
# shellcheck disable=SC2120
start_ringd() {
	rm -f "$LAB/ringd.log"
	ringd "$@" 2>"$LAB/ringd.log" &
	until grep -qs following "$LAB/ringd.log"; do
		kill -0 $!
		sleep 0.1
	done
}

client() {
	ip netns exec client "$@"
}

# ask COUNT: make a connection from each of COUNT client ports, always the same
# ones, and print the name of the server that answered each.
ask() {
	local port

	for ((port = 20000; port < 20000 + $1; port++)); do
		((port == 20000)) || echo next
		printf '%s\n' "url http://$VIP/" "local-port $port" "max-time 30" \
			'header "Connection: close"'
	done | client curl --silent --show-error --fail-early --config -
}

# spread [COUNT]: how many of those connections each server gets.
spread() {
	ask "${1:-300}" | draw
}

draw() {
	sort | uniq -c | awk '
		{ name[NR] = $2; count[NR] = $1; total += $1 }
		END {
			for (i = 1; i <= NR; i++) {
				bar = sprintf("%" int(100 * count[i] / total + 1) "s", "")
				gsub(/ /, "#", bar)
				printf "  %s %4d %s\n", name[i], count[i], bar
			}
		}'
}
