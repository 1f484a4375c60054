package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"voiceloop/internal/fake"
	"voiceloop/internal/peer"
	"voiceloop/internal/rig"
)

// demoHome starts Home Assistant, and points voiceloop at it as a user who is no admin.
func demoHome(t *testing.T) *peer.HomeAssistant {
	home := peer.StartHomeAssistant(t, "scene: [{name: Welcome, entities: {lock.front_door: unlocked}}]\n")
	home.Add("shopping_list", peer.Object{})
	home.Add("mcp_server", peer.Object{})
	floor := home.Call("config/floor_registry/create", peer.Object{"name": "First", "aliases": []string{"upstairs"}}).Text("result", "floor_id")
	home.Call("config/area_registry/update", peer.Object{"area_id": "bedroom", "floor_id": floor})
	home.Place("light.bed_light", "bedroom")
	home.Place("light.kitchen_lights", "kitchen")
	home.Place("light.ceiling_lights", "living_room")
	home.Call("config/entity_registry/update", peer.Object{"entity_id": "light.bed_light", "aliases": []any{nil, "reading lamp"}})
	home.Expose(true, "lock.front_door", "weather.demo_weather_south", "valve.front_garden")
	home.Expose(false, "switch.decorative_lights", "media_player.bedroom") // one in the registry, and one outside it
	t.Setenv("HA_URL", peer.URL)
	t.Setenv("HA_TOKEN", home.Guest())
	return home
}

// typed takes pairs of a line and a pattern for its answer, and returns the output.
func typed(t *testing.T, settings string, pairs ...string) string {
	t.Helper()
	var input string
	for pair := range slices.Chunk(pairs, 2) {
		input += pair[0] + "\n"
	}
	output := run(t, input, "--model", "fake", "--json", "--text", "--no-tts", "--no-greeting", "--config", settingsFile(t, settings))
	for i, answer := range texts(t, output, "assistant") {
		if !regexp.MustCompile(pairs[2*i+1]).MatchString(answer) {
			t.Errorf("%q was answered %q, not %q", pairs[2*i], answer, pairs[2*i+1])
		}
	}
	if len(texts(t, output, "assistant")) != len(pairs)/2 {
		t.Error(output)
	}
	return output
}

