#!/usr/bin/env bash
# Usage: golangci-lint.sh VERSION PREFIX ARGS...
# Runs the golangci-lint on PATH, or else the one in PREFIX, installing it once.
set -euo pipefail

version=$1 prefix=$2
shift 2

# A cached finding keeps the path at which it was made, and //nolint is then read
# from that path. So no two checkouts may share a cache.
checkout=$(pwd -P | cksum | cut -d ' ' -f 1)
export GOLANGCI_LINT_CACHE=${GOLANGCI_LINT_CACHE:-$prefix-findings}/$checkout

from_conda() {
	local tool
	for tool in micromamba mamba conda; do
		if command -v "$tool" >/dev/null; then
			"$tool" create --yes --quiet --prefix "$prefix" \
				--override-channels --channel conda-forge "golangci-lint=$version"
			return
		fi
	done
	return 1
}

if command -v golangci-lint >/dev/null; then
	exec golangci-lint "$@"
fi
if [[ ! -x $prefix/bin/golangci-lint ]]; then
	echo "Installing golangci-lint $version in $prefix (once)" >&2
	from_conda ||
		GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi
exec "$prefix/bin/golangci-lint" "$@"
