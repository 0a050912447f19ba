package ingest

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/pass"
)

// desk files the reports of one request.
type desk struct {
	env    pass.Env
	limits *limits
	// nodeNames is all of them, sorted, or empty. It suggests another for an unknown name, and spares a pass for each of the rest.
	nodeNames []string
	unknown   int
}

const (
	// maxSuggestions bounds the comparisons with every node's name.
	maxSuggestions = 3
	// manyUnknown names cost about as many requests as the list of a large cluster's nodes.
	manyUnknown = 50
)

func (in *ingester) newDesk() *desk { return &desk{env: in.env, limits: in.limits} }

// file writes a report to its node's record, and says what became of it.
func (d *desk) file(ctx context.Context, rep report) (string, error) {
	if _, listed := slices.BinarySearch(d.nodeNames, rep.node); len(d.nodeNames) > 0 && !listed || len(validation.IsDNS1123Subdomain(rep.node)) > 0 {
		return d.noSuchNode(ctx, rep)
	}
	var outcome string
	found := false
	err := d.env.RunUntilSaved(ctx, rep.node, func(_ context.Context, p *pass.Pass) error {
		if found = p.Node != nil; !found {
			return nil
		}
		definition, err := reportable(p.Catalogue(), rep.fault)
		if err == nil {
			outcome = rep.apply(p.View, definition)
		}
		return err
	})
	switch {
	case err != nil:
		return "", err
	case !found:
		return d.noSuchNode(ctx, rep)
	}
	return fmt.Sprintf("%s on %s: %s", rep.fault, rep.node, outcome), nil
}

func (d *desk) noSuchNode(ctx context.Context, rep report) (string, error) {
	if d.unknown++; d.unknown == 1 && d.limits.lists.AllowN(d.env.Now(), 1) || d.unknown == manyUnknown && d.nodeNames == nil {
		if d.env.Cluster.EachNode(ctx, func(node *corev1.Node) { d.nodeNames = append(d.nodeNames, node.Name) }) != nil {
			d.nodeNames = nil // The refusal stands without a suggestion. Part of the list would refuse the other nodes.
		}
	}
	if rep.claim == resolved {
		return fmt.Sprintf("%.100s on %.253s: nothing to resolve, as there is no such node", rep.fault, rep.node), nil
	}
	remedy := "use a name that kubectl get nodes shows"
	if d.unknown <= maxSuggestions {
		remedy = didYouMean(rep.node, d.nodeNames, remedy)
	}
	return "", problem(http.StatusUnprocessableEntity, "there is no node %.253q; %s", rep.node, remedy)
}

// reportable finds a fault that a detector could have raised.
func reportable(catalogue faults.Catalogue, name string) (*faults.Definition, error) {
	definition := catalogue.Find(name)
	if slices.Contains(faults.KubeletConditions, corev1.NodeConditionType(name)) {
		definition = &faults.Definition{Owner: faults.ByKubelet}
	}
	if definition == nil {
		var names []string
		for _, d := range catalogue {
			if d.Owner == faults.ByDetector {
				names = append(names, d.Name)
			}
		}
		return nil, problem(http.StatusUnprocessableEntity, "%.100q is no fault of the catalogue or of the node's policy; %s", name,
			didYouMean(name, names, "define it under spec.faults in the policy"))
	}
	if definition.Owner != faults.ByDetector {
		return nil, problem(http.StatusUnprocessableEntity,
			"%s can't be reported, as only %s raises it; to ask for a repair, use nodemend repair", name, definition.Owner)
	}
	return definition, nil
}
