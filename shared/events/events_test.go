package events_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/events"
)

func TestNew(t *testing.T) {
	at := time.Date(2026, 3, 1, 20, 0, 0, 0, time.FixedZone("CST", 8*3600))
	got, err := json.Marshal(events.New(events.StepDrain, "nodemend/watch", "7", "gpu-1", at))
	require.NoError(t, err)
	assert.JSONEq(t, `{"specversion": "1.0", "type": "io.nodemend.step.drain", "source": "nodemend/watch",
		"id": "7", "subject": "gpu-1", "time": "2026-03-01T12:00:00Z"}`, string(got))

	assert.NoError(t, events.New(events.TickPoll, "nodemend/watch", "8", "", at).Validate(), "a tick has no subject")
}

func TestRoutedLeavesOutWhatIsBelieved(t *testing.T) {
	assert.NotContains(t, events.Routed(), events.ConditionReported)
	assert.NotContains(t, events.Routed(), events.Notification)
}

func TestReportJSON(t *testing.T) {
	got, err := json.Marshal(events.Report{Node: "n", Type: "t", Status: "True", Reason: "r", Message: "m", Test: true})
	require.NoError(t, err)
	assert.JSONEq(t, `{"node":"n","type":"t","status":"True","reason":"r","message":"m","test":true}`, string(got))
}

func TestRejectSurvivesWrapping(t *testing.T) {
	var h events.Handler = events.HandlerFunc(func(context.Context, event.Event) error {
		return fmt.Errorf("drain: %w", events.Reject("no data: %w", io.EOF))
	})
	err := h.Handle(t.Context(), event.New())
	require.EqualError(t, err, "drain: no data: EOF")
	require.ErrorIs(t, err, io.EOF)
	assert.True(t, events.Rejected(err))
	assert.False(t, events.Rejected(io.EOF))
	assert.False(t, events.Rejected(nil))
}
