package ingest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/nodemend/nodemend/shared/events"
)

const source = "nodemend/ingest"

// push is what is kept of something that the cloud sent: where to look, and no claim.
type push struct {
	kind events.Type
	hint events.Hint
}

// ecsName matches a name such as Instance:SystemMaintenance.Reboot, without the status that may follow.
var ecsName = regexp.MustCompile(`^[A-Za-z0-9.]{1,64}:[A-Za-z0-9.]{1,64}`)

func ecsPush(name string, content []byte) push {
	if name = ecsName.FindString(name); name == "" {
		name = "Event"
	}
	return push{kind: events.Type(events.ECSPrefix + name), hint: events.ReadHint(content)}
}

func (in *ingester) forward(ctx context.Context, p push) ([]string, error) {
	now := in.env.Now()
	e := events.New(p.kind, source, fmt.Sprintf("push-%d-%d", now.UnixNano(), in.pushes.Add(1)), "", now)
	if p.kind != events.TickPoll {
		e.SetSource(events.ECSSource)
		if err := e.SetData(event.ApplicationJSON, p.hint); err != nil {
			return nil, err
		}
	}
	if err := in.sink.Send(ctx, e); err != nil {
		return nil, problem(http.StatusServiceUnavailable, "the poll that this push asks for failed (%v); send it again, or wait for the next poll", err)
	}
	return []string{"accepted as a hint: the cloud's API is asked, and only its answer counts"}, nil
}

func (in *ingester) cloudMonitor(w http.ResponseWriter, r *http.Request) ([]string, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	p, err := readCallback(body)
	if err != nil {
		return nil, err
	}
	return in.forward(r.Context(), p)
}

// embedded is JSON that CloudMonitor sends either as it is or inside a string.
type embedded []byte

func (e *embedded) UnmarshalJSON(data []byte) error {
	var inside string
	if json.Unmarshal(data, &inside) != nil {
		inside = string(data)
	}
	*e = embedded(inside)
	return nil
}

// callback has the fields of an alert rule's flat callback, or an event subscription's alert.
type callback struct {
	Product string   `json:"product"`
	Name    string   `json:"name"`
	Content embedded `json:"content"`
	Alert   embedded `json:"alert"`
}

// readCallback takes either shape, as JSON or as a form. It goes by the body, since curl calls JSON a form.
func readCallback(body []byte) (push, error) {
	const remedy = "send the callback of a CloudMonitor event subscription or system event rule"
	var c callback
	if strings.HasPrefix(string(body), "{") {
		if err := json.Unmarshal(body, &c); err != nil {
			return push{}, malformed("the body can't be read (%s); %s", jsonCause(err), remedy)
		}
	} else {
		form, _ := url.ParseQuery(string(body)) // The fields that can be read are enough.
		c = callback{form.Get("product"), form.Get("name"), embedded(form.Get("content")), embedded(form.Get("alert"))}
	}
	if len(c.Alert) > 0 {
		var alert struct {
			Product    string   `json:"product"`
			Name       string   `json:"eventName"`
			Content    embedded `json:"eventContentMap"`
			RawContent embedded `json:"eventRawContent"`
		}
		if err := json.Unmarshal(c.Alert, &alert); err != nil {
			return push{}, malformed("the field alert can't be read (%s); %s", jsonCause(err), remedy)
		}
		c = callback{Product: alert.Product, Name: alert.Name, Content: alert.Content}
		if events.ReadHint(c.Content) == (events.Hint{}) {
			c.Content = alert.RawContent
		}
	}
	switch {
	case c.Name == "":
		return push{}, malformed("the body has neither alert.eventName nor name; %s", remedy)
	case strings.EqualFold(c.Product, "ECS"):
		return ecsPush(c.Name, c.Content), nil
	}
	// Lingjun's name in CloudMonitor is not documented, so any other product may be it.
	return push{kind: events.TickPoll}, nil
}
