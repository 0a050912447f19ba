// Package api defines the nodemend.io/v1 kinds, RepairPolicy and RepairPlan.
//
// +groupName=nodemend.io
// +versionName=v1
// +kubebuilder:object:generate=true
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of both kinds.
var GroupVersion = schema.GroupVersion{Group: "nodemend.io", Version: "v1"}

// AddToScheme registers both kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &RepairPolicy{}, &RepairPolicyList{}, &RepairPlan{}, &RepairPlanList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Labels and annotations that people set.
const (
	// IgnoreLabel, when "true" on a Node, makes nodemend leave it alone.
	IgnoreLabel = "nodemend.io/ignore"
	// ApprovalLabelPrefix, followed by a step's name, is the default key of its approval label.
	ApprovalLabelPrefix = "approval.nodemend.io/"
	// PausedAnnotation on a policy stops new disruption. Its value is the reason.
	PausedAnnotation = "nodemend.io/paused"
	// PausedUntilAnnotation ends a pause at an RFC 3339 time.
	PausedUntilAnnotation = "nodemend.io/paused-until"
	// FuseOverrideAnnotation on a policy holds its fuses closed until an RFC 3339 time.
	FuseOverrideAnnotation = "nodemend.io/fuse-override-until"
)
