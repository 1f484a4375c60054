// Package device is the local microphone and speaker, through PortAudio.
package device

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gordonklaus/portaudio"

	"voiceloop/internal/suggest"
)

// ErrNone means that this machine has no microphone, or no speaker.
var ErrNone = errors.New("no sound device")

func initialise() error {
	if err := portaudio.Initialize(); err != nil {
		return fmt.Errorf("%w: the sound system would not start; check its configuration (%w)", ErrNone, err)
	}
	return nil
}

// Info describes a device.
type Info struct {
	Name                       string
	Inputs, Outputs            int
	Rate                       int
	DefaultMic, DefaultSpeaker bool
}

// List returns the devices that are there now.
func List() (all []Info, err error) {
	if err := initialise(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, portaudio.Terminate()) }()
	devices, err := portaudio.Devices()
	in, _ := mic.fallback() // there may be none
	out, _ := speaker.fallback()
	for _, d := range devices {
		all = append(all, Info{d.Name, d.MaxInputChannels, d.MaxOutputChannels, int(d.DefaultSampleRate), d == in, d == out})
	}
	return all, err
}

// direction is what differs between microphones and speakers.
type direction struct {
	name     string
	fallback func() (*portaudio.DeviceInfo, error)
	channels func(*portaudio.DeviceInfo) int
}

var (
	mic     = direction{"microphone", portaudio.DefaultInputDevice, func(d *portaudio.DeviceInfo) int { return d.MaxInputChannels }}
	speaker = direction{"speaker", portaudio.DefaultOutputDevice, func(d *portaudio.DeviceInfo) int { return d.MaxOutputChannels }}
)

// find returns the device with that name, the only one whose name contains it, or for "" the default.
func (dir direction) find(name string) (*portaudio.DeviceInfo, error) {
	if name == "" {
		d, err := dir.fallback()
		if err != nil || d == nil {
			return nil, fmt.Errorf("%w: this machine has no %s", ErrNone, dir.name)
		}
		return d, nil
	}
	devices, err := portaudio.Devices()
	if err != nil {
		return nil, err
	}
	devices = slices.DeleteFunc(slices.Clone(devices), func(d *portaudio.DeviceInfo) bool { return dir.channels(d) == 0 })
	var names, matches []string
	var match *portaudio.DeviceInfo
	for _, d := range devices {
		if strings.EqualFold(d.Name, name) {
			return d, nil
		}
		if names = append(names, d.Name); strings.Contains(strings.ToLower(d.Name), strings.ToLower(name)) {
			match, matches = d, append(matches, d.Name)
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("there is no %s named %q (voiceloop devices lists them)%s", dir.name, name, suggest.Hint(name, names))
	case 1:
		return match, nil
	}
	return nil, fmt.Errorf("the %s %q could be any of %q", dir.name, name, matches)
}
