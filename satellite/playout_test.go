package satellite

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"voiceloop/audio"
	"voiceloop/internal/wait"
)

func second(count float64) []float32 {
	return slices.Repeat([]float32{0.5}, int(count*audio.SpeakerRate))
}

// The loop starts the follow-up window when nothing is unheard.
func TestSoundIsUnheardUntilItHasBeenPlayed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, sent := time.Now(), time.Duration(0)
		p := &playout{Format: Format{Rate: 16000, Frame: 512, Lead: 8 * time.Second}, ctx: t.Context(), crowded: func() bool { return true }, play: func(s *Sound) error {
			for range s.Frames() {
				sent = time.Since(began)
			}
			wait.Sleep(s.Context, s.Left())
			return nil
		}}
		p.Play(second(10))
		for p.finish(); p.Unheard() > 0; {
			time.Sleep(10 * time.Millisecond)
		}
		if heard := time.Since(began); sent > 2*time.Second || heard < 10*time.Second || heard > 10100*time.Millisecond {
			t.Errorf("sent in %v, and heard in %v", sent, heard)
		}
	})
}

func TestAnyReplyArrivesWholeAndNeverOverfillsTheDevice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := Format{Rate: audio.SpeakerRate, Frame: 960, Lead: 260 * time.Millisecond, Fill: rapid.SampledFrom([]time.Duration{0, time.Second}).Draw(t, "fill")}
		steps := rapid.SliceOfN(rapid.IntRange(1, 3000), 1, 30).Draw(t, "steps")
		rapid.SyncTest(t, func(t *rapid.T) {
			var due time.Time
			given, got, fullest := 0, 0, time.Duration(0)
			p := &playout{Format: format, ctx: context.Background(), crowded: func() bool { return true }, play: func(s *Sound) error {
				for frame := range s.Frames() {
					due = time.Now().Add(max(0, time.Until(due)) + audio.Duration(len(frame), format.Rate))
					fullest, got = max(fullest, time.Until(due)), got+len(slices.DeleteFunc(frame, func(s float32) bool { return s == 0 }))
				}
				return nil
			}}
			for _, n := range steps {
				switch n % 4 {
				case 0:
					p.Pause(n%8 == 0)
				case 1:
					time.Sleep(time.Duration(n) * time.Millisecond)
				default:
					p.Play(second(1)[:n*8])
					given += n * 8
				}
			}
			p.Pause(false)
			p.finish()
			if p.players.Wait(); got != given || fullest > 300*time.Millisecond {
				t.Fatalf("%d of %d samples came, and the device held %v", got, given, fullest)
			}
		})
	})
}
