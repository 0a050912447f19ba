package userfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/text"
)

// Decode fills the value that target points at, by its json tags, and leaves
// alone what the file doesn't set. A field that target lacks is a mistake. A
// number or a yes where text is wanted is taken as written, and a time.Duration
// is written as 90s. The error is a Problems with every mistake.
func (v *Value) Decode(target any) error {
	var d decoder
	d.decode(v, reflect.ValueOf(target).Elem())
	return d.problems.Err()
}

type decoder struct {
	problems Problems
}

func (d *decoder) add(problem Problem) { d.problems = append(d.problems, problem) }

func (d *decoder) is(v *Value, want Kind) bool {
	if v.Kind != want {
		d.add(v.Mistyped(want))
	}
	return v.Kind == want
}

func (d *decoder) decode(v *Value, target reflect.Value) {
	if v.Kind == Null || d.decodeSpecial(v, target) {
		return
	}
	switch target.Kind() {
	case reflect.Pointer:
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		d.decode(v, target.Elem())
	case reflect.Struct:
		d.decodeStruct(v, target)
	case reflect.Map:
		d.decodeMap(v, target)
	case reflect.Slice:
		d.decodeSlice(v, target)
	case reflect.String:
		if v.Kind == Number || v.Kind == Bool || d.is(v, String) {
			target.SetString(v.Text)
		}
	case reflect.Bool:
		if d.is(v, Bool) {
			target.SetBool(v.True())
		}
	default:
		if (target.Kind() == reflect.Interface || d.is(v, Number)) && json.Unmarshal(v.JSON(), target.Addr().Interface()) != nil {
			d.add(v.Problem("must be a whole number that fits in %s", target.Kind()))
		}
	}
}

// decodeSpecial handles the types that have a spelling of their own.
func (d *decoder) decodeSpecial(v *Value, target reflect.Value) bool {
	var err error
	switch special := target.Addr().Interface().(type) {
	case *time.Duration:
		if *special, err = time.ParseDuration(v.Text); err != nil {
			d.add(v.Problem("must be a duration such as 90s, 10m or 1h30m"))
		}
		return true
	case json.Unmarshaler:
		err = special.UnmarshalJSON(v.JSON())
	case encoding.TextUnmarshaler:
		if v.Kind == Number || v.Kind == Bool || d.is(v, String) {
			err = special.UnmarshalText([]byte(v.Text))
		}
	default:
		return false
	}
	if err != nil {
		d.add(v.Problem("%s", text.Clean(err.Error(), 400)))
	}
	return true
}

func (d *decoder) decodeSlice(v *Value, target reflect.Value) {
	if !d.is(v, List) {
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), len(v.Children), len(v.Children)))
	for i, item := range v.Children {
		if item.Kind == Null {
			d.add(item.Problem("this item is empty; fill it in or remove it"))
		}
		d.decode(item, target.Index(i))
	}
}

func (d *decoder) decodeMap(v *Value, target reflect.Value) {
	if !d.is(v, Map) {
		return
	}
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	for _, field := range v.Children {
		key, value := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
		d.decode(&Value{Kind: String, File: field.File, Line: field.Line, Path: field.Path, Text: field.Key}, key)
		d.decode(field, value)
		target.SetMapIndex(key, value)
	}
}

func (d *decoder) decodeStruct(v *Value, target reflect.Value) {
	if !d.is(v, Map) {
		return
	}
	names, fields := fieldsOf(target)
	for _, field := range v.Children {
		if i := slices.Index(names, field.Key); i >= 0 {
			d.decode(field, fields[i])
		} else {
			d.add(field.Unknown(names))
		}
	}
}

// fieldsOf lists a struct's fields by their JSON names, with those of embedded structs.
func fieldsOf(target reflect.Value) (names []string, fields []reflect.Value) {
	for i := range target.NumField() {
		field := target.Type().Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct:
			innerNames, inner := fieldsOf(target.Field(i))
			names, fields = append(names, innerNames...), append(fields, inner...)
		case field.IsExported() && name != "-":
			names, fields = append(names, cmp.Or(name, field.Name)), append(fields, target.Field(i))
		}
	}
	return names, fields
}
