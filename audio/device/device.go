package device

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gordonklaus/portaudio"

	"voiceloop/audio"
)

// stallLimit is how long a stream may go without a callback before its device counts as gone.
const stallLimit = time.Second

const (
	// backlog, 4 s, is how many of the microphone's blocks may wait for the listener.
	backlog = 200
	// share is how many blocks the speaker plays for each of them.
	share = int(micPeriod / speakerPeriod)
)

// Options choose the devices. An empty name means the system's default.
type Options struct {
	Mic, Speaker     string
	NoMic, NoSpeaker bool
	// Notify is told when a device goes and comes back.
	Notify func(message string)
}

// Device is a microphone and a speaker, which stay open until Close.
type Device struct {
	options Options
	player  *audio.Player
	// Only the microphone's blocks wake Run, which then takes the speaker's too.
	heard, played chan block
	streams       []*stream
	opened        bool
	defaults      [2]uint // as they were when it was opened
}

// Open starts playing player's sound, and capturing.
func Open(options Options, player *audio.Player) (*Device, error) {
	d := &Device{options: options, player: player, heard: make(chan block, backlog), played: make(chan block, share*backlog)}
	return d, d.open(options.Mic, options.Speaker)
}

func (d *Device) open(micName, speakerName string) error {
	if err := initialise(); err != nil {
		return err
	}
	d.opened, d.defaults = true, d.defaultsInUse()
	start := func(skip bool, dir direction, name string, player *audio.Player, blocks chan block) error {
		if skip {
			return nil
		}
		s, err := open(dir, name, player, blocks)
		if err != nil {
			d.Close()
			return err
		}
		d.streams = append(d.streams, s)
		return nil
	}
	if err := start(d.options.NoMic, mic, micName, nil, d.heard); err != nil {
		return err
	}
	return start(d.options.NoSpeaker, speaker, speakerName, d.player, d.played)
}

// Names returns the names of the open devices, the microphone first.
func (d *Device) Names() (names []string) {
	for _, s := range d.streams {
		names = append(names, s.name)
	}
	return names
}

// Close ends the streams. PortAudio sees new devices only after that.
func (d *Device) Close() {
	for _, s := range d.streams {
		s.close()
	}
	if d.opened {
		_ = portaudio.Terminate() // fails only if it was not initialised
	}
	d.streams, d.opened = nil, false
}

// Run gives the sound to listener, which may be nil if there is no microphone, until ctx ends. If a device goes, it opens it
// again or else the default, for as long as that takes.
func (d *Device) Run(ctx context.Context, listener audio.Listener) error {
	watch := time.NewTicker(stallLimit)
	defer watch.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case b := <-d.heard:
			// After a hold-up, each block heard gets only its share of those played.
			for range len(d.played) - share*len(d.heard) {
				played := <-d.played
				listener.Played(played.atMicRate())
			}
			if err := listener.Heard(b.atMicRate()); err != nil {
				return err
			}
		case <-watch.C:
			d.check()
			watch.Reset(stallLimit)
		}
	}
}

// systemDefaults identifies the default devices, where a stream does not follow them by itself as it does on a sound server.
var systemDefaults = func() (mic, speaker uint) { return 0, 0 }

func (d *Device) defaultsInUse() (ids [2]uint) {
	mic, speaker := systemDefaults()
	if d.options.Mic == "" && !d.options.NoMic {
		ids[0] = mic
	}
	if d.options.Speaker == "" && !d.options.NoSpeaker {
		ids[1] = speaker
	}
	return ids
}

func (d *Device) check() {
	if d.opened && d.defaults != d.defaultsInUse() {
		d.options.Notify("The default sound device has changed.")
		d.Close()
	}
	for _, s := range d.streams {
		if s.calls.Swap(0) == 0 {
			d.options.Notify(fmt.Sprintf("The sound device %q has stopped; waiting for it or another.", s.name))
			d.Close()
			break
		}
	}
	if d.opened {
		return
	}
	for len(d.played) > share*len(d.heard) {
		<-d.played
	}
	o := d.options
	for _, names := range [][2]string{{o.Mic, o.Speaker}, {o.Mic, ""}, {"", o.Speaker}, {"", ""}} {
		if d.open(names[0], names[1]) == nil {
			o.Notify(fmt.Sprintf("Sound is back, through %q.", d.Names()))
			return
		}
	}
}

// Probe says whether Open would find the devices, without opening them.
func Probe(options Options) (err error) {
	if err := initialise(); err != nil {
		return err
	}
	if !options.NoMic {
		_, err = mic.find(options.Mic)
	}
	if !options.NoSpeaker && err == nil {
		_, err = speaker.find(options.Speaker)
	}
	return errors.Join(err, portaudio.Terminate())
}
