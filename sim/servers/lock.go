package servers

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errLocked = errors.New("locked by another process")

// lock takes an exclusive lock on path, which the system drops if this process
// dies. It calls waiting once if it has to wait, and polls because a blocking
// lock cannot be cancelled.
func lock(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	for first := true; ; first = false {
		file, err := tryLock(path)
		if err == nil {
			return func() { _ = file.Close() }, nil
		}
		if !errors.Is(err, errLocked) {
			return nil, fmt.Errorf("locking %s: %w", path, err)
		}
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the lock on %s: %w", path, ctx.Err())
		case <-time.After(100 * time.Millisecond):
		}
	}
}
