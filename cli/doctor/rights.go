package doctor

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodemend/nodemend/deploy"
	"github.com/nodemend/nodemend/shared/kube/manifest"
	"github.com/nodemend/nodemend/shared/text"
)

type right = authorizationv1.ResourceAttributes

// rights asks the API server whether each account may do what the shipped roles give it.
func (e *exam) rights(ctx context.Context) {
	healers := e.healers()
	if len(healers) == 0 {
		all := neededRights("")[oneProcess]
		// It can do without the Leases.
		e.review(ctx, "", slices.DeleteFunc(all, func(r right) bool { return r.Resource == "leases" }))
		e.ok("you have every right that `nodemend run` needs")
		return
	}
	for _, healer := range healers {
		needed := neededRights(healer.Metadata.Namespace)
		for _, account := range slices.Sorted(maps.Keys(needed)) {
			if (account == oneProcess) == (healer.Metadata.Name == oneProcess) &&
				!e.review(ctx, "system:serviceaccount:"+healer.Metadata.Namespace+":"+account, needed[account]) {
				return
			}
		}
	}
	e.ok("every service account has the rights that it needs")
}

// review checks a user's rights, or the caller's for no user. It returns false if it may not ask.
func (e *exam) review(ctx context.Context, user string, needed []right) bool {
	var lacking []string
	for _, r := range needed {
		allowed, err := e.allowed(ctx, user, r)
		if err != nil {
			e.unreadable("the rights of service accounts", err)
			return false
		}
		if !allowed {
			lacking = append(lacking, r.Verb+" "+strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/"))
		}
	}
	switch {
	case len(lacking) > 0 && user == "":
		e.note(Warning, "give `nodemend run` a kubeconfig that may", "you may not %s", text.List(lacking, named))
	case len(lacking) > 0:
		e.note(Failed, "deploy again, which restores the roles and bindings", "%s may not %s", user, text.List(lacking, named))
	}
	return true
}

func (e *exam) allowed(ctx context.Context, user string, r right) (bool, error) {
	client, err := e.Cluster.REST(authorizationv1.SchemeGroupVersion)
	if err != nil {
		return false, err
	}
	review := authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{ResourceAttributes: &r, User: user}}
	resource := "subjectaccessreviews"
	if user == "" {
		resource = "self" + resource
	}
	body, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	result := client.Post().Resource(resource).SetHeader("Content-Type", "application/json").Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return false, err
	}
	raw, _ := result.Raw()
	err = json.Unmarshal(raw, &review)
	return review.Status.Allowed, err
}

// neededRights reads the shipped roles, by service account. The one process needs them all.
func neededRights(namespace string) map[string][]right {
	needed := map[string][]right{}
	for kind, scope := range map[string]string{"ClusterRole": "", "Role": namespace} {
		// Neither can fail: the file is in the binary, and tested.
		roles, _ := manifest.Select[rbacv1.Role](deploy.Roles, "", kind)
		bindings, _ := manifest.Select[rbacv1.RoleBinding](deploy.Roles, "", kind+"Binding")
		for _, binding := range bindings {
			role := roles[slices.IndexFunc(roles, func(r rbacv1.Role) bool { return r.Name == binding.RoleRef.Name })]
			for _, subject := range append(binding.Subjects, rbacv1.Subject{Name: oneProcess}) {
				needed[subject.Name] = append(needed[subject.Name], rightsOf(role, scope)...)
			}
		}
	}
	for account, rights := range needed {
		slices.SortFunc(rights, func(a, b right) int { return strings.Compare(a.String(), b.String()) })
		needed[account] = slices.Compact(rights)
	}
	return needed
}

func rightsOf(role rbacv1.Role, namespace string) (rights []right) {
	for _, rule := range role.Rules {
		for _, path := range rule.Resources {
			resource, subresource, _ := strings.Cut(path, "/")
			for _, verb := range rule.Verbs {
				rights = append(rights, right{
					Namespace: namespace, Group: rule.APIGroups[0], Resource: resource, Subresource: subresource,
					Verb: verb, Name: strings.Join(rule.ResourceNames, ""),
				})
			}
		}
	}
	return rights
}
