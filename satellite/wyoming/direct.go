package wyoming

import (
	"errors"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/wait"
	"voiceloop/satellite"
)

const (
	// The firmware hangs up after 15 s without an event, whatever its owner is saying.
	keepAlive = 4 * time.Second
	// It opens its microphone at audio-stop, so that waits for its speaker's own buffer too.
	speakerDelay = 150 * time.Millisecond
)

// The firmware plays 16 kHz whatever it is told, and keeps back anything short of 1,024 bytes.
var format = satellite.Format{Rate: audio.MicRate, Frame: 512, Lead: 300 * time.Millisecond}

// converse is one wake of a device that connects directly. Hanging up ends it.
func (c *session) converse(seat *satellite.Seat) error {
	seat.Log.Info("connected")
	defer seat.Log.Info("disconnected")
	visit := seat.Visit(satellite.Call{Format: format, Play: c.play, Deaf: true})
	return errors.Join(c.listen(visit), visit.Close())
}

func (c *session) listen(visit *satellite.Visit) error {
	for pings := time.Tick(keepAlive); ; {
		select {
		case e := <-c.events:
			switch e.Type {
			case "audio-stop":
				return nil
			case "audio-chunk":
				samples, err := e.Samples()
				if err != nil {
					return err
				}
				visit.Hear(samples, e.Data.Rate)
			}
		case <-pings:
			if err := c.send("ping", nil, nil); err != nil {
				return err
			}
		case <-visit.Done():
			return nil
		}
	}
}

func (c *session) play(sound *satellite.Sound) error {
	started := false
	for frame := range sound.Frames() {
		if !started {
			if err := c.send("audio-start", PCM(format.Rate), nil); err != nil {
				return err
			}
			started = true
		}
		if err := c.send("audio-chunk", PCM(format.Rate), audio.PCM(frame)); err != nil {
			return err
		}
	}
	if !started {
		return nil
	}
	wait.Sleep(c.ctx, sound.Left()+speakerDelay) // nothing can flush it
	return c.send("audio-stop", map[string]any{}, nil)
}
