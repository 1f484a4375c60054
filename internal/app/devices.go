package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"voiceloop/audio/device"
	"voiceloop/satellite/esphome"
)

// ListDevices lists the microphones and speakers, and then the ESPHome devices on the network.
func (a *App) ListDevices(ctx context.Context) error {
	if err := a.soundDevices(); err != nil {
		return err
	}
	found, err := esphome.Discover(ctx, 1500*time.Millisecond)
	if err != nil {
		fmt.Fprintln(a.store.Progress, "The network could not be asked for Voice PEs:", err)
		return nil
	} else if len(found) == 0 {
		fmt.Fprintln(a.store.Progress, "No Voice PE answered on the network.")
		return nil
	}
	fmt.Fprintln(a.store.Progress, "\nOn the network, for voiceloop serve --voice-pe HOST:")
	var rows [][]any
	for _, d := range found {
		rows = append(rows, []any{d.Name, d.Host, d.Project, d.Encrypted})
	}
	return a.table([]string{"name", "host", "project", "encrypted"}, rows)
}

func (a *App) soundDevices() error {
	devices, err := device.List()
	if err != nil {
		return err
	}
	if len(devices) == 0 {
		fmt.Fprintln(a.store.Progress, "This machine has no sound devices.")
		return nil
	}
	var rows [][]any
	for _, d := range devices {
		var defaults []string
		if d.DefaultMic {
			defaults = append(defaults, "mic")
		}
		if d.DefaultSpeaker {
			defaults = append(defaults, "speaker")
		}
		rows = append(rows, []any{d.Name, d.Inputs, d.Outputs, d.Rate, strings.Join(defaults, ", ")})
	}
	return a.table([]string{"name", "inputs", "outputs", "rate", "default"}, rows)
}
