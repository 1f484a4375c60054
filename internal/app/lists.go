package app

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"voiceloop/audio/device"
	"voiceloop/internal/term"
	"voiceloop/models"
	"voiceloop/satellite/esphome"
	"voiceloop/tts"
)

// table prints rows under their columns' names or, with --json, one object a row.
func (a *App) table(columns []string, rows [][]any) error {
	if a.JSON {
		for _, row := range rows {
			object := map[string]any{}
			for i, name := range columns {
				object[name] = row[i]
			}
			if err := json.NewEncoder(a.out).Encode(object); err != nil {
				return err
			}
		}
		return nil
	}
	out := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, strings.ToUpper(strings.Join(columns, "\t")))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = term.Plain(fmt.Sprint(cell))
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	return out.Flush()
}

// Voices lists Kokoro's voices.
func (a *App) Voices() error {
	names, _ := models.Voices()
	var rows [][]any
	for _, name := range names {
		rows = append(rows, []any{name, tts.LanguageOf(name).Name, map[byte]string{'f': "female", 'm': "male"}[name[1]]})
	}
	return a.table([]string{"voice", "language", "gender"}, rows)
}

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
