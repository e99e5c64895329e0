# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Download packages and unpack them into the current directory, without root.

APT=(apt-get -qq -o APT::Sandbox::User="$(id -un)")

# with_lists COMMAND...: apt's lists may be missing or stale, so if COMMAND
# fails, refresh them and try it again.
with_lists() {
	"$@" 2>/dev/null && return
	[[ -v private_lists ]] || "$SRC/scripts/deps" --update
	"$@"
}

extract() {
	local deb

	for deb; do
		dpkg -x "$deb" .
		rm "$deb"
	done
}

# unpack PACKAGE...
unpack() {
	note "downloading $*"
	with_lists "${APT[@]}" download "$@" || die "apt cannot download $*"
	extract ./*.deb
}

# unpack_with_dependencies PACKAGE...: down to the C library. Only after use_suite.
unpack_with_dependencies() {
	note "downloading $*, with dependencies"
	"${APT[@]}" install --download-only --no-install-recommends "$@"
	extract apt/archives/*.deb
}

# dependencies PATTERN [OPTION]... PACKAGE...: those of their dependencies that match.
dependencies() {
	apt-cache depends --important "${@:2}" | sed -n 's/^[ |]*Depends: //p' | sort -u |
		grep -E "$1" || die "nothing like $1 is needed by: ${*:2}"
}

# first_known PACKAGE...: the first that apt has.
first_known() {
	local package

	for package; do
		[[ $(apt-cache policy "$package") != *'Candidate: '[0-9]* ]] || { echo "$package" && return; }
	done
	note "apt has none of: $*"
	return 1
}

# archive_of LABEL: its address, if it is among apt's sources.
archive_of() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" 'Identifier: Packages' |
		sed -n 1p | grep .
}

# use_suite SUITE [ARCH]: from now on, take packages from that suite of Debian.
# apt gets its own lists, in ./apt, so this machine's sources stay as they are.
use_suite() {
	local suite=$1 base=${1%-backports} arch=${2:-amd64} archive security
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"

	unset APT_CONFIG private_lists
	archive=$(with_lists archive_of Debian) ||
		die "this needs Debian's $suite, and none of apt's sources is Debian's archive"
	rm -rf apt
	mkdir -p apt/{lists,archives}/partial apt/none
	{
		echo "$deb $archive $base main"
		! security=$(archive_of Debian-Security) || echo "$deb $security $base-security main"
		[[ $suite == "$base" ]] || echo "$deb $archive $suite main"
	} >apt/sources.list
	printf 'Package: *\nPin: release n=%s\nPin-Priority: 990\n' "$base-backports" >apt/preferences
	cat >apt/config <<-EOT
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "$PWD/apt/none";
		Dir::Etc::Preferences "$PWD/apt/preferences";
		Dir::Etc::PreferencesParts "$PWD/apt/none";
		Dir::State::Lists "$PWD/apt/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$PWD/apt";
	EOT
	export APT_CONFIG=$PWD/apt/config
	private_lists=1
	"${APT[@]}" -o Acquire::Languages=none --error-on=any update ||
		die "apt cannot read $suite from $archive; is debian-archive-keyring up to date?"
}
