package watch

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodemend/nodemend/shared/events"
)

func TestStepsYieldToAStormOfCordonsForAWhileAndAlertsDoNot(t *testing.T) {
	for cordonTakes, wantWait := range map[time.Duration]time.Duration{time.Second: 2 * time.Second, time.Hour: maxYield} {
		synctest.Test(t, func(t *testing.T) {
			p, start := newPlaces(), time.Now()
			var ended atomic.Int32
			for range 3 * maxQuick {
				go func() {
					giveBack, _ := p.take(t.Context(), events.StepCordon)
					time.Sleep(cordonTakes)
					giveBack()
					ended.Add(1)
				}()
			}
			synctest.Wait()
			_, _ = p.take(t.Context(), events.PlanUpdated)
			assert.Zero(t, time.Since(start))
			_, _ = p.take(t.Context(), events.StepRepair)
			assert.Equal(t, wantWait, time.Since(start))
			time.Sleep(4 * cordonTakes)
			assert.EqualValues(t, 3*maxQuick, ended.Load())
		})
	}
}
