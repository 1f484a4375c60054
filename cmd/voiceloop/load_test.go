package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/app"
	"voiceloop/internal/fake"
	"voiceloop/internal/fake/voicepe"
	"voiceloop/internal/rig"
	"voiceloop/internal/wait"
	"voiceloop/satellite/mimic"
)

var protocols = []string{"websocket", "wyoming", "esphome"}

// house is a server with stock devices, each of which can also be woken as either kind of reflashed one.
type house struct {
	*server
	stock []*voicepe.Stock
}

func newHouse(t testing.TB, devices int) house {
	var h house
	args := []string{"--follow-up", "0", "--max-turns", "0"}
	for i := range devices {
		h.stock = append(h.stock, voicepe.NewStock(t, fmt.Sprint("pe", i), key))
		args = append(args, "--voice-pe", h.stock[i].Address)
	}
	t.Setenv("VOICELOOP_VOICE_PE_KEY", keyText)
	h.server = serve(t, "", args...)
	return h
}

// wake returns a device that is listening, and the function that makes it vanish.
func (h house) wake(protocol string, i int) (*mimic.Unit, func()) {
	switch protocol {
	case "websocket":
		device := rig.Must(mimic.Dial(h.t.Context(), fmt.Sprint(h.url(), "/ws", i)))
		return &device.Unit, device.Close
	case "wyoming":
		device := rig.Must(voicepe.Dial(h.t.Context(), h.wyoming))
		return &device.Unit, device.Close
	}
	wake(h.t, h.stock[i])
	return &h.stock[i].Unit, h.stock[i].Reboot
}

// BenchmarkLatency asks voiceloop bench's questions through each protocol, and runs that for the local loop.
func BenchmarkLatency(b *testing.B) {
	fake.NewOllama(b, always("That is a good question. Let me tell you."))
	b.Run("local", func(b *testing.B) {
		var result map[string]any
		rig.Must(0, json.Unmarshal([]byte(run(b, "", "bench", "--model", "fake", "--json", "--turns", "20")), &result))
		b.ReportMetric(result["median_ms"].(float64), "median-ms")
		b.ReportMetric(result["p95_ms"].(float64), "p95-ms")
	})
	h := newHouse(b, 1)
	var clips [][]float32
	for i := range 20 {
		clips = append(clips, audio.Trim(rig.Speech(b, app.Askers[i%len(app.Askers)], app.Questions[i%len(app.Questions)])))
	}
	for _, protocol := range protocols {
		b.Run(protocol, func(b *testing.B) {
			device, vanish := h.wake(protocol, 0)
			defer vanish()
			var times []time.Duration
			for _, clip := range clips {
				device.Say(b.Context(), clip)
				reply := device.Await(b.Context(), 10*time.Second)
				if times = append(times, reply.Latency); reply.Length() == 0 || reply.Gaps+reply.Lost > 0 {
					b.Errorf("a reply of %v had %d gaps and %d messages lost", reply.Length(), reply.Gaps, reply.Lost)
				}
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[9].Milliseconds()), "median-ms")
			b.ReportMetric(float64(times[18].Milliseconds()), "p95-ms")
		})
	}
}

// BenchmarkCrowd has eight microphones streaming, two of which are asked for a story at about the same moment.
func BenchmarkCrowd(b *testing.B) {
	fake.NewOllama(b, scripted)
	h := newHouse(b, 3)
	var devices []*mimic.Unit
	for i := range 8 {
		device, vanish := h.wake(protocols[i%3], i/3)
		defer vanish()
		devices = append(devices, device)
		ask(b, device, capital, "paris") // or else its wake would end
	}
	gaps, replies, slowest := 0, make([]mimic.Reply, 2), time.Duration(0)
	for round := 0; b.Loop(); round++ {
		var both sync.WaitGroup
		for i := range replies {
			both.Go(func() {
				device := devices[(2*round+i)%len(devices)]
				time.Sleep(time.Duration(i*round%8) * 100 * time.Millisecond)
				device.Say(b.Context(), spoken(b, story))
				replies[i] = device.Await(b.Context(), 10*time.Second)
			})
		}
		both.Wait()
		for _, reply := range replies {
			if gaps, slowest = gaps+reply.Gaps+reply.Lost, max(slowest, reply.Latency); reply.Length() < 8*time.Second {
				b.Errorf("a story lasted %v", reply.Length())
			}
		}
	}
	b.ReportMetric(float64(gaps), "gaps")
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
}

// churn wakes devices until the server has taken so many more turns. A third of them vanish at a random moment.
func (h house) churn(ollama *fake.Ollama, turns int) {
	goal, clip := h.metric("voiceloop_turns_total")+float64(turns), spoken(h.t, "Capital of France?")
	var enough atomic.Bool
	var all sync.WaitGroup
	for i := range h.stock {
		all.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(goal), uint64(i))); !enough.Load(); {
				device, vanish := h.wake(protocols[random.IntN(3)], i)
				limit := time.Minute
				if random.IntN(3) == 0 {
					limit = time.Duration(random.IntN(2500)) * time.Millisecond
				}
				ctx, cancel := context.WithTimeout(h.t.Context(), limit)
				device.Say(ctx, clip)
				if device.Sounding(ctx, 5*time.Second) {
					wait.Sleep(ctx, time.Duration(random.IntN(1000))*time.Millisecond)
				}
				cancel()
				vanish()
				device.Take()
			}
		})
	}
	for tick := 1; h.metric("voiceloop_turns_total") < goal; tick++ {
		if time.Sleep(time.Second); tick%10 == 3 {
			rig.Must(0, ollama.Restart(500*time.Millisecond))
		}
	}
	enough.Store(true)
	all.Wait()
	for _, device := range h.stock {
		becomes(h.t, device, "idle")
	}
}

func TestChurnLeavesNoGoroutineBehind(t *testing.T) {
	ollama := fake.NewOllama(t, scripted)
	h := newHouse(t, 3)
	const spare = 5 // for an idle connection to Ollama, and the request for the figure
	before := h.metric("go_goroutines")
	h.churn(ollama, 12)
	eventually(t, "the goroutines to end", func() bool { return h.metric("go_goroutines") <= before+spare })
}

// BenchmarkSoak takes 100 turns to fill the histories and pools, and then 1,000.
func BenchmarkSoak(b *testing.B) {
	ollama := fake.NewOllama(b, scripted)
	h := newHouse(b, 6)
	for _, turns := range []int{100, 250, 250, 250, 250} {
		h.churn(ollama, turns)
		time.Sleep(3 * time.Second)
		fmt.Printf("%.0f turns, %.0f failed: %.0f goroutines, %.0f files, %.0f MiB live heap, %.0f MiB resident\n", h.metric("voiceloop_turns_total"),
			h.metric("voiceloop_errors_total"), h.metric("go_goroutines"), h.metric("process_open_fds"),
			h.metric("go_memstats_next_gc_bytes")/1.25/(1<<20), h.metric("process_resident_memory_bytes")/(1<<20))
	}
}
