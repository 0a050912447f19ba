#!/usr/bin/env bash
# Runs each fuzz target of the packages for the given time or count; go test takes only one at once.
set -euo pipefail

time=$1
shift
for dir in $(go list -f '{{.Dir}}' "$@"); do
	for target in $(grep -ho '^func Fuzz[A-Za-z0-9_]*' "$dir"/*.go | cut -d' ' -f2); do
		echo "==> ${dir#"$PWD"/} $target"
		go test "$dir" -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 2s
	done
done
