# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Commands to the actor and to ringctl, and checks of what they answer. Answers
# are left in $REPLY. In a PATTERN, '*' and extended globs work, and brackets
# are only brackets.

# Seconds to wait for what must come. Only a failing test waits so long.
PATIENCE=${RINGLB_PATIENCE:-90}

# Pipes, since a subshell cannot use a coprocess.
start_actor() {
	mkfifo "$SCRATCH"/{commands,answers,never}
	"$HERE/actor" "$PATIENCE" <"$SCRATCH/commands" >"$SCRATCH/answers" &
	actor_pid=$!
	exec {to_actor}>"$SCRATCH/commands" {from_actor}<"$SCRATCH/answers" {never}<>"$SCRATCH/never"
}

stop_actor() {
	[[ -v actor_pid ]] || return 0
	kill "$actor_pid"
	wait "$actor_pid"
}

# try COMMAND...: the status says whether it worked.
try() {
	local verdict

	echo "$*" >&"$to_actor"
	read -r -u "$from_actor" verdict REPLY || REPLY="the actor has died"
	[[ $verdict == ok ]]
}

# act COMMAND...: it must work.
act() {
	try "$@" || fail "$*: $REPLY"
}

# matches TEXT PATTERN
matches() {
	# shellcheck disable=SC2053 # a glob
	[[ $1 == ${2//\[/\\[} ]]
}

# expect WHAT TEXT PATTERN
expect() {
	matches "$2" "$3" || fail "$1"$'\n'"  expected: $3"$'\n'"  got:      $2"
}

# holds EXPRESSION: arithmetic that must be true. Give it values, to see them if it is not.
holds() {
	(($1)) || fail "not so: $1"
}

# answers PATTERN COMMAND...
answers() {
	act "${@:2}"
	expect "${*:2}" "$REPLY" "$1"
}

# fails_with ERRNO COMMAND...
fails_with() {
	! try "${@:2}" || fail "${*:2}: worked, and should have failed with $1"
	expect "${*:2}" "$REPLY" "$1*"
}

# pause SECONDS: between two polls, or where time itself is under test.
pause() {
	local _

	read -r -t "$1" -u "$never" _ || true
}

# clock: the time in milliseconds.
clock() {
	REPLY=$((${EPOCHREALTIME/./} / 1000))
}

# eventually CONDITION...: poll a command until its status is 0.
eventually() {
	local deadline=$((SECONDS + PATIENCE))

	until "$@"; do
		((SECONDS < deadline)) || fail "never came true: $*"$'\n'"  last answer: ${REPLY-}"
		pause 0.03
	done
}

answer_is() {
	try "${@:2}" && matches "$REPLY" "$1"
}

# comes_to PATTERN COMMAND...: poll the actor.
comes_to() {
	eventually answer_is "$@"
}

# each_answer PATTERN COMMAND...: the answer has words, and every one matches.
each_answer() {
	local word list

	act "${@:2}"
	read -ra list <<<"$REPLY"
	((${#list[@]})) || fail "${*:2}: the answer is empty"
	for word in "${list[@]}"; do
		expect "${*:2}" "$word" "$1"
	done
}

# distinct COMMAND...: how many different words the answer has.
distinct() {
	local -A seen=()
	local word list

	act "$@"
	read -ra list <<<"$REPLY"
	for word in "${list[@]}"; do
		seen[$word]=1
	done
	REPLY=${#seen[@]}
}

# total SERVICE FIGURE: one of the actor's 'stats', over all the backends.
total() {
	answers '?*' stats lb "$@"
	REPLY=$((${REPLY// /+}))
}

total_is() {
	total "$1" "$2"
	((REPLY == $3))
}

# open_flows N: now, in the usual service.
open_flows() {
	total web flows
	expect "open flows" "$REPLY" "$1"
}

# counter NAME: its value since the case began, or since 'act baseline lb'.
counter() {
	act counters lb all
	[[ " $REPLY" =~ \ $1=([0-9]+) ]] || fail "there is no counter $1"
	REPLY=${BASH_REMATCH[1]}
}

counter_reaches() {
	counter "$1"
	((REPLY >= $2))
}

# counted [NAME=PATTERN]...: 'some' means not zero. There must have been no drop
# or eviction but those that are named.
counted() {
	local all item value

	act counters lb all
	all=" $REPLY "
	for item; do
		[[ $all =~ \ ${item%%=*}=([0-9]+) ]] || fail "there is no counter ${item%%=*}"
		value=${item#*=}
		all=${all/"${BASH_REMATCH[0]}"/}
		expect "the counter ${item%%=*}" "${BASH_REMATCH[1]}" "${value/some/!(0)}"
	done
	[[ ! $all =~ (drop|evict)_[a-z_]+=[1-9][0-9]* ]] || fail "unexpected: ${BASH_REMATCH[0]}"
}

# limit_flows N: the size of the flow table.
limit_flows() {
	act begin lb
	act commit max-flows "$1"
}

configuration() {
	local all

	act config lb
	all=$REPLY
	act info lb generation
	all+=", generation $REPLY"
	act info lb ring-memory
	REPLY="$all, ring memory $REPLY"
}

# Call 'remember' before a change that must fail, and 'unchanged' after it.
remember() {
	configuration
	remembered=$REPLY
}

unchanged() {
	local answer=$REPLY

	configuration
	[[ $REPLY == "$remembered" ]] || fail "it was: $remembered"$'\n'"it is:  $REPLY"
	REPLY=$answer
}

# job_reaches JOB ROUNDS: for 'eventually'. Failed rounds count too.
job_reaches() {
	act progress "$1"
	((${REPLY/ /+} >= $2))
}

# job_goes_on JOB [ROUNDS]: wait for that many whole rounds from now.
job_goes_on() {
	act progress "$1"
	eventually job_reaches "$1" $((${REPLY/ /+} + ${2:-1} + 1))
}

# job_was_clean JOB: stop it; it must have run, and never failed.
job_was_clean() {
	answers '!(0|* *) 0' stop "$1"
}

# all_is_acknowledged NS...: no established TCP socket there waits for an
# acknowledgment, so none is about to send by itself. For 'eventually'.
all_is_acknowledged() {
	local ns

	for ns; do
		inside "$ns" ss -Htno state established
		[[ $REPLY != *timer:* ]] || return 1
	done
}

# run COMMAND...: a program that must succeed.
run() {
	REPLY=$("$@" 2>&1) || fail "$*: status $?"$'\n'"$REPLY"
}

# ctl WORD...: ringctl, on the balancer.
ctl() {
	run ringctl -n lb "$@"
}

# json FILTER WORD...: ringctl's JSON through jq, compact and raw.
json() {
	ctl -j "${@:2}"
	run jq -cr "$1" <<<"$REPLY"
}

# is_healthy NS: 'ringctl doctor' finds no fault there. For 'eventually'.
is_healthy() {
	REPLY=$(ringctl -n "$1" doctor 2>&1)
}