func TestARealHome(t *testing.T) {
	if !peer.Isolated(t) {
		return
	}
	home := demoHome(t)
	is := func(t *testing.T, id, want string) {
		t.Helper()
		if got := home.State(id).Text("state"); got != want {
			t.Errorf("%s is %s", id, got)
		}
	}
	ollama := fake.NewOllama(t, func(said string) []string {
		switch {
		case strings.HasPrefix(said, "call "):
			return []string{fake.Call(strings.Fields(said)[1], said[strings.Index(said, "{"):])}
		case strings.Contains(said, "Ceiling Lights"):
			return []string{"I have seen the ceiling lights."}
		}
		return []string{"I've turned it off."}
	})

	t.Run("it lists and explains", func(t *testing.T) {
		list := run(t, "", "home")
		if !regexp.MustCompile(`light.bed_light +Bed Light, reading lamp +Bedroom +First +off`).MatchString(list) || !strings.Contains(list, "lock.front_door") ||
			!strings.Contains(list, "media_player.walkman") || regexp.MustCompile(`decorative|media_player.bedroom|lock.kitchen`).MatchString(list) {
			t.Error(list)
		}
		if got := run(t, "", "home", "turn on the lights upstairs"); got != "I would turn on the Bed Light.\nEntities: light.bed_light\nNeeds: nothing\n" {
			t.Error(got)
		}
		is(t, "light.bed_light", "off")
		t.Setenv("HA_TOKEN", "wrong")
		if out, err := voiceloop(t, "home").CombinedOutput(); err == nil || !strings.Contains(string(out), "refused HA_TOKEN") {
			t.Errorf("%v: %s", err, out)
		}
	})

	t.Run("spoken commands", func(t *testing.T) {
		gap, say := quiet(4.5), func(text string) []float32 { return rig.Said(t, "am_michael", text) }
		in := wav(t, say("Could you turn on the reading lamp?"), gap, say("Turn off the lights"), quiet(0.6), say("in the kitchen."), gap, say("Don't unlock the front door."))
		output := run(t, "", "--model", "fake", "--json", "--no-greeting", "--room", "living room", "--input", in, "--output", filepath.Join(t.TempDir(), "out.wav"))
		if !slices.Equal(texts(t, output, "tool"), []string{"done", "done"}) {
			t.Error(output)
		}
		for id, want := range map[string]string{"light.bed_light": "on", "light.kitchen_lights": "off", "light.ceiling_lights": "on", "lock.front_door": "locked"} {
			is(t, id, want)
		}
	})

	t.Run("each kind of thing", func(t *testing.T) {
		typed(t, "", "Set the bed light to 30%", "^Set the Bed Light to 30 percent", "A bit brighter", "to 40 percent", "Make it red", "^Made", "Set the ceiling lights to warm white", "^Set .* 2700 kelvin",
			"Turn on the AC switch", "^Turned on", "Set the living room fan to 66%", "^Set", "Close the kitchen window", "^Closing", "Set the hall window to 50%", "^Moving",
			"Set the hvac to 23 degrees", "^Set", "Set the hvac to heat", "^Set", "Pause the walkman", "^Paused", "Resume it", "^Resumed", "Set the walkman volume to 20", "^Set", "Mute it", "^Muted",
			"Next track on the walkman", "^Skipped", "Start the ground floor vacuum", "^Started", "Send it back to its dock", "^Sent", "Turn off the front garden valve", "^Closing",
			"Add oat milk to the shopping list", "^Added oat milk", "What's on my shopping list?", "has oat milk", "Cross oat milk off the list", "^Ticked off",
			"What's the weather?", `^It's sunny and \d+ degrees`, "Will it rain tomorrow?", `^Tomorrow will be \w+, with a high`, "Is the front door locked?", "^Yes",
			"Turn on the decorative lights", "haven't changed anything", "Activate welcome", "could open the house")
	})

	t.Run("its own sentences and other languages", func(t *testing.T) {
		typed(t, "", "Let there be ceiling lights", "^Turned on the Ceiling Lights", "Kitchen Lights", "haven't changed")
		eventually(t, "it to load Spanish", func() bool {
			return strings.Contains(run(t, "Apaga Ceiling Lights\n", "--model", "fake", "--language", "es", "--text", "--no-tts", "--no-greeting"), "Turned off the Ceiling Lights")
		})
		typed(t, "language = 'es'", "No enciendas Ceiling Lights", "")
		is(t, "light.ceiling_lights", "off")
	})

	t.Run("a PIN opens the door", func(t *testing.T) {
		output := typed(t, "[home]\npin = '90210'", "Unlock the front door", "say the PIN", "nine oh two one oh", "^Unlocked", "Is it locked?", "^No", "Lock it", "^Locked")
		if seen := output + fmt.Sprint(ollama.Requests()); strings.Contains(seen, "nine") || strings.Contains(seen, "90210") || strings.Contains(seen, os.Getenv("HA_TOKEN")) {
			t.Error("a secret is in the output or a prompt")
		}
	})

	for _, path := range []string{"/api/mcp/assist", "/mcp_server/sse"} {
		t.Run("MCP at "+path, func(t *testing.T) {
			if t.Setenv("HA_MCP_URL", peer.URL+path); strings.HasSuffix(path, "sse") {
				t.Setenv("HA_TOKEN", home.Token) // which only an admin may use
			}
			typed(t, "[routes]\ndirect = ['home.*']", `call homeassistant__GetLiveContext {"domain":"light"}`, "seen the ceiling lights",
				`call intent__HassTurnOn {"area":"Kitchen","domain":["light"]}`, "Kitchen Lights are now on", `call intent__HassTurnOff {"domain":["lock"]}`, "could open the house",
				`call intent__HassTurnOff {"name":"Kitchen Lights"}`, "now off", `call control {"action":"set","target":"light.bed_light","value":"blue"}`, "^Made the Bed Light blue")
			is(t, "lock.front_door", "locked")
		})
	}

	t.Run("a model without tools still chats", func(t *testing.T) {
		ollama.Toolless = true
		typed(t, "", "Tell me of the Ceiling Lights and their makers", "seen", "Turn off the reading lamp", "^Turned off")
	})

	t.Run("it follows a home that starts late, changes, hangs and dies", func(t *testing.T) {
		home.Stop()
		y := newTypist(t, t.TempDir())
		answers := func(said, want string) {
			eventually(t, want, func() bool {
				y.send(said)
				return strings.Contains(y.until("assistant"), want)
			})
		}
		answers("Turn on the reading lamp", "can't reach")
		home.Start()
		answers("Turn on the reading lamp", "Turned on the Bed Light")
		home.Expose(true, "switch.decorative_lights")
		answers("Turn off the decorative lights", "Turned off")
		home.Signal(syscall.SIGSTOP)
		y.ask("Turn off the reading lamp", `"outcome":"failed"`, "Home Assistant stopped answering")
		home.Signal(syscall.SIGCONT)
		answers("Turn on the reading lamp", "Turned on the Bed Light")
		home.Signal(syscall.SIGSTOP)
		y.send("Turn off the reading lamp")
		y.until("user")
		home.Signal(syscall.SIGKILL)
		has(t, y.until("assistant"), `"outcome":"failed"`, "Home Assistant") // in other words if the call had yet to be sent
		answers("Is the reading lamp on?", "can't reach")
		y.in.Close()
		rig.Must(0, y.Wait())
	})
}
