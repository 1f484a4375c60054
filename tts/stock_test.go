package tts

import (
	"context"
	"io"
	"math"
	"math/cmplx"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/dsp/fourier"

	"voiceloop/audio"
	"voiceloop/internal/cores"
	"voiceloop/internal/onnx"
	"voiceloop/models"
	"voiceloop/tts/vocoder"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	budget = &cores.Budget{Threads: min(4, runtime.NumCPU())}
	engine = sync.OnceValue(func() *Engine {
		return must(Open(context.Background(), must(models.NewStore(io.Discard)), budget))
	})
	stockGraph = sync.OnceValue(func() *onnx.Session {
		path := must(engine().store.Get(context.Background(), models.Kokoro))
		return must(onnx.Open(path, budget.Threads, frontPart.inputs, []string{"waveform"}))
	})
	usualVoices = []string{"af_heart", "af_bella", "bf_emma", "am_fenrir", "am_puck", "am_michael", "bm_fable", "bm_george"}
	// None of these is among the calibration texts.
	trialWords     = []string{"Sure.", "Okay.", "Hello!", "Seven."}
	trialSentences = []string{"The capital of France is Paris.", "Do you want the bedroom lamp on as well?", "First, heat the oil,",
		"Bees make honey by collecting nectar from flowers and storing it in the hive."}
)

func voice(t testing.TB, name string) *Voice {
	return must(engine().Voice(t.Context(), name, Options{Speed: 1}))
}

func (v *Voice) feed(text string) []onnx.Tensor {
	return v.engine.feed(must(v.language.phonemes(text)), v.styles, 1)
}

func (v *Voice) stock(text string) []float32 {
	return must(stockGraph().Run(context.Background(), v.feed(text)...))[0].Floats
}

func errorDB(reference, other []float32) float64 {
	difference := slices.Clone(reference)
	for i := range difference {
		difference[i] -= other[i]
	}
	return 20 * math.Log10(audio.Level(difference)/audio.Level(reference))
}

// bandDistance is the mean difference, in dB, of 40 log-spaced band energies over the frames that hold speech.
func bandDistance(reference, other []float32) float64 {
	const size, hop = 1024, 256
	var edges []int
	for i := range 41 {
		edges = append(edges, int(3*math.Pow(512.0/3, float64(i)/40)+1e-9))
	}
	edges = slices.Compact(edges)
	edges[len(edges)-1] = size/2 + 1
	bands := func(samples []float32) (frames [][]float64, peak float64) {
		fft, windowed := fourier.NewFFT(size), make([]float64, size)
		for ; len(samples) >= size; samples = samples[hop:] {
			for i := range windowed {
				windowed[i] = float64(samples[i]) * (1 - math.Cos(2*math.Pi*float64(i)/(size-1))) / 2
			}
			spectrum, levels := fft.Coefficients(nil, windowed), make([]float64, len(edges)-1)
			for band := range levels {
				for _, z := range spectrum[edges[band]:edges[band+1]] {
					levels[band] += cmplx.Abs(z) * cmplx.Abs(z)
				}
				levels[band] = 10 * math.Log10(levels[band]+1e-4)
			}
			frames, peak = append(frames, levels), max(peak, slices.Max(levels))
		}
		return frames, peak
	}
	a, peak := bands(reference)
	b, _ := bands(other)
	sum, count := 0.0, 0.0
	for i, levels := range a {
		for band, level := range levels {
			if slices.Max(levels) > peak-35 {
				sum, count = sum+math.Abs(level-b[i][band]), count+1
			}
		}
	}
	return sum / count
}

func TestExactStatisticsGiveTheStockSound(t *testing.T) {
	v := voice(t, "af_heart")
	want := v.stock(trialSentences[0])
	got, _, err := v.engine.vocoder.Whole(t.Context(), must(v.engine.plan(t.Context(), v.feed(trialSentences[0]))).Input)
	if err != nil || len(got) != len(want) {
		t.Fatalf("%d samples, want %d: %v", len(got), len(want), err)
	}
	if db := errorDB(want, got); db > -60 {
		t.Errorf("the difference is at %.0f dB", db)
	}
}

func TestWindowsJoinWithoutASeam(t *testing.T) {
	v := voice(t, "af_heart")
	p := must(v.engine.plan(t.Context(), v.feed(trialSentences[1])))
	want, stats, _ := v.engine.vocoder.Whole(t.Context(), p.Input)
	clause := v.engine.vocoder.Clause(p.Input, stats)
	var got []float32
	for lo, width := 0, 1; lo < len(p.energy); lo, width = lo+width, width+3 {
		got = append(got, must(clause.Window(t.Context(), lo, min(lo+width, len(p.energy))))...)
	}
	for i := range want {
		if math.Abs(float64(got[i]-want[i])) > 2e-4 {
			t.Fatalf("sample %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func TestStreamedVoicesStayNearTheStockGraph(t *testing.T) {
	for _, name := range usualVoices {
		v := voice(t, name)
		for limit, texts := range map[float64][]string{3: trialWords, 1.5: trialSentences} {
			var distances []float64
			for _, text := range texts {
				want := v.stock(text)
				p := must(v.engine.plan(t.Context(), v.feed(text)))
				lo, hi := p.speech()
				got := make([]float32, len(want))
				copy(got[lo*vocoder.FrameSamples:], must(v.engine.vocoder.Clause(p.Input, v.calibration.estimate(p.Frames)).Window(t.Context(), lo, hi)))
				distance := bandDistance(want, got)
				if distances = append(distances, distance); distance > limit {
					t.Errorf("%s says %q %.1f dB from the stock graph", name, text, distance)
				}
			}
			t.Logf("%-10s %.1f dB (limit %.1f)", name, distances, limit)
		}
	}
}

// stopwatch is a speaker that plays in real time, and notes when it could start.
type stopwatch struct {
	first time.Time
	audio.Clip
}

func (s *stopwatch) Play(samples []float32) error {
	if s.first.IsZero() {
		s.first = time.Now()
	}
	return s.Clip.Play(samples)
}

func (s *stopwatch) Lead() time.Duration { return max(0, s.Clip.Lead()-time.Since(s.first)) }

func BenchmarkSay(b *testing.B) {
	v := voice(b, "af_heart")
	paragraph := []string{"The lighthouse keeper climbed the stairs every evening at dusk.", "He trimmed the wick, polished the lens and wrote the weather in his log.",
		"Ships passed far out at sea, and none of them ever knew his name.", "When the light was finally automated, he moved to a cottage on the cliff.",
		"He still woke at midnight to check that it was burning."}
	for name, sentences := range map[string][]string{"short": trialSentences[:1], "long": trialSentences[3:], "paragraph": paragraph} {
		b.Run(name+"/stock", func(b *testing.B) {
			v.stock("Warm.")
			var first time.Duration
			for b.Loop() {
				for i, sentence := range sentences {
					began := time.Now()
					if v.stock(sentence); i == 0 {
						first += time.Since(began)
					}
				}
			}
			b.ReportMetric(first.Seconds()*1000/float64(b.N), "first-ms")
		})
		b.Run(name+"/streamed", func(b *testing.B) {
			var first time.Duration
			var text string
			for _, sentence := range sentences {
				text += sentence + " "
			}
			for b.Loop() {
				began, sink := time.Now(), new(stopwatch)
				if err := v.Say(b.Context(), text, sink); err != nil {
					b.Fatal(err)
				}
				first += sink.first.Sub(began)
			}
			b.ReportMetric(first.Seconds()*1000/float64(b.N), "first-ms")
		})
	}
}
