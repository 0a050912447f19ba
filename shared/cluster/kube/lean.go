package kube

import (
	"bytes"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// leanCodecs cut a watched Node's images and managed fields out before it is decoded.
// They are most of each heartbeat, and would be copied three times only to be dropped.
type leanCodecs struct{ runtime.NegotiatedSerializer }

func (c leanCodecs) SupportedMediaTypes() []runtime.SerializerInfo {
	types := slices.Clone(c.NegotiatedSerializer.SupportedMediaTypes())
	for i, info := range types {
		if info.MediaType == runtime.ContentTypeProtobuf {
			stream := *info.StreamSerializer
			stream.Serializer = leanEvents{stream.Serializer}
			types[i].StreamSerializer = &stream
		}
	}
	return types
}

type leanEvents struct{ runtime.Serializer }

// Decode overwrites the frame, as its caller is about to.
func (e leanEvents) Decode(frame []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	frame, err := leanEvent.apply(frame)
	if err != nil {
		return nil, nil, err
	}
	return e.Serializer.Decode(frame, defaults, into)
}

// The field numbers are those of Kubernetes's generated.proto files, which never change.
const (
	watchEventObject, rawExtensionRaw, unknownRaw protowire.Number = 2, 1, 2
	nodeMetadata, metadataManagedFields           protowire.Number = 1, 17
	nodeStatus, statusImages                      protowire.Number = 3, 8
)

var (
	leanEvent    = edits{watchEventObject: edits{rawExtensionRaw: leanIfNode}.apply}
	leanEnvelope = edits{unknownRaw: edits{
		nodeMetadata: edits{metadataManagedFields: nil}.apply,
		nodeStatus:   edits{statusImages: nil}.apply,
	}.apply}
	// nodeHeader is the magic number, and the type v1 Node.
	nodeHeader = []byte("k8s\x00\x0a\x0a\x0a\x02v1\x12\x04Node")
)

// leanIfNode spares any other object, such as the Status of a watch that has expired.
func leanIfNode(object []byte) ([]byte, error) {
	rest, isNode := bytes.CutPrefix(object, nodeHeader)
	if !isNode {
		return object, nil
	}
	rest, err := leanEnvelope.apply(rest)
	return object[:len(nodeHeader)+len(rest)], err
}

// edits shorten the values of a protobuf message's fields. A nil edit drops its field.
type edits map[protowire.Number]func(value []byte) ([]byte, error)

// apply works in place, which is safe since nothing grows.
func (e edits) apply(message []byte) ([]byte, error) {
	kept := message[:0]
	for rest := message; len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		field := rest[:size]
		rest = rest[size:]
		switch edit, listed := e[number]; {
		case !listed || kind != protowire.BytesType:
			kept = append(kept, field...)
		case edit != nil:
			_, _, tagSize := protowire.ConsumeTag(field)
			value, _ := protowire.ConsumeBytes(field[tagSize:])
			value, err := edit(value)
			if err != nil {
				return nil, err
			}
			kept = protowire.AppendBytes(protowire.AppendTag(kept, number, kind), value)
		}
	}
	return kept, nil
}
