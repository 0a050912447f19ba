image:
  # A released chart names its own registry. From a checkout, say where you pushed the images.
  registry: ""
  repository: nodemend
  # If empty, a released chart runs its own version, pinned by digest.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One is enough: it resumes from the records wherever it starts.
replicas: 1

redis:
  # Run a Redis beside nodemend. Set it to false to use your own, whose URL is NODEMEND_REDIS
  # in the Secret. With neither, nodemend runs one inside its own process.
  enabled: true
  image: redis:7.2-alpine

# Flags of `nodemend run`, such as {region: cn-hangzhou, dry-run: true}.
flags: {}

# An optional Secret whose keys become variables: NODEMEND_PUSH_TOKEN, NODEMEND_NOTIFY,
# NODEMEND_REDIS, ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET.
secretName: nodemend

# Files under /etc/nodemend, by name, for the flags notify-config, bmc-config and cloud-assumptions.
files: {}

# Set both to assume a RAM role, with no stored key.
rrsa:
  roleArn: ""
  providerArn: ""

# The CRDs are upgraded with the chart, and outlive it.
crds: true

# nodemend-agent, as a privileged DaemonSet in the namespace nodemend-agent. Its image is the
# repository above with -agent, and any pull secret must be in that namespace too.
agent:
  enabled: false
  nodeSelector: {}

# Repairs that take more rights. The Jobs run privileged, from the agent's image, in the namespace
# nodemend-jobs, where any pull secret must be too.
repairs:
  # Reset one GPU where that will do, in place of a reboot. Needs the agent.
  resetJob: false
  # Reboot the machines that have no cloud and no BMC.
  rebootJob: false
  # Make the namespace nodemend-jobs for those two. Set it to false if you have applied config/jobs/0-namespace.yaml.
  jobsNamespace: true
  # Let the action replace delete Karpenter's NodeClaims and Cluster API's Machines.
  replace: false

# A ConfigMap of rules that have node-problem-detector report GPU faults.
detectorRules:
  enabled: false
  # Where node-problem-detector runs.
  namespace: kube-system

# A PodMonitor and a PrometheusRule. Needs the Prometheus operator.
monitoring:
  enabled: false
  labels: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}
# These three place Redis too.
priorityClassName: ""
nodeSelector: {}
# It leaves a dead node after 30 s, not 300, so that it can heal that node too.
tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
