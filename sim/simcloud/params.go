package simcloud

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// params are the parameters of a request, from where its product expects them.
type params struct{ url.Values }

// jsonList reads a parameter that holds a JSON array of strings.
func (p params) jsonList(name string) (values []string, ok bool) {
	err := json.Unmarshal([]byte(p.Get(name)), &values)
	return values, err == nil
}

// list reads a parameter that is sent as name.1, name.2 and so on.
func (p params) list(name string) []string {
	var values []string
	for i := 1; p.Has(name + "." + strconv.Itoa(i)); i++ {
		values = append(values, p.Get(name+"."+strconv.Itoa(i)))
	}
	return values
}

// number reads an optional integer, which must lie within bounds.
func (p params) number(name string, fallback, least, most int64) (value int64, ok bool) {
	if !p.Has(name) {
		return fallback, true
	}
	value, err := strconv.ParseInt(p.Get(name), 10, 64)
	return value, err == nil && value >= least && value <= most
}

func (c *Cloud) capped(size int64) int {
	if c.options.PageSize > 0 {
		return min(int(size), c.options.PageSize)
	}
	return int(size)
}

// page answers with the items that MaxResults and NextToken select. The default
// size is also the least. Tokens are offsets, so a list that changes between two
// pages skips or repeats an item.
func (c *Cloud) page(p params, defaultSize int64, items []object, wrap func([]object) object) outcome {
	// The space and signs test the caller's encoding.
	const prefix = "from +/="
	size, ok := p.number("MaxResults", defaultSize, defaultSize, 100)
	if !ok {
		return invalidParameter("MaxResults")
	}
	first := 0
	if token := p.Get("NextToken"); token != "" {
		digits, marked := strings.CutPrefix(token, prefix)
		var err error
		if first, err = strconv.Atoi(digits); !marked || err != nil || first < 0 {
			return invalidParameter("NextToken")
		}
	}
	first = min(first, len(items))
	end := min(first+c.capped(size), len(items))
	body := wrap(append([]object{}, items[first:end]...))
	if end < len(items) {
		body["NextToken"] = prefix + strconv.Itoa(end)
	}
	return reply(body)
}

func invalidParameter(name string) outcome {
	return refuse(badRequest("InvalidParameter", "The parameter "+name+" is not valid."))
}
