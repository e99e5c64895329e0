# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A real systemd in the guest, as the first process of a PID namespace. It sees
# only the units under test, and none of the machine whose files the guest has.

SYSTEMD_UNITS=$TMPDIR/units
SYSTEMD_LOG=$TMPDIR/systemd.log

# start_systemd UNIT-FILE...: boot into them.
start_systemd() {
	local target

	mkdir -p "$SYSTEMD_UNITS" /run/systemd
	cp "$@" "$SYSTEMD_UNITS"
	for target in sysinit basic; do
		printf '[Unit]\nDefaultDependencies=no\n' >"$SYSTEMD_UNITS/$target.target"
	done
	printf '[Unit]\nWants=%s\n' "${*##*/}" >"$SYSTEMD_UNITS/test.target"
	# A unit's credentials reach it only if /run is shared, as it is after a real boot.
	container=test SYSTEMD_UNIT_PATH=$SYSTEMD_UNITS SYSTEMD_GENERATOR_PATH=/nonexistent \
		unshare --pid --fork --mount-proc sh -c 'mount -t tmpfs tmpfs /run/systemd &&
		mount --make-rshared /run &&
		exec /lib/systemd/systemd --unit=test.target --log-target=console' &>"$SYSTEMD_LOG" &
}

# manage WORD...: systemctl, for that systemd.
manage() {
	nsenter --target "$(pgrep -ox systemd)" --pid --mount systemctl "$@"
}

eventually() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.5
	done
}
