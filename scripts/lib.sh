# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and helpers shared by the scripts that run outside the guest.

set -euo pipefail

SRC=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD=$(realpath -m "${BUILD:-$SRC/build}")
CACHE=${RINGLB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ringlb}
# The status of selftests/vm/run after a crash that another boot may well not have.
EMULATOR_CRASHED=123
export BUILD

# Such as debian-bookworm.
# shellcheck source=/dev/null
SYSTEM=$(source /etc/os-release && echo "$ID-${VERSION_CODENAME:-}")
case $SYSTEM in
debian-bookworm | debian-trixie) DEFAULT_KERNEL=6.12 STOCK_KERNELS=(6.1 6.12 newest rt) ;;
*) DEFAULT_KERNEL=own STOCK_KERNELS=(own) ;;
esac

# Debian keeps depmod and modprobe off an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

# The top Makefile's variables and job server must not reach other makes.
unset MAKEFLAGS MAKELEVEL MFLAGS

note() {
	echo "${0##*/}: $*" >&2
}

die() {
	note "$*"
	exit 2
}

# /dev/kvm can exist, under another hypervisor, and still not run a kernel.
kvm_works() {
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# locked FILE COMMAND...: run COMMAND in a subshell that holds FILE's lock.
locked() {
	mkdir -p "$(dirname "$1")"
	(
		flock 9
		"${@:2}" 9>&-
	) 9>"$1"
}

# cached NAME COMMAND...: print the path of a cache entry, which COMMAND fills
# on first use. COMMAND runs in an empty directory that is renamed into place
# only on success, so an entry that exists is whole.
cached() {
	[[ -d $CACHE/$1 ]] || locked "$CACHE/.$1.lock" fill_cache "$@" >&2
	echo "$CACHE/$1"
}

fill_cache() {
	local entry=$CACHE/$1

	[[ ! -d $entry ]] || return 0
	rm -rf "$entry.part"
	mkdir "$entry.part"
	cd "$entry.part"
	"${@:2}"
	mv "$entry.part" "$entry"
}

# untar_kernel ''|newest OPTION...: that kernel's source, into the current directory.
untar_kernel() {
	local source

	source=$("$SRC/scripts/fetch" source ${1:+"$1"})
	tar -x -f "$source"/linux.tar.* --strip-components=1 "${@:2}"
}

# Without this, a failure inside $(...) would go unnoticed.
shopt -s inherit_errexit
