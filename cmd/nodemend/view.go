package main

import (
	"bytes"
	"fmt"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/shared/kube"
)

// viewing holds the flags of the commands that only look.
type viewing struct {
	output format
	watch  bool
}

func (v *viewing) addTo(cmd *cobra.Command) {
	v.output.addTo(cmd)
	cmd.Flags().BoolVarP(&v.watch, "watch", "w", false, "keep showing changes, until interrupted")
}

// view is one way to look at the cluster.
type view[T interface{ Timeless() T }] struct {
	viewing
	build func(explain.Facts) T
	draw  func(terminal.Screen, T)
}

func (v view[T]) show(screen terminal.Screen, data T) error {
	if v.output != "" {
		return v.output.encode(screen, data)
	}
	out, drawn := screen.Out, new(bytes.Buffer)
	screen.Out = drawn
	v.draw(screen, data)
	_, err := drawn.WriteTo(out)
	return err
}

const (
	refreshEvery = time.Second
	clearScreen  = "\x1b[H\x1b[2J"
)

// follow redraws a terminal in place. To a pipe it writes only when something has changed.
func (v view[T]) follow(cmd *cobra.Command, a *app, client *kube.Client) error {
	ctx, screen := cmd.Context(), a.screen(cmd.OutOrStdout())
	mirror, err := operator.Mirror(ctx, client)
	if err != nil {
		return err
	}
	ticker := time.NewTicker(refreshEvery)
	defer ticker.Stop()
	var last *T
	for latest := followPulse(ctx, client); ; {
		// An old picture must not pass for a calm cluster.
		pulse, now := latest(), time.Now()
		if pulse.trouble != nil && ctx.Err() == nil {
			return pulse.trouble
		}
		facts := mirror.Facts(now)
		facts.Healer = pulse.healer
		data := v.build(facts)
		inPlace := screen.Color && v.output == ""
		if timeless := data.Timeless(); inPlace || last == nil || !reflect.DeepEqual(timeless, *last) {
			if inPlace {
				fmt.Fprint(screen.Out, clearScreen)
			} else if v.output == "" {
				fmt.Fprintf(screen.Out, "--- %s\n", now.Format(time.TimeOnly))
			}
			if err := v.show(screen, data); err != nil {
				return err
			}
			last = &timeless
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil // An interrupt is how a watch ends.
		}
	}
}
