package kube

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// protobufOf returns the codec of single objects, and those of watch events with and without the cut.
func protobufOf(t testing.TB) (objects, whole, lean runtime.Serializer) {
	client, err := New(&rest.Config{Host: "http://127.0.0.1:1"})
	require.NoError(t, err)
	codecs := client.config.NegotiatedSerializer
	cut, _ := runtime.SerializerInfoForMediaType(leanCodecs{codecs}.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	plain, _ := runtime.SerializerInfoForMediaType(codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	return plain.Serializer, plain.StreamSerializer.Serializer, cut.StreamSerializer.Serializer
}

func frameOf(t testing.TB, objects runtime.Serializer, object runtime.Object) []byte {
	var raw bytes.Buffer
	require.NoError(t, objects.Encode(object, &raw))
	frame, err := (&metav1.WatchEvent{Type: "MODIFIED", Object: runtime.RawExtension{Raw: raw.Bytes()}}).Marshal()
	require.NoError(t, err)
	return frame
}

func objectIn(frame []byte, events, objects runtime.Serializer) (runtime.Object, error) {
	var event metav1.WatchEvent
	if _, _, err := events.Decode(slices.Clone(frame), nil, &event); err != nil {
		return nil, err
	}
	return runtime.Decode(objects, event.Object.Raw)
}

func nodeWithImages(count int) *corev1.Node {
	node := &corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: "gpu-1", Labels: map[string]string{"pool": "a"}},
		Spec:       corev1.NodeSpec{Unschedulable: true},
		Status: corev1.NodeStatus{
			Conditions:   []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			NodeInfo:     corev1.NodeSystemInfo{BootID: "first"},
			VolumesInUse: []corev1.UniqueVolumeName{"after the images"},
		},
	}
	for i := range count {
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("image@sha256:%064d", i)}})
		node.ManagedFields = append(node.ManagedFields, metav1.ManagedFieldsEntry{Manager: fmt.Sprint("manager-", i)})
	}
	return node
}

var expired = &metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Message: "too old resource version", Code: 410}

func TestAWatchedNodeLosesOnlyItsImagesAndManagedFields(t *testing.T) {
	objects, _, lean := protobufOf(t)
	for _, images := range []int{0, 1, 50, 500} { // Their lengths take one to three bytes.
		node, err := objectIn(frameOf(t, objects, nodeWithImages(images)), lean, objects)
		require.NoError(t, err)
		require.Equal(t, nodeWithImages(0), node)
	}
}

func TestTheEndOfAWatchArrivesWhole(t *testing.T) {
	objects, _, lean := protobufOf(t)
	status, err := objectIn(frameOf(t, objects, expired), lean, objects)
	require.NoError(t, err)
	require.Equal(t, expired, status)
}

func FuzzLeanEvents(f *testing.F) {
	objects, whole, lean := protobufOf(f)
	f.Add(frameOf(f, objects, nodeWithImages(2)))
	f.Add(frameOf(f, objects, expired))
	f.Fuzz(func(t *testing.T, frame []byte) {
		got, cutErr := objectIn(frame, lean, objects)
		want, err := objectIn(frame, whole, objects)
		if cutErr != nil || err != nil {
			return // The two parsers refuse different kinds of nonsense.
		}
		for _, object := range []runtime.Object{got, want} {
			if node, ok := object.(*corev1.Node); ok {
				node.ManagedFields, node.Status.Images = nil, nil
			}
		}
		require.Equal(t, want, got)
	})
}
