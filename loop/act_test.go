package loop

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"voiceloop/home/sim"
	"voiceloop/internal/chat"
	"voiceloop/internal/settings"
	"voiceloop/tools"
)

// atHome runs script with the real tools, in the living room of the sample house.
func atHome(t *testing.T, control settings.Control, script func(w *world, calls func(want ...string))) {
	house := sim.Sample()
	converse(t, func(w *world, _ *Options, _ *Endpoint) {
		w.tools = tools.New(&control, house, t.TempDir()).Session(tools.Place{Room: "Living Room"})
	}, func(w *world) {
		script(w, func(want ...string) {
			w.t.Helper()
			var got []string
			for _, call := range house.Calls() {
				got = append(got, call.Service[strings.Index(call.Service, ".")+1:]+" "+strings.Join(call.Entities, ","))
			}
			if !slices.Equal(got, want) {
				w.t.Errorf("\n got %q\nwant %q\nafter %v", got, want, all[User](w))
			}
		})
	})
}

const lampOff, lampOn = "turn_off light.floor_lamp", "turn_on light.floor_lamp"

func TestANamedCommandActsAtTheShortestPause(t *testing.T) {
	atHome(t, settings.Control{}, func(w *world, calls func(...string)) {
		w.unfinished = true
		w.say("turn off the floor lamp")
		w.wait(160 * time.Millisecond)
		calls()
		w.wait(100 * time.Millisecond)
		calls(lampOff)
		w.wait(4 * time.Second)
		if w.expect(">turn off the floor lamp", "Turned off the Floor Lamp."); len(w.prompts) > 0 || all[Tool](w)[0].Outcome != chat.Done {
			t.Error(w.prompts, all[Tool](w))
		}
	})
}

func TestAPauseDoesNotSplitACommand(t *testing.T) {
	for _, c := range []struct {
		first, rest string
		want        []string
	}{
		{"turn off the lights", "in the kitchen", []string{"turn_off light.kitchen_ceiling,light.counter"}},
		{"turn off the kitchen", "speaker", []string{"turn_off media_player.kitchen"}},
		{"turn on the", "no, turn off the lamp", []string{lampOff}},
		{"set the floor lamp to", "forty percent", []string{lampOn}},
		{"lock the back door", "when I leave", nil},
		{"turn off the lamp", "in the bedroom", []string{lampOff, lampOn, "turn_off light.bedside"}},
		{"turn off the lamp", "in ten minutes", []string{lampOff, lampOn}},
		{"turn off the lamp", "if I fall asleep", []string{lampOff, lampOn}},
		{"turn off the lamp", "and the desk light", []string{lampOff, "turn_off light.desk"}},
	} {
		for pause := 400 * time.Millisecond; pause <= 900*time.Millisecond; pause += 100 * time.Millisecond {
			atHome(t, settings.Control{}, func(w *world, calls func(...string)) {
				w.cancelDelay = time.Second
				w.say(c.first)
				w.wait(pause)
				w.ask(c.rest)
				calls(c.want...)
				if turns := all[User](w); turns[len(turns)-1].Text != c.first+" "+c.rest || turns[len(turns)-1].Joined != (len(turns) > 1) {
					t.Error(pause, turns)
				}
			})
		}
	}
}

func TestAnActionThatIsTalkedOverIsDoneOnceAndRemembered(t *testing.T) {
	atHome(t, settings.Control{}, func(w *world, calls func(...string)) {
		w.say("Raise the heat one degree")
		w.wait(1300 * time.Millisecond)
		w.ask("Did that work?")
		calls("set_temperature climate.main")
		if w.expectPrompt("Raise the heat one degree", "Set the Thermostat to 21 degrees.", "Did that work?"); !all[Assistant](w)[0].Interrupted {
			t.Error("it was not talked over")
		}
	})
}

func TestTheModelsCallWaitsForTheTurn(t *testing.T) {
	atHome(t, settings.Control{}, func(w *world, calls func(...string)) {
		call := func(action string) []chat.Call {
			return []chat.Call{{Name: "control", Arguments: map[string]any{"action": action, "target": "floor lamp"}}}
		}
		w.calls = map[string][]chat.Call{"too dark": call("turn_on"), "too dark outside but too bright inside": call("turn_off")}
		w.say("too dark")
		w.wait(900 * time.Millisecond)
		w.ask("outside but too bright inside")
		calls(lampOff)
	})
}

func TestAConfirmationCountsOnlyOnceHeardAndWhileFresh(t *testing.T) {
	atHome(t, settings.Control{Opening: settings.Confirm}, func(w *world, calls func(...string)) {
		w.say("unlock the front door")
		w.wait(1100 * time.Millisecond)
		w.ask("go ahead") // over the start of the question
		w.ask("unlock the front door")
		w.wait(confirmWithin)
		w.ask("yes")
		calls()
		w.ask("unlock the front door")
		w.ask("yes")
		w.ask("yes")
		calls("unlock lock.front")
	})
}

func TestThePINGoesNowhere(t *testing.T) {
	atHome(t, settings.Control{Opening: settings.PIN, PIN: "8153"}, func(w *world, calls func(...string)) {
		w.ask("remember that the code is 8153")
		w.ask("unlock the front door")
		w.say("81")
		w.wait(900 * time.Millisecond)
		w.ask("53")
		w.ask("8153")
		calls("unlock lock.front")
		events := slices.DeleteFunc(all[Event](w), func(e Event) bool { return e.Kind() == "level" || e.Kind() == "timing" })
		if seen := fmt.Sprint(events, w.prompts[len(w.prompts)-1][1:], w.learnt); strings.Contains(seen, "81") || strings.Contains(seen, "53") {
			t.Error(seen)
		}
	})
}

func TestAMisheardNameIsOfferedAndNotActedOn(t *testing.T) {
	atHome(t, settings.Control{}, func(w *world, calls func(...string)) {
		w.ask("turn off the floor land")
		calls()
		w.ask("yes")
		w.expect(">turn off the floor land", "Shall I turn off the Floor Lamp?", ">yes", "Turned off the Floor Lamp.")
	})
}
