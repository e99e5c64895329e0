#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One keepalived.conf, run by keepalived with IPVS and imported into ringlb. The same
# story, with the same expectations, is told to both.
#
#	client ---------- lb ---------- server
#	             front  back
#
# A server fails by refusing the port that is checked, and goes on serving, so all that
# a client sees is the balancer's doing. The sorry server, 3, never passes the check.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

UP=0 DOWN=1

write_configuration() {
	local n bare=('' "${backend[@]//[\[\]]/}")

	for n in 1 2; do
		echo "real_server ${bare[n]} 8080 {
			TCP_CHECK {
				connect_port 8081
				connect_timeout $PATIENCE
				retry 0
			}
		}"
	done >"$SCRATCH/pool.conf"
	echo "virtual_server ${vip//[][]/} 80 {
		delay_loop 0.2
		lb_algo rr
		lb_kind NAT
		protocol TCP
		inhibit_on_failure	! open connections go on
		sorry_server ${bare[3]} 8080
		include pool.conf
	}
	virtual_server ${vip2//[][]/} 80 {
		delay_loop 0.2
		lb_algo rr
		lb_kind NAT
		protocol TCP
		persistence_timeout 3600
		include pool.conf
	}" >"$SCRATCH/keepalived.conf"
}

start_keepalived() {
	run modprobe -a ip_vs ip_vs_rr
	defer batch lb "address del $vip dev lo" "address del $vip2 dev lo"
	batch lb "address add $vip dev lo" "address add $vip2 dev lo"
	defer inside lb ipvsadm -C
	launch keepalived lb keepalived --check --dont-fork --log-console --no-syslog \
		--use-file "$SCRATCH/keepalived.conf" --pid "$SCRATCH/keepalived.pid" \
		--checkers_pid "$SCRATCH/checkers.pid"
}

start_ringlb() {
	json .config import keepalived "$SCRATCH/keepalived.conf"
	ctl apply - <<<"$REPLY"
	launch ringd lb ringd
}

# keepalived_knows, ringlb_knows HEALTH HEALTH: of servers 1 and 2, in both services.
keepalived_knows() {
	local to n health

	inside lb ipvsadm -Sn
	for to in "$vip" "$vip2"; do
		for n in 1 2; do
			health=$DOWN
			[[ $REPLY != *"$to:80 -r ${backend[n]}:8080 -m -w 1"* ]] || health=$UP
			((health == ${!n})) || return 1
		done
	done
	health=$DOWN
	[[ $REPLY != *"${backend[3]}:8080"* ]] || health=$UP
	(((health == UP) == ($1 == DOWN && $2 == DOWN)))
}

ringlb_knows() {
	answer_is "$1 $2 $DOWN" stats lb "tcp-${vip//[][]/}-80" health &&
		answer_is "$1 $2" stats lb "tcp-${vip2//[][]/}-80" health
}

# failing N...: just these refuse the check. IPVS drops a handshake whose server it
# removes, so clients wait until the balancer knows.
failing() {
	local n refusing=${backend[3]} health=([1]=$UP [2]=$UP)

	for n; do
		refusing+=", ${backend[n]}"
		health[n]=$DOWN
	done
	inside server nft "flush chain inet checks input
		add rule inet checks input ip${family/4/} daddr { ${refusing//[][]/} } tcp dport 8081 reject with tcp reset"
	eventually "${balancer}_knows" "${health[@]}"
}

# served_by VIP PATTERN: which servers get the client's new connections, the set $set (new).
served_by() {
	local n list=()

	# On a port that it has seen, IPVS may follow its old entry.
	act open "${set:-new}" client tcp "$1:80" count 24 from "$client:$((source_port += 24))"
	act reached "${set:-new}"
	for n in 1 2 3; do
		[[ $REPLY != *"${backend[n]}:8080"* ]] || list+=("$n")
	done
	REPLY=${list[*]}
	expect "the servers behind $1" "$REPLY" "$2"
}

# IPVS refuses with ICMP, which can come too early to end any but a blocking connect().
is_refused() {
	inside client bash -c "! : </dev/tcp/${1//[][]/}/80"
	expect "a connection to $1" "$REPLY" '*Connection refused*'
}

clients_see_failure_the_sorry_server_and_recovery_under() {
	local balancer=$1 source_port=20000 first second

	[[ $balancer == keepalived ]] || source_port=21000
	write_configuration
	"start_$balancer"
	failing
	set=kept served_by "$vip" '1 2'
	served_by "$vip2" '@(1|2)'
	first=$REPLY second=$((3 - REPLY))

	note "the persistent client's server fails"
	failing "$first"
	served_by "$vip" "$second"
	served_by "$vip2" "$second"
	act echo kept

	note "both have failed"
	failing 1 2
	served_by "$vip" 3
	is_refused "$vip2"
	act echo kept

	note "they recover, and the persistent client stays where it is"
	failing "$first"
	served_by "$vip" "$second"
	served_by "$vip2" "$second"
	failing
	served_by "$vip" '1 2'
	served_by "$vip2" "$second"
	act echo kept
}

socket_rig
inside server nft 'add table inet checks; add chain inet checks input { type filter hook input priority 0; }'
each_family clients_see_failure_the_sorry_server_and_recovery_under keepalived
each_family clients_see_failure_the_sorry_server_and_recovery_under ringlb
run_cases
