package voicepe

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"voiceloop/audio"
	"voiceloop/satellite/mimic"
	"voiceloop/satellite/wyoming"
)

// The Wyoming firmware hangs up after directIdle without an event. Its ring is larger than directBuffer,
// but its speaker drops what it cannot take at once.
const directIdle, directBuffer = 15 * time.Second, 500 * time.Millisecond

// Direct is one wake of a device with esphome-wyoming-client.
type Direct struct {
	mimic.Unit
	// Context ends with the wake, and its cause says why.
	Context context.Context
	end     context.CancelCauseFunc
	tasks   sync.WaitGroup
	muted   atomic.Bool
}

// Dial wakes a device. Close the result.
func Dial(ctx context.Context, address string) (*Direct, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	d := new(Direct)
	d.Context, d.end = context.WithCancelCause(ctx)
	context.AfterFunc(d.Context, func() { conn.Close() })
	_, err = conn.Write(wyoming.Encode("audio-start", wyoming.PCM(audio.MicRate), nil))
	d.tasks.Go(func() { d.end(d.listen(conn)) })
	d.tasks.Go(func() {
		_ = d.Capture(d.Context, audio.MicRate, 32*time.Millisecond, func(samples []float32) (err error) { // the reader finds out
			if !d.muted.Load() {
				_, err = conn.Write(wyoming.Encode("audio-chunk", wyoming.PCM(audio.MicRate), audio.PCM(samples)))
			}
			return err
		})
	})
	return d, err
}

func (d *Direct) listen(conn net.Conn) error {
	for reader := wyoming.NewReader(conn); ; {
		if err := conn.SetReadDeadline(time.Now().Add(directIdle)); err != nil {
			return err
		}
		switch e, err := reader.Read(); {
		case err != nil:
			return err
		case e.Type == "audio-start", e.Type == "audio-stop":
			d.muted.Store(e.Type == "audio-start")
		case e.Type == "audio-chunk":
			d.Play(audio.FromPCM(e.Payload[:len(e.Payload)/1024*1024], 2, 1), audio.MicRate, directBuffer)
		}
	}
}

// Close drops the connection without a word.
func (d *Direct) Close() {
	d.end(nil)
	d.tasks.Wait()
}
