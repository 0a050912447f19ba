package userfile

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
)

// isJSON reports whether the source is one or more JSON objects or arrays. The
// YAML parser would refuse some of those: tabs, \/, surrogate pairs, several in a row.
func isJSON(source string) bool {
	if trimmed := strings.TrimSpace(source); !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "[") {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	for {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

type jsonReader struct {
	budget
	source       string
	decoder      *json.Decoder
	offset, line int
}

func parseJSON(name, source string) ([]*Value, error) {
	r := &jsonReader{source: source, decoder: json.NewDecoder(strings.NewReader(source)), line: 1}
	r.decoder.UseNumber()
	var documents []*Value
	for r.decoder.More() {
		document := &Value{File: name}
		if err := r.read(document, 0); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func (r *jsonReader) next() json.Token {
	token, _ := r.decoder.Token() // isJSON has read the same tokens.
	end := int(r.decoder.InputOffset())
	r.line += strings.Count(r.source[r.offset:end], "\n")
	r.offset = end
	return token
}

func (r *jsonReader) read(v *Value, depth int) error {
	token := r.next()
	if v.Line == 0 {
		v.Line = r.line
	}
	if err := r.spend(v, 0, depth); err != nil {
		return err
	}
	switch token := token.(type) {
	case string:
		v.Kind, v.Text = String, token
	case bool:
		v.Kind, v.Text, v.literal = Bool, strconv.FormatBool(token), strconv.FormatBool(token)
	case json.Number:
		v.Kind, v.Text, v.literal = Number, token.String(), token.String()
		if number, err := token.Float64(); err == nil && strings.ContainsAny(v.Text, ".eE") {
			literal, _ := json.Marshal(number) // So that 2.0 is 2, as it is in YAML.
			v.literal = string(literal)
		}
	case json.Delim:
		return r.readChildren(v, token == '{', depth)
	default:
		v.Kind = Null
	}
	return nil
}

func (r *jsonReader) readChildren(v *Value, named bool, depth int) error {
	for r.decoder.More() {
		child := v.newItem(0)
		if named {
			key, _ := r.next().(string)
			child = v.newField(key, r.line)
		}
		if err := r.read(child, depth+1); err != nil {
			return err
		}
		v.Children = append(v.Children, child)
	}
	r.next()
	if !named {
		v.Kind = List
		return nil
	}
	v.Kind = Map
	return v.repeated()
}
