package notify

import (
	"net/url"
	"path"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/nodemend/nodemend/shared/events"
)

// encodeCloudEvent sends one notice as a CloudEvent in structured mode.
func encodeCloudEvent(w writer, notices []Notice, to *request) (taken int) {
	notice := notices[0]
	notice.Cluster = w.cluster
	source := path.Join("/nodemend", url.PathEscape(w.cluster))
	e := events.New(events.Notification, source, notice.ID, notice.Node, notice.At)
	_ = e.SetData(event.ApplicationJSON, struct { // Our own types always encode.
		Notice
		// Text is for a relay to a chat that nodemend doesn't know.
		Text string `json:"text"`
	}{notice, w.inFull(notice)})
	to.setJSON(e)
	to.header.Set("Content-Type", event.ApplicationCloudEventsJSON+"; charset=utf-8")
	to.setBearer(w.Secret)
	return 1
}
