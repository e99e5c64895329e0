# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # shared with lib/rig.sh and the tests
# The rig of ringd's tests. Source it after lib/fleet.sh.
#
#	client ------ router ---+--- lb
#	                        +--- web1, web2, web3
#
# Each web host echoes on port 8080, and answers the client by way of lb. web3 also
# answers for all of 10.4.0.0/16, and swallows what is sent to network 5.

# No check that should pass can time out, however slow the guest is.
QUICK="interval 200ms check-timeout ${PATIENCE}s rise 1 fall 1"

health_rig() {
	local ns

	lan_rig
	plan_vip_routes router 2 1
	for ns in web{1..3}; do
		plan_route "$ns" 1 2 1
		act sysctl "$ns" ipv{4,6}/conf/{all,default}/accept_redirects=0
	done
	plan_route lb 4 2 13
	plan_route lb 5 2 13
	plan web3 'route add local 10.4.0.0/16 dev lo' 'route add blackhole '{10.5.0.0/16,fd00:5::/64}
	build "${lan[@]}"
	for ns in web{1..3}; do
		act serve "$ns" 8080
	done
	reaches client 2 {11..13}
	reaches lb 2 {11..13}
}

# start_ringd [OPTION]...: with only the privilege that its unit gives it, at most
# $descriptors open files, and a proxy that it must not use. It runs as $user.
start_ringd() {
	launch ringd lb prlimit --nofile="${descriptors:-4096}" \
		setpriv --reuid "${user:-nobody}" --regid 65534 --clear-groups --no-new-privs \
		--{inh-caps,ambient-caps,bounding-set}=-all,+net_admin,+net_raw \
		env all_proxy=http://10.2.0.13:9 ringd "$@"
	eventually log_has ringd 'ringd: following the*'
}

# start_nginx NS [DIRECTIVES]: on port 80. Its access log is its daemon log.
start_nginx() {
	echo "daemon off; master_process off; pid $SCRATCH/$1.pid; events {}
		http {
			log_format short '\$server_addr \$request_uri \$status';
			access_log $SCRATCH/nginx-$1.log short;
			server {
				listen [::]:80 ipv6only=off;
				location = /healthz { return 200; }
				location = /moved { return 302 /broken; }
				location = /broken { return 503; }
				${2:-}
			}
		}" >"$SCRATCH/$1.conf"
	: >"$SCRATCH/$1.pid"
	launch "nginx-$1" "$1" nginx -e stderr -c "$SCRATCH/$1.conf"
	eventually test -s "$SCRATCH/$1.pid"
}

apply() {
	local IFS=$'\n' text

	text=$*
	IFS=' '
	ctl apply - <<<"$text"
}

# health_is PATTERN [SERVICE]: comes to be so. 0 is up and 1 is down.
health_is() {
	comes_to "$1" stats lb "${2:-web}" health
}

has_accepted() {
	act snmp "$1" Tcp PassiveOpens
	((REPLY >= $2))
}

# accepts NS COUNT: wait until it has taken that many more connections.
accepts() {
	act snmp "$1" Tcp PassiveOpens
	eventually has_accepted "$1" $((REPLY + $2))
}
