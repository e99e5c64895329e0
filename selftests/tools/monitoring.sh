#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The alert rules and the dashboard, held against what ringd serves. scripts/lint runs promtool.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"

ALERTS=$RINGLB_SRC/userspace/dist/alerts.yml
DASHBOARD=$RINGLB_SRC/userspace/dist/dashboard.json

scrape() {
	REPLY=$(nsenter --net=/run/netns/lb curl -fsS http://127.0.0.1:9782/metrics 2>&1) &&
		[[ $REPLY == *'ringlb_peer_up{'* ]]
}

every_metric_that_they_name_is_served() {
	local served metric

	service tcp
	act open one client tcp "$vip:80"
	(umask 077 && head -c 32 /dev/urandom >"$SCRATCH/key")
	launch ringd lb ringd --key "$SCRATCH/key" --peer "${backend[1]}"
	eventually scrape
	served=$'\n'$REPLY
	run grep -oh 'ringlb_[a-z_]*' "$ALERTS" "$DASHBOARD"
	for metric in $REPLY; do
		[[ $served == *$'\n'"$metric"[\ \{]* ]] || fail "ringd does not serve $metric"
	done
}

socket_rig
once every_metric_that_they_name_is_served
run_cases
