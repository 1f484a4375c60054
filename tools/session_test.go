package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"voiceloop/home"
	"voiceloop/home/sim"
	"voiceloop/internal/chat"
	"voiceloop/internal/settings"
	"voiceloop/tools/timers"
)

// talk is a conversation without the loop: every turn is committed, and every question heard.
type talk struct {
	*Session
	t     *testing.T
	who   chat.Who
	house *sim.House
	next  func(string) *chat.Command
	last  *chat.Command
	// model gives the calls and the words of each of the model's rounds.
	model   []round
	results []string
}

type round struct {
	text  string
	calls []chat.Call
}

func newTalk(t *testing.T, control settings.Control) *talk {
	house := sim.Sample()
	box := New(&control, house, t.TempDir())
	box.Timers.Boot = func() timers.Boot { return timers.Boot{} } // the machine's own time does not pass with the tests'
	return &talk{Session: box.Session(Place{Device: "den", Room: "Living Room", Reachable: true}), t: t, house: house}
}

func (k *talk) run(act chat.Act) (chat.Outcome, error) {
	outcome := act(context.Background())
	k.next = outcome.Next
	return outcome, nil
}

func (k *talk) say(text string) (said string) {
	var command *chat.Command
	if k.next != nil {
		command = k.next(text)
	}
	if k.next, k.last = nil, cmp.Or(command, k.Command(k.Conceal(text), k.who)); k.last != nil {
		outcome, _ := k.run(asAct(k.last))
		return outcome.Say + outcome.Data
	}
	err := k.Answer(context.Background(), chat.Turn{Said: text, Who: k.who, Commit: k.run, Say: func(piece string) error { said += piece; return nil },
		Chat: func(_ context.Context, messages []chat.Message, say func(string) error) ([]chat.Call, error) {
			if len(messages) > 0 {
				k.results = append(k.results, messages[len(messages)-1].Content)
			}
			if len(k.model) == 0 {
				return nil, say("(model)")
			}
			r := k.model[0]
			k.model = k.model[1:]
			for word := range strings.SplitAfterSeq(r.text, " ") {
				_ = say(word)
			}
			return r.calls, nil
		}})
	if err != nil {
		k.t.Error(err)
	}
	return strings.TrimSpace(said)
}

// script takes pairs of what is said and part of the answer.
func (k *talk) script(lines ...string) {
	k.t.Helper()
	for pair := range slices.Chunk(lines, 2) {
		if got := k.say(pair[0]); !strings.Contains(got, pair[1]) {
			k.t.Errorf("%q was answered %q, without %q", pair[0], got, pair[1])
		}
	}
}

// called checks every service call so far.
func (k *talk) called(want ...string) {
	k.t.Helper()
	var got []string
	for _, call := range k.house.Calls() {
		got = append(got, call.Service+" "+strings.Join(call.Entities, ","))
	}
	if !slices.Equal(got, want) {
		k.t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func control(action, target string) round {
	return round{calls: []chat.Call{{Name: "control", Arguments: map[string]any{"action": action, "target": target}}}}
}

func TestCommandsSayWhatHappened(t *testing.T) {
	k := newTalk(t, settings.Control{})
	k.script("Turn off the floor lamp.", "Turned off the Floor Lamp.", "Is it on?", "No, the Floor Lamp is off.", "Turn it back on.", "Turned on",
		"Raise the heat one degree.", "Set the Thermostat to 21 degrees.", "Undo that.", "to 20 degrees", "Set the thermostat to 90.", "goes only from 7 to 30",
		"Dim the hall light.", "cannot be adjusted", "Close the blind.", "Do you mean the Left Blind or the Right Blind?", "The right one.", "Closing the Right Blind.",
		"Add eggs to the shopping list.", "Added eggs", "Cross off the milk from my list.", "Ticked off", "Remove jam from the shopping list.", "can't find jam",
		"What's on the shopping list?", "has eggs.", "Are the doors locked?", "No, the Back Door is unlocked.", "How's the weather?", "partly cloudy and 4 degrees",
		"Which lights are on upstairs?", "The Bedroom Light is on.", "Where is Ana?", "Ana is away.", "What's the outside temperature?", "3.3 °C")
	log, _ := os.ReadFile(k.Audit)
	if !strings.Contains(string(log), `"device":"den","source":"grammar","name":"turn_off","targets":["light.floor_lamp"],"outcome":"done"}`) ||
		!strings.Contains(string(log), `["light.hall"],"outcome":"failed"`) || strings.Contains(string(log), "eggs") {
		t.Errorf("%s", log)
	}
}

func TestSuccessIsNeverClaimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTalk(t, settings.Control{})
		k.house.Fault = errors.New("500 Internal Server Error")
		k.script("Turn off the lamp.", "That didn't work: the Floor Lamp gave an error: 500", "Turn off the bedside lamp.", "didn't work")
		k.model = []round{{"Sure, I've turned it off. ", control("turn_off", "floor lamp").calls}}
		if got := k.say("It is too bright in here."); strings.Contains(got, "turned it") || !strings.Contains(got, "didn't work") {
			t.Error(got)
		}
		k.house.Fault, k.house.Stuck = nil, true
		k.script("Lock the back door.", "the Back Door still shows unlocked", "Turn off the lights.", "worked for 1 of 2, but the Floor Lamp still shows on")
		for _, claim := range []string{"The lamp is off.", "Done!", "I have turned off the lamp.", "Consider it done, what next? Ha."} {
			k.model = []round{{text: claim}}
			k.script("Turn off the big old lamp.", "I haven't changed anything.")
		}
		k.model = []round{{text: "Which lamp?"}, {text: "Of course. I've switched off the lamp for you."}, {text: "Turn off the water first."}}
		k.script("Turn off the big old lamp.", "Which lamp?", "It is bright.", "haven't really changed anything", "How do I mend a tap?", "Turn off the water first.")
		k.house.Offline = true
		k.script("Turn off the lamp.", "can't reach", "Is the lamp on?", "can't reach", "Turn off the oven.", "can't reach", "Tell me a joke.", "(model)")
	})
}

