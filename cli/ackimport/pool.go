package ackimport

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/text/userfile"
)

const (
	maxParallelField = "max_parallel_repairing_nodes"
	fuseField        = "max_unhealthy_nodes_threshold"
)

// olderFields set up ACK's earlier auto repair, which has no policies.
var olderFields = []string{"approval_required", "restart_node"}

// limits are a pool's own in ACK, and a policy's in nodemend. Each is a count, a percentage, or empty for the default.
type limits struct{ maxParallel, fuse string }

type ackPool struct {
	id, name, policyID string
	limits             limits
	off                bool
}

func (p ackPool) String() string {
	return "node pool " + text.Clean(cmp.Or(p.name, p.id, "without a name"), 100)
}

func (im *importer) readPool(v *userfile.Value) {
	info, management := cmp.Or(v.Get("nodepool_info"), v), cmp.Or(block(v.Get("management")), v)
	pool := ackPool{
		id:   bareID(im.text(cmp.Or(info.Get("nodepool_id"), info.Get("node_pool_id"), info.Get("id")))),
		name: im.text(cmp.Or(info.Get("node_pool_name"), info.Get("name"))),
	}
	for _, key := range []string{"enable", "auto_repair"} {
		pool.off = pool.off || management.Get(key) != nil && !im.flag(management.Get(key))
	}
	settings := settingsOf(v)
	pool.off = pool.off || settings == nil && management.Get("auto_repair") == nil
	if im.is(settings, userfile.Map) {
		im.mention(settings, append([]string{"auto_repair_policy_id", maxParallelField, fuseField}, olderFields...))
		pool.policyID = bareID(im.text(settings.Get("auto_repair_policy_id")))
		pool.limits = limits{im.readLimit(settings.Get(maxParallelField), "1"), im.readLimit(settings.Get(fuseField), "100%")}
		for _, key := range olderFields {
			if im.flag(settings.Get(key)) && !pool.off {
				im.note("Not carried over: %s of the %s; the policy's steps say what needs approval and what may reboot.", key, pool)
			}
		}
	}
	if pool.id == "" || !slices.ContainsFunc(im.pools, func(other ackPool) bool { return other.id == pool.id }) {
		im.pools = append(im.pools, pool)
	}
}

var limitPattern = regexp.MustCompile(`^([1-9][0-9]{0,5}|(100|[1-9][0-9]?)%)$`)

// readLimit returns "" for ACK's default.
func (im *importer) readLimit(v *userfile.Value, usual string) string {
	limit := im.text(v)
	if limit == "" || limit == usual {
		return ""
	}
	if !limitPattern.MatchString(limit) {
		im.refuse(v.Problem("must be a count of at least 1, or a percentage from 1%% to 100%%"))
	}
	return limit
}

// serves reports whether the pool uses the policy. Ids that don't exist yet can't match, so a sole policy takes such a pool.
func (im *importer) serves(p ackPolicy, pool ackPool) bool {
	if p.id != "" && pool.policyID != "" {
		return p.id == pool.policyID
	}
	if pool.id != "" && len(p.poolIDs) > 0 {
		return slices.Contains(p.poolIDs, pool.id)
	}
	return len(im.policies) == 1 && (len(im.pools) == 1 || p.id == "")
}

// bind makes a RepairPolicy for each policy and each set of limits among its pools.
func (im *importer) bind() []*api.RepairPolicy {
	for _, pool := range im.pools {
		if pool.off {
			im.note("The %s is left out, as its auto repair is off.", pool)
		} else if !slices.ContainsFunc(im.policies, func(p ackPolicy) bool { return im.serves(p, pool) }) {
			im.note("The %s is left out, as its policy (%s) is not in the input.", pool, text.Clean(cmp.Or(pool.policyID, "none named"), 100))
		}
	}
	var made []*api.RepairPolicy
	for _, p := range im.policies {
		for _, g := range im.groupsOf(p) {
			made = append(made, im.build(p, g, freeName(p.name, made)))
		}
	}
	return made
}

// group is the pools of one policy that have the same limits.
type group struct {
	limits  limits
	poolIDs []string
}

func (im *importer) groupsOf(p ackPolicy) []group {
	var groups []group
	add := func(l limits, id string) {
		i := slices.IndexFunc(groups, func(g group) bool { return g.limits == l })
		if i < 0 {
			i, groups = len(groups), append(groups, group{limits: l})
		}
		if id != "" {
			groups[i].poolIDs = append(groups[i].poolIDs, id)
		}
	}
	for _, pool := range im.pools {
		if !pool.off && im.serves(p, pool) {
			add(pool.limits, pool.id)
		}
	}
	const defaults = "Where a node pool's settings were not given, ACK's defaults apply: one node at a time, and no fuse."
	for _, id := range p.poolIDs {
		if !slices.ContainsFunc(im.pools, func(pool ackPool) bool { return pool.id == id }) {
			im.note(defaults)
			add(limits{}, id)
		}
	}
	if len(groups) == 0 {
		im.note(defaults)
		add(limits{}, "")
	}
	return groups
}

func (im *importer) build(p ackPolicy, g group, name string) *api.RepairPolicy {
	chosen := metav1.LabelSelectorRequirement{Key: policy.DefaultPoolLabel, Operator: metav1.LabelSelectorOpIn, Values: g.poolIDs}
	if len(g.poolIDs) == 0 {
		kind := "Lingjun node"
		chosen = metav1.LabelSelectorRequirement{Key: alibaba.LingjunLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{"true"}}
		if !p.lingjun {
			kind, chosen.Operator = "node that isn't Lingjun's", metav1.LabelSelectorOpNotIn
		}
		im.note("%s selects every %s, as the input has no id of a node pool for it. Narrow its nodeSelector: a node that two policies select is left alone.", name, kind)
	}
	return &api.RepairPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: "RepairPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: api.RepairPolicySpec{
			Mode: api.Observe, NodeSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{chosen}},
			MaxParallel: limitOf(g.limits.maxParallel), Fuse: cmp.Or(limitOf(g.limits.fuse), new(policy.NoLimit)),
			MaxOutOfService: new(policy.NoLimit), Probation: "0s", Repeats: api.Repeats{Count: new(0)}, Rules: p.rules,
		},
	}
}

func limitOf(limit string) *intstr.IntOrString {
	if limit == "" {
		return nil
	}
	return new(intstr.Parse(limit))
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// freeName makes of ACK's name, which may be any text, one that Kubernetes takes and that isn't in use.
func freeName(wanted string, made []*api.RepairPolicy) string {
	stem := notInName.ReplaceAllString(strings.ToLower(wanted), "-")
	stem = cmp.Or(strings.Trim(fmt.Sprintf("%.56s", stem), "-"), "ack")
	name := stem
	for n := 2; slices.ContainsFunc(made, func(p *api.RepairPolicy) bool { return p.Name == name }); n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	return name
}
