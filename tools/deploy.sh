#!/usr/bin/env bash
# Usage: deploy.sh print|kubectl|kn|delete, from the root of the repository.
# Renders deploy/knative with $IMAGE, $PULL_SECRETS, the $OVERLAYS, and the NAME=value
# lines of the file $SETTINGS, and does as told in the context $NODEMEND_CONTEXT, or
# else in kubectl's current one.
set -euo pipefail

mode=$1 namespace=nodemend
fail() { echo "error: $*" >&2; exit 1; }
k() { "${KUBECTL:-kubectl}" ${NODEMEND_CONTEXT:+--context "$NODEMEND_CONTEXT"} "$@"; }

command -v "${KUBECTL:-kubectl}" >/dev/null || fail "kubectl is not on PATH; install it"
[[ $mode != kn ]] || command -v kn >/dev/null || fail "kn is not on PATH; install it, or run make deploy"
for variable in IMAGE AGENT_IMAGE ${REDIS_IMAGE:+REDIS_IMAGE}; do
	[[ ${!variable} =~ ^[A-Za-z0-9][A-Za-z0-9._:/@-]*$ ]] || fail "$variable=${!variable} is not the name of an image, such as registry.example.com/nodemend:v1"
done
[[ $PULL_SECRETS =~ ^([a-z0-9.-]+(,[a-z0-9.-]+)*)?$ ]] || fail "PULL_SECRETS takes the names of Secrets, apart by commas"

# kustomize takes only relative paths, so the tree is copied.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R deploy triggers "$work"
mkdir "$work/site" "$work/settings" "$work/objects" "$work/functions"

# kustomize reads the file, and takes a value as it stands: with any quotes or comment.
if [[ -n $SETTINGS ]]; then
	[[ -f $SETTINGS ]] || fail "SETTINGS names $SETTINGS, which is not a file"
	(($(wc -c <"$SETTINGS") <= 65536)) || fail "$SETTINGS is over 64 KiB; SETTINGS names a file of NAME=value lines"
	refuse() {
		local line
		line=$(LC_ALL=C grep -anE -m1 "${@:2}" "$SETTINGS" | cut -d: -f1) || return 0
		fail "$SETTINGS:$line $1"
	}
	refuse "sets a secret, which every function would see; put it in its Secret, as docs/install.md says" \
		'^[^#=]*(NODEMEND_([A-Z_]*_TOKEN|REPAIR_SERVICE|REDIS|NOTIFY)|ALIBABA_CLOUD_(ACCESS_KEY_[A-Z_]*|SECURITY_TOKEN)) *='
	refuse "is not NAME=value in UTF-8, with no export, quotes, spaces or comment" \
		-v $'^[^!-~]*(#.*|[A-Z][A-Z0-9_]*=[^"\'[:space:]]*\r?)?$'
	cp "$SETTINGS" "$work/settings/settings.env"
fi

{
	echo "resources:"
	echo "  - ../deploy/knative"
	# The namespace may hold templates of the user's own, so it is never deleted.
	if [[ $OVERLAYS == *-job* && $mode != delete ]]; then
		cp config/jobs/0-namespace.yaml "$work/site/jobs.yaml"
		echo "  - jobs.yaml"
	fi
	echo "images: [{name: nodemend, newName: '$IMAGE'}, {name: nodemend-agent, newName: '$AGENT_IMAGE'}]"
	echo "patches:"
	# set_in TARGET PATH VALUE
	set_in() { echo "  - {target: {$1}, patch: '- {op: add, path: $2, value: $3}'}"; }
	[[ -z $REDIS_IMAGE ]] || set_in "kind: Deployment, name: nodemend-redis" /spec/template/spec/containers/0/image "\"$REDIS_IMAGE\""
	if [[ -n $PULL_SECRETS ]]; then
		secrets=
		for name in ${PULL_SECRETS//,/ }; do secrets+="{name: \"$name\"}, "; done
		set_in "group: serving.knative.dev" /spec/template/spec/imagePullSecrets "[$secrets]"
		set_in "group: apps" /spec/template/spec/imagePullSecrets "[$secrets]"
		set_in "kind: CronJob" /spec/jobTemplate/spec/template/spec/imagePullSecrets "[$secrets]"
	fi
	echo "components:"
	for overlay in ${OVERLAYS//,/ }; do
		[[ -d deploy/overlays/$overlay ]] || fail "there is no overlay $overlay; choose among: $(cd deploy/overlays && echo *)"
		echo "  - ../deploy/overlays/$overlay"
	done
	if [[ -n $SETTINGS ]]; then
		# The last component, so that it overrides what an overlay sets.
		echo "{kind: Component, configMapGenerator: [{name: nodemend-settings, namespace: $namespace, behavior: merge, envs: [settings.env]}]}" >"$work/settings/kustomization.yaml"
		echo "  - ../settings"
	fi
} >"$work/site/kustomization.yaml"

if [[ $OVERLAYS == *rrsa* ]]; then
	for name in RRSA_ACCOUNT_ID RRSA_CLUSTER_ID; do
		grep -qs "^[^#]*$name=[[:alnum:]]" "$work/settings/settings.env" || fail "the overlay rrsa needs $name in the file that SETTINGS names"
	done
fi

case $mode in
print)
	k kustomize "$work/site"
	exit
	;;
delete)
	[[ -z $(k get crd repairplans.nodemend.io --ignore-not-found --output name) ]] ||
		fail "nodemend may still hold nodes; run nodemend uninstall --remove first"
	k delete --ignore-not-found --kustomize "$work/site"
	# Whether or not OVERLAYS names it this time: a privileged pod must not be left behind.
	k delete --ignore-not-found --filename deploy/overlays/agent/access.yaml
	exit
	;;
esac

installed=$(k get crd services.serving.knative.dev brokers.eventing.knative.dev --ignore-not-found --output name)
[[ $installed == *serving*eventing* ]] || fail "the cluster lacks Knative Serving or Eventing; install both, or use the Helm chart in deploy/chart"

k kustomize "$work/site" --output "$work/objects"
for file in "$work"/objects/*v1_namespace_*; do k apply --filename "$file"; done
[[ $OVERLAYS != *external-redis* || -n $(k --namespace $namespace get secret nodemend-redis --ignore-not-found --output name) ]] ||
	fail "the overlay external-redis needs its URL: kubectl --namespace $namespace create secret generic nodemend-redis --from-file=url=FILE"

mv "$work"/objects/*serving.knative.dev_* "$work/functions"
# Before Redis's Secret, which can't be without its account.
for file in "$work"/objects/*v1_serviceaccount_nodemend-redis.yaml; do [[ ! -f $file ]] || k apply --filename "$file"; done
k apply --filename "$work/objects"
if [[ $mode == kn ]]; then
	for file in "$work"/functions/*; do
		name=${file##*_}
		kn service apply "${name%.yaml}" --namespace $namespace --filename "$file" ${NODEMEND_CONTEXT:+--context "$NODEMEND_CONTEXT"}
	done
else
	k apply --filename "$work/functions"
fi
# An earlier release made these. They go last, so that no pod is ever without K_SINK.
k --namespace $namespace delete sinkbindings.sources.knative.dev nodemend-watch nodemend-ingest --ignore-not-found
echo "Next: apply a policy from config/policies, and run nodemend doctor."
