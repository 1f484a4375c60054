package voicepe

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/mewkiz/flac"

	"voiceloop/audio"
	"voiceloop/internal/wait"
	"voiceloop/satellite/esphome/wire"
)

// The stock firmware reports a reply finished if it has not started in startLimit, gives up on a server
// that is silent for httpLimit, and has room for playerBuffer: 250,000 bytes.
const startLimit, httpLimit, playerBuffer = 2 * time.Second, 5 * time.Second, 2600 * time.Millisecond

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// play starts a reply. d.mu is held.
func (d *Stock) play(url string) {
	ctx, cancel := context.WithCancel(d.ctx)
	d.url, d.silence = url, cancel
	late := d.late
	finish := sync.OnceFunc(func() {
		d.mu.Do(func() {
			d.silence = nil
			if d.send(wire.Finished, wire.Body{}.AddNumber(1, 1)); d.continues {
				d.start("")
			}
		})
	})
	d.tasks.Go(func() {
		defer cancel()
		defer finish()
		unstarted := time.AfterFunc(startLimit, finish)
		defer unstarted.Stop()
		if late > 0 {
			var whole []float32
			begin := time.Now().Add(late)
			fetch(ctx, url, func(samples []float32, rate int) {
				whole = append(whole, audio.Resample(samples, rate, audio.SpeakerRate)...)
			})
			wait.Sleep(ctx, time.Until(begin))
			d.Say(ctx, whole)
			return
		}
		fetch(ctx, url, func(samples []float32, rate int) {
			unstarted.Stop()
			wait.Sleep(ctx, d.Buffered()-playerBuffer+100*time.Millisecond)
			d.Play(samples, rate, playerBuffer)
		})
		wait.Sleep(ctx, d.Buffered())
		d.Flush()
	})
}

// fetch calls got with each block of a FLAC stream, for as long as that is good.
func fetch(ctx context.Context, url string, got func(samples []float32, rate int)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(httpLimit, cancel)
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return
	}
	response, err := client.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	stream, err := flac.New(response.Body)
	if err != nil || response.Header.Get("Content-Type") != "audio/flac" {
		return
	}
	for frame, err := stream.ParseNext(); err == nil && ctx.Err() == nil; frame, err = stream.ParseNext() {
		samples := make([]float32, frame.BlockSize)
		for i, value := range frame.Subframes[0].Samples {
			samples[i] = float32(value) / (1 << 15)
		}
		got(samples, int(frame.SampleRate))
		stalled.Reset(httpLimit)
	}
}
