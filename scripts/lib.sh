# shellcheck shell=bash
# Shared by the set-up scripts. Written for bash 3.2, which macOS ships.
set -euo pipefail

: "${CACHE:?run this through make}"

say() { printf '==> %s\n' "$*" >&2; }

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

mac() { [ "$(uname -s)" = Darwin ]; }

# shown prints a command and then runs it.
shown() {
	say "$*"
	"$@"
}

# logged runs a command quietly, and shows the end of its output if it fails.
logged() {
	mkdir -p "$CACHE"
	"$@" >"$CACHE/setup.log" 2>&1 || {
		tail -n 30 "$CACHE/setup.log" >&2
		die "$1 failed; its whole output is in $CACHE/setup.log"
	}
}

# once STAMP KEY COMMAND... runs COMMAND unless it has already finished for this KEY.
once() {
	local stamp=$CACHE/stamps/$1 key=$2
	shift 2
	[ "$(cat "$stamp" 2>/dev/null)" != "$key" ] || return 0
	mkdir -p "$CACHE/stamps"
	rm -f "$stamp"
	"$@"
	printf '%s\n' "$key" >"$stamp"
}

# verify SUM FILE stops unless FILE has that SHA-256.
verify() {
	local tool=(shasum -a 256) sum
	if have sha256sum; then tool=(sha256sum); fi
	sum=$("${tool[@]}" <"$2")
	[ "${sum%% *}" = "$1" ] || die "$2 has the wrong checksum; run make again to fetch it anew"
}

download() { curl --fail --location --progress-bar --connect-timeout 20 --retry 2 --output "$2" "$1"; }

# conda_prefix DIR SPEC... installs conda-forge packages in a folder of their own.
conda_prefix() {
	local prefix=$1 mamba=micromamba platform
	shift
	if ! have micromamba; then
		mamba=$CACHE/micromamba
		case $(uname -sm) in
		"Linux x86_64") platform=linux-64 ;;
		"Linux aarch64") platform=linux-aarch64 ;;
		"Darwin arm64") platform=osx-arm64 ;;
		*) die "conda-forge has no builds for $(uname -sm)" ;;
		esac
		if [ ! -x "$mamba" ]; then
			say "Downloading micromamba"
			local url=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-$platform
			download "$url" "$mamba.part"
			verify "$(download "$url.sha256" - | cut -c1-64)" "$mamba.part"
			chmod +x "$mamba.part"
			mv "$mamba.part" "$mamba"
		fi
	fi
	say "Installing $* from conda-forge"
	rm -rf "$prefix"
	logged "$mamba" create --yes --root-prefix "$CACHE/conda" --prefix "$prefix" --override-channels -c conda-forge "$@"
}
