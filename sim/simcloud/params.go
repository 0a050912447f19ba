package simcloud

import (
	"encoding/json"
	"net/url"
)

// params are the parameters of a request, from where its product expects them.
type params struct{ url.Values }

// jsonList reads a parameter that holds a JSON array of strings.
func (p params) jsonList(name string) (values []string, ok bool) {
	err := json.Unmarshal([]byte(p.Get(name)), &values)
	return values, err == nil
}

func invalidParameter(name string) outcome {
	return refuse(badRequest("InvalidParameter", "The parameter "+name+" is not valid."))
}
