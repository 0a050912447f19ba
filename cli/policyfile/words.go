package policyfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/text/userfile"
)

// The API server's complaints, placed in the file and put in words for a person.

var kinds = map[string]userfile.Kind{
	"object": userfile.Map, "array": userfile.List, "string": userfile.String, "boolean": userfile.Bool, "integer": userfile.Number,
}

func fieldsOf(s apiextensions.JSONSchemaProps) []string {
	return slices.Sorted(maps.Keys(s.Properties))
}

// unknownField also returns the path of the field that was meant, and says where one belongs that is spelt well but indented badly.
func unknownField(v *userfile.Value) (problem userfile.Problem, meant string) {
	parent := v.Path[:strings.LastIndex(v.Path, ".")+1]
	known := fieldsOf(policyCRD().at(parent))
	if parent == "metadata." {
		known = []string{"name", "labels", "annotations"}
	}
	near, slip := text.Nearest(v.Key, known)
	if homes := homesOf(policyCRD().at("spec"), v.Key, "spec"); !slip && homes != nil {
		return v.Problem("unknown here; it belongs under %s", oneOf(homes)), ""
	}
	return v.Unknown(known), parent + near
}

func homesOf(s apiextensions.JSONSchemaProps, key, path string) (homes []string) {
	if s.Items != nil {
		return homesOf(*s.Items.Schema, key, path+"[]")
	}
	for _, name := range fieldsOf(s) {
		if name == key {
			homes = append(homes, path)
		}
		homes = append(homes, homesOf(s.Properties[name], key, path+"."+name)...)
	}
	return homes
}

func reword(v *userfile.Value, err *field.Error) userfile.Problem {
	s := policyCRD().at(err.Field)
	var choices []string
	for _, choice := range s.Enum {
		choices = append(choices, fmt.Sprint(choice))
	}
	near, slip := text.Nearest(v.Text, choices)
	switch name := err.Field[strings.LastIndex(err.Field, ".")+1:]; {
	case err.Type == field.ErrorTypeRequired && v.Kind == userfile.Map && choices != nil:
		return v.Problem("needs the field %s: %s", name, oneOf(choices))
	case err.Type == field.ErrorTypeRequired && v.Kind == userfile.Map:
		return v.Problem("needs the field %s", name)
	case v.Kind == userfile.Null && choices != nil:
		return v.Problem("is empty; write %s", oneOf(choices))
	case err.Type == field.ErrorTypeDuplicate:
		return v.Problem("is in the list twice; remove or rename one")
	case s.XIntOrString && err.Type == field.ErrorTypeTypeInvalid:
		return v.Problem("must be a whole number, or a percentage such as 20%%")
	case v.Kind == userfile.Number && strings.Contains(fmt.Sprint(s.XValidations), "must be a duration"):
		return v.Problem("must be a duration with its unit, such as %ss", text.Clean(v.Text, 20))
	case s.Type != "" && kinds[s.Type] != v.Kind:
		return v.Mistyped(kinds[s.Type])
	case slip:
		return v.Problem("%q is not allowed; did you mean %q?", text.Clean(v.Text, 64), near)
	case choices != nil:
		return v.Problem("must be %s", oneOf(choices))
	}
	// The regular expression that follows is no help to a person.
	why, _, _ := strings.Cut(strings.TrimPrefix(err.Detail, err.Field+" in body "), " (e.g.")
	return v.Problem("%s", text.Clean(why, 400))
}

func oneOf(choices []string) string {
	return strings.Replace(text.List(choices, len(choices)), " and ", " or ", 1)
}