func TestNothingOpensTheHouseByDefault(t *testing.T) {
	k := newTalk(t, settings.Control{Routes: settings.Routes{Direct: []string{"*"}}})
	for _, text := range []string{"Unlock the front door.", "Open the garage.", "Set the garage door to 10%.", "Disarm the alarm.", "Activate welcome home.",
		"Open the night covers.", "Turn on the side gate.", "Turn on the desk light and unlock the front door.", "Open all the covers."} {
		k.script(text, "set opening to confirm", "Yes.", "(model)")
	}
	k.model = []round{control("unlock", "lock.front"), control("turn_on", "desk light and unlock the front door")}
	k.script("Let me in.", "could open the house", "Lighten up.", "could open the house")
	k.called()
	k.script("Don't unlock the front door.", "(model)", "Turn off the hall.", "Hall Light", "Close the garage.", "Closing", "Undo that.", "(model)")
	k.called("light.turn_off light.hall", "cover.close_cover cover.garage")
}

func TestWhatNeedsConfirmation(t *testing.T) {
	k := newTalk(t, settings.Control{Opening: settings.Confirm, Routes: settings.Routes{Direct: []string{"Button.*"}, Confirm: []string{"switch.freezer"}, Blocked: []string{"cover.left"}}})
	for _, text := range []string{"Unlock the front door.", "Start bedtime.", "Turn on the sprinkler.", "Lock all the doors.", "Turn off everything.", "Turn off the freezer.", "Turn off the lamp?"} {
		k.script(text, "Shall I ", "No thanks.", "I won't", "Yes.", "(model)", text, "Shall I ", "Yes, but what is the time?", "(model)")
	}
	k.model = []round{control("turn_off", "floor lamp")}
	k.script("Don't turn off the lamp.", "Shall I turn off the Floor Lamp?", "Close the blinds.", "Left Blind is blocked", "Close the night covers.", "blocked",
		"Unlock the front door in five minutes.", "on a timer")
	k.called()
	k.script("Unlock the front door.", "Shall I unlock the Front Door?", "Yes please.", "Unlocked the Front Door.", "Yes.", "(model)", "Press restart router.", "Started", "Turn off the sprinkler.", "Closing")
	k.called("lock.unlock lock.front", "button.press button.restart", "valve.close_valve valve.sprinkler")
	k.script("Turn off all the lights.", "Turned off 13 lights.", "Start bedtime.", "Shall I")
	catalogue, _ := k.house.Catalogue()
	catalogue.All["script.bedtime"].Exposed = false
	k.script("Yes.", "Something has changed")
}

func TestThePIN(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTalk(t, settings.Control{Opening: settings.PIN, PIN: "4027"})
		for _, said := range []string{"4027", "Four oh two seven.", "Unlock the front door with PIN 4-0-2-7.", "My code is 40 27", "It's forty twenty-seven."} {
			if got := k.Conceal(said); !strings.Contains(got, hidden) || digits(got) != "" || digits(said) != "4027" {
				t.Errorf("%q has %q, and was concealed as %q", said, digits(said), got)
			}
		}
		for _, said := range []string{"Who won the cup in 1966?", "Set the lights to 2700 kelvin.", "Two."} {
			if got := k.Conceal(said); got != said {
				t.Error(got)
			}
		}
		k.script("Unlock the front door, PIN 4027.", "say the PIN", "Yes.", "(model)", "Unlock the front door.", "PIN")
		if k.Conceal("Four, zero") != hidden {
			t.Error("half of it would be shown")
		}
		k.script("Never mind.", "I won't")
		for range mostGuesses {
			k.Session = k.Box.Session(Place{}) // another device
			k.script("Open the garage.", "say the PIN", "1 2 3 4", "not the PIN")
		}
		k.script("Open the garage.", "too many wrong")
		k.called()
		time.Sleep(lockedOut)
		k.script("Unlock the front door.", "say the PIN", "Four, zero, two, seven.", "Unlocked")
		if log, _ := os.ReadFile(k.Audit); strings.Contains(string(log), "4027") || strings.Count(string(log), "denied") != 5 {
			t.Errorf("%s", log)
		}
	})
}

