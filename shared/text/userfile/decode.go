package userfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/xhit/go-str2duration/v2"

	"github.com/nodemend/nodemend/shared/text"
)

// Decode fills the value that target points at, by its json tags, and leaves
// alone what the file doesn't set. A field that target lacks is a mistake. A
// number or a yes where text is wanted is taken as written, and a time.Duration
// is written as 90s. The error is a Problems with every mistake.
func (v *Value) Decode(target any) error {
	var problems Problems
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{Result: target, TagName: "json", Squash: true, DecodeHook: problems.unwrap})
	if err == nil {
		err = decoder.Decode(v)
	}
	if err != nil {
		return err
	}
	return problems.Err()
}

// unwrap hands the decoder one level of a Value, and notes what doesn't fit the target.
func (all *Problems) unwrap(from, target reflect.Value) (any, error) {
	v, wrapped := from.Interface().(*Value)
	if !wrapped || target.Kind() == reflect.Pointer {
		return from.Interface(), nil
	}
	parsed := reflect.New(target.Type())
	var want Kind
	var err error
	switch into := parsed.Interface().(type) {
	case *time.Duration:
		if *into, err = str2duration.ParseDuration(v.Text); err != nil {
			*all = append(*all, v.Problem("must be a duration such as 90s, 1h30m or 7d"))
		}
		return *into, nil
	case encoding.TextUnmarshaler:
		want, err = String, into.UnmarshalText([]byte(v.Text))
	default:
		want = map[reflect.Kind]Kind{reflect.Struct: Map, reflect.Map: Map, reflect.Slice: List, reflect.String: String, reflect.Bool: Bool}[target.Kind()]
	}
	switch {
	case v.Kind == Null:
		*all = append(*all, v.Problem("this item is empty; fill it in or remove it"))
	case v.Kind != cmp.Or(want, Number) && (want != String || v.Kind == List || v.Kind == Map):
		*all = append(*all, v.Mistyped(cmp.Or(want, Number)))
	case err != nil:
		*all = append(*all, v.Problem("%s", text.Clean(err.Error(), 400)))
	case want == Map:
		return all.fields(v, target.Type()), nil
	case want == List:
		return v.Children, nil
	case want == String && !parsed.Type().Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return v.Text, nil
	case want != String && json.Unmarshal(v.JSON(), parsed.Interface()) != nil:
		*all = append(*all, v.Problem("must be a whole number that fits in %s", target.Kind()))
	}
	return parsed.Elem().Interface(), nil
}

func (all *Problems) fields(v *Value, target reflect.Type) map[string]*Value {
	var known []string
	if target.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(target) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				known = append(known, name)
			}
		}
	}
	fields := map[string]*Value{}
	for _, field := range v.Children {
		if known != nil && !slices.Contains(known, field.Key) {
			*all = append(*all, field.Unknown(known))
		} else if field.Kind != Null {
			fields[field.Key] = field
		}
	}
	return fields
}
