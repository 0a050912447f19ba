package policyfile

import (
	"cmp"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/userfile"
)

func metadataSchema() *schema {
	word, unchecked := &schema{Type: "string"}, &schema{}
	words := &schema{Type: "object", AdditionalProperties: word}
	return &schema{Type: "object", Properties: map[string]*schema{
		"name": word, "generateName": word, "namespace": word, "labels": words, "annotations": words,
		"finalizers": {Type: "array", Items: word}, "ownerReferences": unchecked,
		// The server sets these, and they are in what kubectl get prints.
		"uid": word, "resourceVersion": word, "selfLink": word, "generation": unchecked, "managedFields": unchecked,
		"creationTimestamp": unchecked, "deletionTimestamp": unchecked, "deletionGracePeriodSeconds": unchecked,
	}}
}

func (w *walker) checkMetadata(v *userfile.Value, meta *metav1.ObjectMeta) {
	checked := *meta
	checked.Namespace, checked.ManagedFields = "", nil
	if checked.Name == "" && checked.GenerateName != "" {
		checked.Name = checked.GenerateName + "x"
	}
	for _, err := range apivalidation.ValidateObjectMeta(&checked, false, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		at := cmp.Or(v.Get(strings.TrimPrefix(err.Field, "metadata.")), v)
		// The regular expression that follows is no help to a person.
		why, _, _ := strings.Cut(err.ErrorBody(), " (e.g.")
		w.add(at, "%s", text.Clean(why, 400))
	}
}