func TestOnlyWhatIsNamedAndCanBeUndoneIsDoneAtOnce(t *testing.T) {
	for text, eager := range map[string]bool{"Turn off the floor lamp.": true, "Turn off the kitchen lights.": true, "Close the left blind.": true, "Set the thermostat to 21.": false,
		"Turn off the lights.": false, "Turn off the kitchen.": false, "Lock the back door.": false, "Close the garage door.": false, "Activate movie night.": false,
		"Add milk to the shopping list.": false, "Turn off the floor lamp in an hour.": false, "Skip this song on the living room TV.": false} {
		if command := newTalk(t, settings.Control{}).Command(text, chat.Who{}); command.Eager != eager || (command.Wait == careful) == eager {
			t.Errorf("%q: %+v", text, command)
		}
	}
}

func TestWordsThatChangeACommandUndoIt(t *testing.T) {
	const off, on = "light.turn_off light.floor_lamp", "light.turn_on light.floor_lamp"
	for more, want := range map[string][]string{
		"in the bedroom.": {off, on, "light.turn_off light.bedside"}, "In ten minutes.": {off, on}, "if nobody is there.": {off, on}, "No, don't.": {off, on},
		"No, the desk light.": {off, on, "light.turn_off light.desk"}, "And the desk light.": {off, "light.turn_off light.desk"}, "in the living room.": {off},
		"Did that work?": nil, "What time is it?": nil, "Turn on the desk light.": nil, "And tell me a joke.": nil,
	} {
		k := newTalk(t, settings.Control{})
		k.say("Turn off the lamp.")
		if amended := k.last.Amend(more, k.who); (amended == nil) != (want == nil) {
			t.Errorf("%q gave %+v", more, amended)
		} else if amended != nil {
			amended.Act(t.Context())
			t.Log(more)
			k.called(want...)
		}
	}
}

func TestTheModelsRoundsAreBoundedAndNothingRunsTwice(t *testing.T) {
	k := newTalk(t, settings.Control{})
	up, look := control("up", "thermostat"), round{calls: []chat.Call{{Name: "get_state", Arguments: map[string]any{"target": "hall"}}}}
	k.model = []round{{calls: slices.Concat(up.calls, up.calls, look.calls)}, up, control("turn_on", "boiler"), look, look}
	if got := k.say("I am cold."); got != "Set the Thermostat to 21 degrees. I couldn't work that out." || len(k.model) != 1 {
		t.Error(got, k.model)
	}
	k.called("climate.set_temperature climate.main")
	if got := fmt.Sprint(k.results); !strings.Contains(got, `["Front Door","Hall","lock, locked"]`) || !strings.Contains(got, "Nothing was done") {
		t.Error(got)
	}
	k.model = []round{{calls: []chat.Call{{Name: "exec"}}}}
	k.script("Run a shell.", "not allowed")
}

func TestOrdinaryTalkIsNotTakenForAClaim(t *testing.T) {
	k := newTalk(t, settings.Control{})
	for said, reply := range map[string]string{
		"Make a list of three birds.": "Wren, rook and jay.", "Start a story about the kitchen.": "I opened my eyes. All was dark.", "Get me a fact about coffee.": "It is a fruit.",
		"Turn that into a haiku about the front door.": "Old door.", "Tell me a tale.": "I'll set the stage. " + strings.Repeat("Time passed. ", 20) + "I turned off the lamp.",
	} {
		if k.model = []round{{text: reply}}; k.say(said) != reply {
			t.Errorf("%q was not answered %q", said, reply)
		}
	}
}

func TestTheModelStartsBesideTheMatcherAndGivesWayToIt(t *testing.T) {
	for _, targets := range [][]string{nil, {"light.bedside"}} {
		synctest.Test(t, func(t *testing.T) {
			k, asked := newTalk(t, settings.Control{}), new(atomic.Bool)
			k.English, k.Matcher = true, func(context.Context, string, string) (home.Match, error) {
				time.Sleep(100 * time.Millisecond)
				if !asked.Load() {
					t.Error("the model waited for the matcher")
				}
				return home.Match{Intent: "HassTurnOn", Own: true, Targets: targets}, nil
			}
			var said string
			err := k.Answer(t.Context(), chat.Turn{Said: "Lumos", Commit: k.run, Say: func(piece string) error { said += piece; return nil },
				Chat: func(_ context.Context, _ []chat.Message, say func(string) error) ([]chat.Call, error) {
					time.Sleep(50 * time.Millisecond)
					asked.Store(true)
					return nil, say("A spell.")
				}})
			if want := []string{"A spell.", "Turned on the Bedside Lamp."}[len(targets)]; err != nil || said != want {
				t.Errorf("it said %q: %v", said, err)
			}
		})
	}
}
