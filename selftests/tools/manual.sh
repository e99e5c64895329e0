#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's commands, as they are written, on the network of 'make shell'.
# demo/follow says which blocks of a page are run.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

DEMO=$RINGLB_SRC/selftests/demo

rig() {
	run modprobe bridge
	add_namespaces lb
	build lb
	namespaces+=(client web{1..5})
	# shellcheck disable=SC2016 # for the inner shell
	nsenter --net=/run/netns/lb bash -ec 'source "$0"; build_lab' "$DEMO/lab.sh" ||
		fail "the demo's network was not built"
	# The devices that the pages name.
	plan lb "link add eth0 up type veth" "link add front up type veth peer name back"
	build lb
}

remove_lab() {
	local n

	for n in {1..5}; do
		ip netns pids "web$n"
	done | xargs -r kill -KILL
	rm -rf /run/demo
}

its_commands_work() {
	defer ip -n lb address flush dev eth0
	defer ip netns exec lb nft flush ruleset
	run nsenter --net=/run/netns/lb unshare --mount "$DEMO/follow" "$RINGLB_SRC/$1"
}

trap 'remove_lab; end_test' EXIT
rig
while read -r page; do
	# Without BTF, that page's commands rightly fail.
	[[ $page != docs/xdp.md || -e /sys/kernel/btf/ringlb ]] || continue
	once its_commands_work "$page"
done < <(cd "$RINGLB_SRC" && grep -lE '^ *```(sh|console)$' README.md docs/*.md)
run_cases
