# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Fill a cache entry with a distribution's kernel. Needs apt.sh.

# The directory that is being filled will be renamed to this.
final_place() {
	echo "${PWD%.part}"
}

# Keep what a guest without hardware can use, uncompressed: under emulation,
# decompressing a module takes longer than loading it.
keep_modules() {
	local from=$1 part

	mkdir modules
	cp "$from"/modules.{builtin*,order} modules/
	(
		cd "$from" || exit
		shopt -s nullglob
		for part in kernel/{net,lib,crypto,arch/x86/{crypto,lib}} \
			kernel/fs/{9p,overlayfs,netfs,fscache} \
			kernel/drivers/{virtio,char/virtio_console.ko*} \
			kernel/drivers/net/{*.ko*,bonding,ipvlan,vxlan,wireguard}; do
			[[ ! -e $part ]] || cp -rl --parents "$part" "$OLDPWD/modules"
		done
	)
	find modules -name '*.ko.xz' -print0 | xargs -0 -r -P "$(nproc)" -n 64 unxz -f
	find modules -name '*.ko.zst' -print0 | xargs -0 -r unzstd -qf --rm
}

# link_headers PACKAGE: Debian's headers name their other half by its installed path.
link_headers() {
	sed -i "s|/usr/src/|$(final_place)/usr/src/|" "usr/src/$1/Makefile"
	ln -s "usr/src/$1" headers
}

# Another suite's headers need that suite's compiler, and both it and kbuild's
# programs need that suite's C library. Unpack them, and link them to it.
bring_compiler() {
	local root libraries packages file

	root=$(final_place)
	libraries=$root/usr/lib/x86_64-linux-gnu:$root/lib/x86_64-linux-gnu
	packages=$(dependencies '^(gcc|linux-compiler|linux-kbuild)-' "$1")
	# shellcheck disable=SC2086 # one package a word
	unpack_with_dependencies $packages
	local loader=({usr/,}lib/x86_64-linux-gnu/ld-linux-x86-64.so.2)

	[[ -f ${loader[0]} ]] || loader=("${loader[1]}")
	find usr -type f -executable \( -path 'usr/bin/x86_64-linux-gnu-*' -o -path '*/gcc/*' \
		-o -path '*/linux-kbuild-*' -o -name pahole \) | while read -r file; do
		patchelf --print-interpreter "$file" &>/dev/null || continue
		patchelf --set-interpreter "$root/${loader[0]}" "$file"
		patchelf --force-rpath --set-rpath "$libraries" "$file"
	done
	echo "override CROSS_COMPILE = $root/usr/bin/x86_64-linux-gnu-" >>headers/.kernelvariables
	[[ ! -f usr/bin/pahole ]] || echo "override PAHOLE = $root/usr/bin/pahole" >>headers/.kernelvariables
}

# stock_kernel SUITE METAPACKAGE...: the first of these that the suite has. An
# empty SUITE is this machine's own.
stock_kernel() {
	local suite=$1 meta image release parts modules

	[[ debian-$suite != "$SYSTEM" ]] || suite=''
	if [[ -n $suite ]]; then
		"$SRC/scripts/deps" suite
		use_suite "$suite"
	fi
	meta=$(with_lists first_known "${@:2}")
	# If apt's lists are stale, this finds out before a version is chosen.
	unpack "$meta"
	image=$(dependencies '^linux-image-[0-9]' "$meta")
	release=${image#linux-image-}
	parts=$(dependencies '^linux-(base|binary|modules|headers|kbuild)-[0-9]' \
		"$image" "linux-headers-$release")

	# shellcheck disable=SC2086 # one package a word
	unpack "$image" "linux-headers-$release" $parts
	echo "$release" >release
	modules=$(find . -type d -path "*/lib/modules/$release")
	if [[ -f $modules/vmlinuz && ! -L $modules/vmlinuz ]]; then
		mv "$modules/vmlinuz" vmlinuz
	else
		mv "boot/vmlinuz-$release" vmlinuz
	fi
	keep_modules "$modules"
	rm -rf "$modules"
	link_headers "linux-headers-$release"
	[[ -z $suite ]] || bring_compiler "linux-headers-$release"
	rm -rf apt boot etc usr/share var
}
