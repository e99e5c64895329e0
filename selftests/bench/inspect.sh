# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # measure sets the parameters
# What an operator's commands cost on a large, full host.

TOP_SAMPLES=20

# Nothing here answers, which doctor may well report.
doctor() {
	ringctl doctor || (($? == 3))
}

measure_inspect() {
	local client user system elapsed

	unit "guest ms among $services services and $flows flows, and top's percent of a CPU"
	start one_way
	aim_at_services
	"${PKTGEN[@]}" >/dev/null
	table_has "$flows"
	client=$(evaluate 'client(0)')

	column=all-flows milliseconds ringctl flows
	column=one-client milliseconds ringctl flows client "$client"
	column=doctor milliseconds doctor
	column=top milliseconds ringctl top interval 100ms count 1
	command time -o spent -f '%U %S %e' ringctl top count $TOP_SAMPLES >/dev/null
	read -r user system elapsed <spent
	result top-cpu "$(evaluate "sprintf(\"%.1f\", 100 * ($user + $system) / $elapsed)")"

	[[ $(ringctl flows client "$client") == *" $client:"* ]]
	column=flush milliseconds ringctl flush s0
	ringctl -j show s0 | jq -e '.flows == 0' >/dev/null
}
