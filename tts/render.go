package tts

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"voiceloop/audio"
	"voiceloop/tts/vocoder"
)

const (
	frameTime = time.Second * vocoder.FrameSamples / audio.SpeakerRate
	// A window is as long as the sound in hand allows, between these numbers of frames. Short ones
	// start sooner, and long ones spend less on the frames around them.
	firstWindow, longestWindow = 14, 128
	// A window with this many frames for each half is made as two, which keeps the threads evenly busy.
	halfWindow = 32
	// audible is the level, -54 dBFS, under which the start of a phrase is dropped.
	audible = 0.002
	fade    = audio.SpeakerRate / 500
)

// render plays the speech in p, window by window.
func (v *Voice) render(ctx context.Context, p plan, caption string, to audio.Sink) error {
	lo, hi := p.speech()
	var clause *vocoder.Clause
	if v.calibration != nil {
		clause = v.engine.vocoder.Clause(p.Input, v.calibration.estimate(p.Frames))
	}
	for started := false; lo < hi; {
		end := lo + min(max(int(2*to.Lead()/frameTime), firstWindow), longestWindow)
		if hi-end < (end-lo)/4 || clause == nil {
			end = hi
		}
		var samples []float32
		if err := v.engine.budget.Do(ctx, slack(to), func() (err error) {
			if clause != nil {
				samples, err = window(ctx, clause, lo, end)
			} else if samples, _, err = v.engine.vocoder.Whole(ctx, p.Input); err == nil {
				samples = samples[lo*vocoder.FrameSamples : hi*vocoder.FrameSamples]
			}
			return err
		}); err != nil {
			return err
		}
		lo = end
		if !started {
			first := slices.IndexFunc(samples, func(s float32) bool { return max(s, -s) > audible })
			if first < 0 && lo < hi {
				continue
			}
			started, samples = true, samples[max(0, first-fade):]
			audio.Ramp(samples[:min(fade, len(samples))], 0, 1)
			to.Caption(caption, len(samples)+(hi-lo)*vocoder.FrameSamples)
		}
		if lo == hi {
			audio.Ramp(samples[max(0, len(samples)-vocoder.FrameSamples):], 1, 0)
		}
		if err := to.Play(samples); err != nil {
			return err
		}
	}
	return nil
}

func window(ctx context.Context, clause *vocoder.Clause, lo, hi int) ([]float32, error) {
	if hi-lo < 2*halfWindow {
		return clause.Window(ctx, lo, hi)
	}
	var halves [2][]float32
	var group errgroup.Group
	for i, bounds := range [][2]int{{lo, (lo + hi) / 2}, {(lo + hi) / 2, hi}} {
		group.Go(func() (err error) {
			halves[i], err = clause.Window(ctx, bounds[0], bounds[1])
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(halves[:]...), err
}
