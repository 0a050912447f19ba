#!/usr/bin/env bash
# Usage: release.sh image|dist|release|push, from the root of the repository. The Makefile sets its variables.
# Writes to $DIST the images, the archives or a whole release, or pushes the images that are there.
set -euo pipefail

fail() { echo "error: $*" >&2; exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$DIST"
out=$(cd "$DIST" && pwd)
export COPYFILE_DISABLE=1 # Or macOS's tar adds files of its own.

made=()
wrote() { made+=("$1"); echo "Wrote $DIST/$1" >&2; }
sums() { if command -v sha256sum >/dev/null; then (cd "$out" && sha256sum "$@"); else (cd "$out" && shasum -a 256 "$@"); fi; }

# build OS/ARCH PROGRAM
build() {
	[[ ! -e $work/$1/$2 ]] || return 0
	echo "Building $2 for $1" >&2
	mkdir -p "$work/$1"
	CGO_ENABLED=0 GOOS=${1%/*} GOARCH=${1#*/} go build -o "$work/$1/" \
		-ldflags "-s -w -X github.com/nodemend/nodemend/shared/version.release=$VERSION" "./cmd/$2"
}

# image PROGRAM NAME ARCHIVE sets $digest.
image() {
	local binaries=() platform
	for platform in $IMAGE_PLATFORMS; do
		build "$platform" "$1"
		binaries+=("$platform=$work/$platform/$1")
	done
	digest=$(go run ./tools/image pack "$work/$1" "$2" "${binaries[@]}")
	tar -cf "$out/$3" -C "$work/$1" oci-layout index.json blobs
	wrote "$3"
}

images() {
	image nodemend-agent "$AGENT_IMAGE" nodemend-agent-image.tar
	agent_digest=$digest
	image nodemend-server "$IMAGE" nodemend-image.tar
}

push() {
	local archive
	for archive in nodemend-image.tar nodemend-agent-image.tar; do
		[[ -f $out/$archive ]] || fail "there is no $DIST/$archive; run make image or make release first"
		mkdir "$work/$archive"
		tar -xf "$out/$archive" -C "$work/$archive"
		go run ./tools/image push "$work/$archive"
	done
}

archive_of() { echo "nodemend_${VERSION}_${1/\//_}.$([[ $1 == windows/* ]] && echo zip || echo tar.gz)"; }

# Beside the programs are the files that the manual's commands name, at the same paths.
archives() {
	local platform archive files
	for platform in $DIST_PLATFORMS; do
		archive=$(archive_of "$platform") files=$work/archives/$platform
		mkdir -p "$files/deploy"
		build "$platform" nodemend
		cp -R LICENSE config "$files"
		cp -R deploy/ram deploy/monitoring "$files/deploy"
		find "$files" \( -name '*.go' -o -name '*_test.yaml' -o -name testdata \) -prune -exec rm -r {} +
		cp "$work/$platform/nodemend$(GOOS=${platform%/*} go env GOEXE)" "$files"
		if [[ $platform == linux/* ]]; then
			build "$platform" nodemend-agent
			cp "$work/$platform/nodemend-agent" "$files"
		fi
		chmod -R a+rX "$files"
		rm -f "$out/$archive"
		if [[ $platform == windows/* ]]; then
			(cd "$files" && zip --quiet --recurse-paths "$out/$archive" -- *)
		else
			(cd "$files" && tar -czf "$out/$archive" -- *)
		fi
		wrote "$archive"
	done
}

# The chart in the repository knows no image. The packaged one has this release's as its default.
chart() {
	local name=${IMAGE%:*}
	cp -RL deploy/chart "$work/chart"
	sed -e "s|^  registry: .*|  registry: ${name%/*}|" -e "s|^  repository: .*|  repository: ${name##*/}|" deploy/chart/values.yaml >"$work/chart/values.yaml"
	cat >>"$work/chart/Chart.yaml" <<-EOF
		home: $HOMEPAGE
		annotations: {nodemend.io/digest: "$digest", nodemend.io/digest-agent: "$agent_digest"}
	EOF
	chart=nodemend-${VERSION#v}.tgz
	"$HELM" package "$work/chart" --version "${VERSION#v}" --app-version "${IMAGE##*:}" --destination "$out" >/dev/null
	wrote "$chart"
}

manifests() {
	render() { "$HELM" template nodemend "$out/$chart" --namespace nodemend --kube-version 1.31.0 "$@"; }
	{ cat deploy/knative/namespace.yaml && render; } >"$out/install.yaml"
	wrote install.yaml
	IMAGE=$IMAGE@$digest OVERLAYS='' SETTINGS='' PULL_SECRETS='' REDIS_IMAGE='' bash tools/deploy.sh print >"$out/install-knative.yaml"
	wrote install-knative.yaml
	render --set agent.enabled=true --show-only templates/agent.yaml >"$out/install-agent.yaml"
	wrote install-agent.yaml
}

krew() {
	local platform archive program
	cat <<-EOF
		apiVersion: krew.googlecontainertools.github.com/v1alpha2
		kind: Plugin
		metadata:
		  name: nodemend
		spec:
		  version: $VERSION
		  homepage: $HOMEPAGE
		  shortDescription: See and steer the repair of broken nodes
		  description: |
		    Shows which nodes are broken and why a repair waits, and lets you approve,
		    hold or ask for one. The healer itself is installed in the cluster.
		  platforms:
	EOF
	for platform in $DIST_PLATFORMS; do
		archive=$(archive_of "$platform") program=nodemend$(GOOS=${platform%/*} go env GOEXE)
		cat <<-EOF
			    - selector: {matchLabels: {os: ${platform%/*}, arch: ${platform#*/}}}
			      uri: $HOMEPAGE/releases/download/$VERSION/$archive
			      sha256: "$(sums "$archive" | cut -d ' ' -f 1)"
			      files: [{from: $program, to: .}, {from: LICENSE, to: .}]
			      bin: $program
		EOF
	done
}

# One for each program, read from the binary itself. The first platform stands for all.
sboms() {
	local program platform=${IMAGE_PLATFORMS%% *}
	for program in nodemend nodemend-server nodemend-agent; do
		build "$platform" "$program"
		"$CYCLONEDX" bin -json -std -version "$VERSION" -output "$out/$program.cdx.json" "$work/$platform/$program"
		wrote "$program.cdx.json"
	done
}

checksums() {
	sums "${made[@]}" >"$out/SHA256SUMS"
	wrote SHA256SUMS
}

case $1 in
image)
	images
	[[ $PUSH != 1 ]] || push
	;;
dist)
	archives
	checksums
	;;
push) push ;;
release)
	[[ $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || fail "VERSION=$VERSION is not the number of a release; tag the commit, or set one such as v1.2.3"
	[[ $IMAGE =~ ^[a-z0-9][a-z0-9._:/-]*/[a-z0-9._-]+:[A-Za-z0-9._-]+$ ]] || fail "IMAGE=$IMAGE is not REGISTRY/NAME:TAG, with a name in lower case"
	[[ $AGENT_IMAGE == "${IMAGE%:*}-agent:${IMAGE##*:}" ]] || fail "the chart names the agent's image after IMAGE; leave AGENT_IMAGE out"
	# All that is there gets published.
	[[ -z $(ls -A "$out") ]] || fail "$DIST is not empty; remove it, or set DIST to another directory"
	tool() { go run ./sim/servers/fetch "$1" | sed -E 's/^[^ ]+ +//'; }
	HELM=$(tool helm)
	KUBECTL=$(tool kubectl)
	export KUBECTL
	images
	archives
	chart
	manifests
	krew >"$out/krew.yaml"
	wrote krew.yaml
	sboms
	checksums
	[[ $PUSH != 1 ]] || push
	;;
esac
