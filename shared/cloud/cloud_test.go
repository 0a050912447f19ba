package cloud

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestEffectOf(t *testing.T) {
	assert.Equal(t, Retry, EffectOf(fmt.Errorf("wrapped: %w", &Error{Effect: Retry})))
	assert.Equal(t, Refused, EffectOf(ErrNoCredentials))
	assert.Equal(t, Unknown, EffectOf(&Error{}))
	assert.Equal(t, Unknown, EffectOf(errors.New("foreign")))
}

func TestClipKeepsWholeCharacters(t *testing.T) {
	clipped := Clip("a\n" + strings.Repeat("故障", 200))
	assert.LessOrEqual(t, len(clipped), 300)
	assert.True(t, utf8.ValidString(clipped))
	assert.True(t, strings.HasPrefix(clipped, "a 故障"))
}

func TestPhases(t *testing.T) {
	assert.Less(t, Inquiring.Order(), Scheduled.Order())
	assert.Less(t, Scheduled.Order(), Executing.Order())
	for _, phase := range []Phase{Executed, Avoided, Canceled, Failed} {
		assert.True(t, phase.Final() && !phase.Waiting() && phase.Order() > Executing.Order(), phase)
	}
	assert.False(t, Executing.Waiting() || Executing.Final())
	novel := Phase("Postponed")
	assert.False(t, novel.Known() || novel.Waiting() || novel.Final())
}

func TestDoubtfulStatesAreUnclear(t *testing.T) {
	for _, state := range []OperatingState{"", "AbnormalUsing", "SubhealthyUsing", "ClusterNodeStopped", "Novel"} {
		work, stage := state.Reading()
		assert.Equal(t, NoWork, work, state)
		assert.Equal(t, UnclearStage, stage, state)
	}
}
