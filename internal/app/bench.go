package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"voiceloop/audio"
	"voiceloop/internal/term"
	"voiceloop/loop"
	"voiceloop/tts"
)

// Questions are what Bench asks.
var Questions = []string{"What is the capital of France?", "How many legs does a spider have?", "Tell me something about volcanoes.",
	"What goes well with roast chicken?", "Who painted the Mona Lisa?", "Why do cats purr?", "Give me one idea for a birthday present.",
	"How do bees make honey?", "Is it safe to freeze cooked rice?", "Which planet is closest to the sun?"}

// Askers are the voices of the Questions.
var Askers = []string{"am_michael", "bf_emma", "af_bella", "am_fenrir"}

// speech returns text in a voice, ending with its last sound.
func (a *App) speech(ctx context.Context, name, text string) ([]float32, error) {
	voice, err := a.engine.Voice(ctx, name, tts.Options{Speed: 1, Exact: true})
	if err != nil {
		return nil, err
	}
	var clip audio.Clip
	err = voice.Say(ctx, text, &clip)
	return audio.Trim(clip.Samples), err
}

// ask loads everything, and returns so many spoken questions.
func (a *App) ask(ctx context.Context, count int) (clips []source, err error) {
	a.NoTTS, a.NoGreeting, a.Memory, a.Chime, a.Wake, a.Record, a.Language = false, true, false, false, "", "", "en"
	if err := a.loadAll(ctx, true); err != nil {
		return nil, err
	}
	for i := range count {
		samples, err := a.speech(ctx, Askers[i%len(Askers)], Questions[i%len(Questions)])
		if err != nil {
			return nil, err
		}
		clips = append(clips, clipSource(audio.Resample(samples, audio.SpeakerRate, audio.MicRate)))
	}
	return clips, nil
}

// Bench times so many turns, from the last sample of each question to the first of its answer.
func (a *App) Bench(ctx context.Context, turns int) error {
	if turns < 1 || turns > 1000 {
		return fmt.Errorf("--turns is %d; it must be from 1 to 1000", turns)
	}
	clips, err := a.ask(ctx, turns)
	if err != nil {
		return err
	}
	a.view.Out, a.view.Width = a.store.Progress, nil
	s := a.newSession()
	var timings []loop.Timing
	var failure error
	var said string
	s.report = func(event loop.Event) {
		switch e := event.(type) {
		case loop.Timing:
			timings = append(timings, e)
			fmt.Fprintf(a.store.Progress, "%d/%d %5d ms  %s\n", len(timings), turns, e.FirstAudio, term.Plain(said))
		case loop.User:
			said = e.Text
		case loop.Error:
			failure = errors.New(e.Message)
		}
	}
	sc := s.play(clips...)
	var latencies []int
	answered := 0
	s.inRoom(audio.Room{Mic: sc.fill, Speaker: func(samples []float32) error {
		if first := slices.IndexFunc(samples, audio.IsAudible); first >= 0 && sc.spoke != answered {
			// These samples are played over the block after the one that the microphone is about to give.
			late := audio.Duration(sc.now-sc.spoke, audio.MicRate) + audio.Duration(len(samples)+first, audio.SpeakerRate)
			latencies, answered = append(latencies, int(late.Milliseconds())), sc.spoke
		}
		return nil
	}})
	if err := errors.Join(a.converse(ctx, s), failure, ctx.Err()); err != nil {
		return err
	}
	if len(latencies) == 0 || len(timings) == 0 {
		return errors.New("no question was answered; run voiceloop doctor")
	}
	return a.printBench(turns, latencies, timings)
}

// percentile is by nearest rank.
func percentile(values []int, share float64) int {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(share*float64(len(values))))-1]
}

func (a *App) printBench(turns int, latencies []int, timings []loop.Timing) error {
	type stage struct {
		Name   string `json:"name"`
		Median int    `json:"median_ms"`
	}
	var stages []stage
	for i, name := range []string{"noticing the pause", "transcribing", "model's first token", "first phrase, spoken", "waiting for the turn to end"} {
		var times []int
		for _, t := range timings {
			marks := []int{0, t.Pause, t.Transcript, t.FirstToken, t.FirstSound, t.FirstAudio}
			times = append(times, marks[i+1]-marks[i])
		}
		stages = append(stages, stage{name, percentile(times, 0.5)})
	}
	median, slow := percentile(latencies, 0.5), percentile(latencies, 0.95)
	if a.JSON {
		return json.NewEncoder(a.out).Encode(map[string]any{"event": "bench", "model": a.model.Name, "turns": turns, "misses": turns - len(latencies),
			"median_ms": median, "p95_ms": slow, "stages": stages})
	}
	fmt.Fprintf(a.out, "End of speech to first sound, over %d of %d turns: median %d ms, 95th percentile %d ms\n", len(latencies), turns, median, slow)
	const width = 40
	start := 0
	for _, s := range stages {
		from, to := start*width/max(1, median), (start+s.Median)*width/max(1, median)
		fmt.Fprintf(a.out, "  %-28s %5d ms  %s%s\n", s.Name, s.Median, strings.Repeat(" ", from), strings.Repeat("█", max(0, to-from)))
		start += max(0, s.Median)
	}
	return nil
}
