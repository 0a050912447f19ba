package events

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
)

// PassTimeout is the longest that a Handler is given for one event.
const PassTimeout = time.Minute

// Handler does one short pass for an event. An error asks for the event to be
// delivered again, unless it comes from Reject.
type Handler interface {
	Handle(context.Context, event.Event) error
}

// HandlerFunc lets a plain function serve as a Handler.
type HandlerFunc func(context.Context, event.Event) error

// Handle calls f.
func (f HandlerFunc) Handle(ctx context.Context, e event.Event) error { return f(ctx, e) }

// Sender hands an event to a broker. Send may last as long as the subscribers
// do, so callers bound it with the context.
type Sender interface {
	Send(context.Context, event.Event) error
}

type rejection struct{ error }

func (r rejection) Unwrap() error { return r.error }

// Reject returns an error that retrying can't mend. It formats as fmt.Errorf
// does, %w included.
func Reject(format string, args ...any) error {
	return rejection{fmt.Errorf(format, args...)}
}

// Rejected reports whether err is, or wraps, an error from Reject.
func Rejected(err error) bool {
	return errors.As(err, new(rejection))
}
