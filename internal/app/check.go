package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"voiceloop/internal/suggest"
	"voiceloop/satellite/check"
	"voiceloop/satellite/mimic"
)

// chosen returns the named scenarios, or all of them.
func chosen(only []string) ([]check.Scenario, error) {
	var names []string
	for _, scenario := range check.Scenarios {
		names = append(names, scenario.Name)
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no scenario %q%s (they are %s)", name, suggest.Hint(name, names), strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(check.Scenarios), func(s check.Scenario) bool { return only != nil && !slices.Contains(only, s.Name) }), nil
}

// Check plays scenarios against the running server, or the one at url if that is given.
func (a *App) Check(ctx context.Context, url string, only []string, repeat int) error {
	scenarios, err := chosen(only)
	if err != nil {
		return err
	}
	if repeat < 1 || repeat > 1000 {
		return fmt.Errorf("--repeat is %d; it must be from 1 to 1000", repeat)
	}
	if url == "" {
		secret, _, err := a.secret(false)
		if err != nil {
			return err
		}
		if url = "ws://" + a.running() + "/" + string(secret); a.WS == "" {
			return errNoSocket
		}
	}
	device, err := mimic.Dial(ctx, url+"/check?check")
	if err != nil {
		return fmt.Errorf("%w: %w; is voiceloop serve running?", check.ErrUnreachable, err)
	}
	device.Close()
	a.Language, a.ExactVoice, a.budget.Threads = "en", true, 1 // the server may need the other cores
	if err := load(ctx, a.loadVoice, a.loadWhisper); err != nil {
		return err
	}
	return a.play(ctx, &check.Checker{URL: url, Speech: a.speech, Transcribe: a.whisper.Transcribe}, scenarios, repeat)
}

func (a *App) play(ctx context.Context, checker *check.Checker, scenarios []check.Scenario, repeat int) error {
	var rows [][]any
	var all []int
	failures := 0
	row := func(name string, passed, runs int, latencies []int, note string) {
		median, slow := any("-"), any("-")
		if len(latencies) > 0 {
			median, slow = percentile(latencies, 0.5), percentile(latencies, 0.95)
		}
		rows = append(rows, []any{name, map[bool]string{true: "pass", false: "FAIL"}[passed == runs], passed, runs, median, slow, note})
	}
	for _, scenario := range scenarios {
		var latencies []int
		passed, note := 0, ""
		for round := range repeat {
			times, err := checker.Run(ctx, scenario)
			if ctx.Err() != nil || errors.Is(err, check.ErrUnreachable) {
				return errors.Join(ctx.Err(), err)
			}
			for _, d := range times {
				latencies = append(latencies, int(d.Milliseconds()))
			}
			if err == nil {
				passed++
			} else if note = err.Error(); scenario.Capable {
				note += " (this needs a capable model)"
			}
			fmt.Fprintf(a.store.Progress, "%s %d/%d: %s\n", scenario.Name, round+1, repeat, map[bool]string{true: "pass", false: "FAIL"}[err == nil])
		}
		row(scenario.Name, passed, repeat, latencies, note)
		all, failures = append(all, latencies...), failures+repeat-passed
	}
	runs := repeat * len(scenarios)
	row("all", runs-failures, runs, all, "")
	if err := a.table([]string{"scenario", "result", "passed", "runs", "median_ms", "p95_ms", "note"}, rows); err != nil || failures == 0 {
		return err
	}
	return fmt.Errorf("%d of %d runs failed", failures, runs)
}
