package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"testing"
	"time"

	"voiceloop/internal/fake"
	"voiceloop/internal/fake/voicepe"
	"voiceloop/satellite/esphome/wire"
)

var (
	key     = bytes.Repeat([]byte{7}, 32)
	keyText = base64.StdEncoding.EncodeToString(key)
	wrong   = base64.StdEncoding.EncodeToString(make([]byte, 32))
)

func becomes(t testing.TB, device *voicepe.Stock, state string) {
	t.Helper()
	eventually(t, "the device to be "+state, func() bool { return device.State() == state })
}

func wake(t testing.TB, device *voicepe.Stock) {
	t.Helper()
	becomes(t, device, "idle")
	device.Wake()
	becomes(t, device, "listening")
}

func TestStockDevices(t *testing.T) {
	fake.NewOllama(t, scripted)
	keyed, stopped, echoing, flaky := voicepe.NewStock(t, "pe", key), voicepe.NewStock(t, "stopped", nil), voicepe.NewStock(t, "echoing", nil), voicepe.NewStock(t, "flaky", nil)
	s := serve(t, fmt.Sprintf("max-turns = 2\n[devices.kitchen]\nvoice-pe = %q\nkey = %q\nroom = 'Galley'", keyed.Address, keyText),
		"--transcripts", "--debug", "--voice-pe", flaky.Address, "--voice-pe", stopped.Address+","+echoing.Address)
	together(t, map[string]func(*testing.T){
		"turns, lights and announcements": func(t *testing.T) {
			wake(t, keyed)
			ask(t, &keyed.Unit, capital, "paris")
			lights, url := keyed.Seen()
			if want := []uint64{wire.RunStart, wire.STTStart, wire.VADStart, wire.VADEnd, wire.STTEnd, wire.IntentStart, wire.IntentEnd,
				wire.TTSStart, wire.TTSEnd, wire.RunEnd, wire.RunStart, wire.STTStart}; !slices.Equal(lights, want) {
				t.Errorf("the events were %v", lights)
			}
			if code, _ := get(url); code != 404 {
				t.Errorf("the reply can still be fetched: %d", code)
			}
			if ask(t, &keyed.Unit, sum, "four|4"); keyed.State() != "idle" {
				t.Error("it listens after its last turn")
			}
			run(t, "", "say", "--ws", s.ws, "--on", "galley", "Dinner is ready.")
			if expect(t, &keyed.Unit, "dinner is ready"); keyed.State() != "idle" {
				t.Error("it listens after an announcement")
			}
			run(t, "", "say", "--ws", s.ws, "--on", "Kitchen", "--listen", "Any questions?")
			expect(t, &keyed.Unit, "questions")
			ask(t, &keyed.Unit, capital, "paris")
		},
		"stop": func(t *testing.T) {
			wake(t, stopped)
			stopped.Say(t.Context(), spoken(t, story))
			stopped.Sounding(t.Context(), 30*time.Second)
			time.Sleep(time.Second)
			stopped.Wake()
			s.await(`"device":"stopped".*"text":"Once[^".]*","interrupted":true`)
			wake(t, stopped)
			stopped.Take()
			stopped.Say(t.Context(), spoken(t, slowly))
			becomes(t, stopped, "thinking")
			stopped.Wake()
			wake(t, stopped)
			ask(t, &stopped.Unit, sum, "^that makes")
			becomes(t, stopped, "idle") // once nobody follows up
		},
		"its own words never become a turn": func(t *testing.T) {
			echoing.PlayLate(3 * time.Second)
			wake(t, echoing)
			echoing.Say(t.Context(), spoken(t, slowly))
			becomes(t, echoing, "replying")
			becomes(t, echoing, "listening")
			becomes(t, echoing, "idle")
			lights, _ := echoing.Seen()
			if turns := s.turns("echoing"); len(turns) != 1 || !slices.Contains(lights[slices.Index(lights, wire.RunEnd):], wire.VADStart) {
				t.Errorf("it should hear the echo (%v) and ignore it: %q", lights, turns)
			}
		},
		"a reboot leaves no ghost, and a timer rings between wakes": func(t *testing.T) {
			wake(t, flaky)
			flaky.Say(t.Context(), spoken(t, capital)[:20000])
			flaky.Reboot()
			wake(t, flaky)
			if ask(t, &flaky.Unit, sum, "^that makes"); len(s.turns("flaky")) != 1 {
				t.Error(s.turns("flaky"))
			}
			ask(t, &flaky.Unit, "Set a timer for six seconds.", "set for")
			expect(t, &flaky.Unit, "timer is done")
		},
	})
	if bytes.Contains([]byte(s.output()), []byte(keyText)) {
		t.Error("the key is in the log")
	}
}

func TestAStockDeviceThatCannotBeHadSaysWhy(t *testing.T) {
	fake.NewOllama(t, scripted)
	owned := voicepe.NewStock(t, "owned", nil)
	first := serve(t, "", "--voice-pe", owned.Address)
	s := serve(t, fmt.Sprintf("[devices]\na = {voice-pe = %q}\nb = {voice-pe = %q, key = %q}\nc = {voice-pe = %q, key = %[3]q}",
		voicepe.NewStock(t, "a", key).Address, voicepe.NewStock(t, "b", key).Address, wrong, voicepe.NewStock(t, "c", nil).Address), "--voice-pe", owned.Address)
	for _, cause := range []string{"needs its encryption key.*esphome.encryption_keys", "refused the encryption key.*esphome.encryption_keys",
		"has no encryption key", "voice slot.*Assist satellite"} {
		s.await(cause)
	}
	if err := first.stop(); err != nil {
		t.Error(err)
	}
	s.await(`"event":"connected","device":"owned"`)
}
