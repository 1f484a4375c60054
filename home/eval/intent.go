package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"voiceloop/home"
	"voiceloop/home/grammar"
	"voiceloop/home/sim"
)

// meaning is what an intent does: the ops that count as it, the domain that it is for, and the slot with its value.
type meaning struct {
	ops          []home.Op
	domain, slot string
}

func means(domain, slot string, ops ...home.Op) meaning { return meaning{ops, domain, slot} }

var meanings = map[string]meaning{
	"HassTurnOn": means("", "", home.On, home.Open, home.Lock, home.Run), "HassTurnOff": means("", "", home.Off, home.Close, home.Unlock),
	"HassLightSet": means("light", "brightness color temperature", home.Brightness, home.Colour, home.Warmth), "HassSetPosition": means("cover", "position", home.Position),
	"HassFanSetSpeed": means("fan", "percentage", home.Speed), "HassClimateSetTemperature": means("climate", "temperature", home.Temperature),
	"HassSetVolume": means("media_player", "volume_level", home.Volume), "HassSetVolumeRelative": means("media_player", "volume_step", home.Volume),
	"HassMediaPause": means("media_player", "", home.Pause), "HassMediaUnpause": means("media_player", "", home.Resume),
	"HassMediaNext": means("media_player", "", home.Next), "HassMediaPrevious": means("media_player", "", home.Previous),
	"HassMediaPlayerMute": means("media_player", "", home.Mute), "HassMediaPlayerUnmute": means("media_player", "", home.Unmute),
	"HassMediaSearchAndPlay": means("media_player", "search_query", home.Play), "HassVacuumStart": means("vacuum", "", home.Start),
	"HassVacuumReturnToBase": means("vacuum", "", home.Dock), "HassVacuumCleanArea": means("vacuum", "", home.Tidy),
	"HassLawnMowerStartMowing": means("lawn_mower", "", home.Start), "HassLawnMowerDock": means("lawn_mower", "", home.Dock),
	"HassListAddItem": means("todo", "item", home.Add), "HassListCompleteItem": means("todo", "item", home.Complete), "HassListRemoveItem": means("todo", "item", home.Remove),
	"HassShoppingListAddItem": means("todo", "item", home.Add), "HassShoppingListCompleteItem": means("todo", "item", home.Complete, home.Remove),
	"HassClimateGetTemperature": means("climate", ""), "HassGetWeather": means("weather", ""),
}

type slots map[string]any

func (s slots) text(name string) string {
	if s[name] == nil {
		return ""
	}
	return fmt.Sprint(s[name])
}

func (s slots) length(prefix string) (d time.Duration) {
	for name, unit := range map[string]time.Duration{"hours": time.Hour, "minutes": time.Minute, "seconds": time.Second} {
		count, _ := s[prefix+name].(float64)
		d += time.Duration(count) * unit
	}
	return d
}

// furnish makes a file's house one in which a sentence can be right or wrong, and returns the entities that are right.
// The files list only what a template needs, so a room gets the thing that is asked for, and another room gets a decoy.
func furnish(h *sim.House, intent, form string, s slots) (room *home.Place, want []*home.Entity) {
	catalogue, _ := h.Catalogue()
	room, m := h.Place("Speaker's Nook"), meanings[intent]
	place, named := cmp.Or(h.Place(s.text("area")), h.Place(s.text("floor"))), s.text("name")
	area := cmp.Or(place, room)
	if s.text("floor") != "" {
		area = h.Place("Annexe")
		area.Floor = place
	}
	domain, class := cmp.Or(s.text("domain"), m.domain), s.text("device_class")
	fits := func(e *home.Entity) bool {
		return e.Called(named) || named == "" && (e.Domain() == domain || domain == "") && (class == "" || e.Class() == class)
	}
	state := func() home.State {
		return home.State{Value: map[bool]string{true: "paused", false: "playing"}[intent == "HassMediaUnpause"], Attributes: map[string]any{"device_class": class, "mass_player_type": "player"}}
	}
	given := home.Only(catalogue.Exposed, fits)
	for _, e := range given {
		if e.Area == nil && intent != "HassVacuumCleanArea" && (place != nil || named == "" && intent != "HassGetState") {
			e.Area = area
		}
		if e.Domain() == "media_player" {
			e.Now.Store(new(state()))
		}
	}
	local := place != nil && intent != "HassVacuumCleanArea" || named == "" && intent != "HassGetState" && intent != "HassVacuumCleanArea"
	if want = home.Only(given, func(e *home.Entity) bool { return !local || e.In(cmp.Or(place, room)) }); want == nil && domain != "" && named == "" {
		want = append(want, h.Add(domain+".wanted", map[bool]string{true: "Shopping List", false: "Alpha"}[domain == "todo"], area, state()))
	}
	if slices.Contains([]string{"light", "fan", "cover", "media_player", "climate"}, domain) && intent != "HassGetState" {
		if decoy := h.Add(domain+".decoy", "Omega", h.Place("Outhouse"), state()); form == "domain_all" {
			want = append(want, decoy)
		}
	}
	return room, want
}

// byIntent compares what a sentence would do with an intent and its slots.
func byIntent(intent, form string, f file, s slots, sentence string) (score, detail string) {
	h, _ := build(f)
	catalogue, _ := h.Catalogue()
	timed := strings.Contains(intent, "Timer")
	var room *home.Place
	var want []*home.Entity
	if timed {
		room, _ = furnish(h, "HassTurnOff", form, slots{"domain": "light"})
	} else {
		room, want = furnish(h, intent, form, s)
	}
	index, context := grammar.New(catalogue), grammar.Context{Room: room}
	r := index.Parse(sentence, context)
	good := false
	switch {
	case r == nil:
		return unhandled, ""
	case r.Choices != nil:
		return unhandled, r.Which()
	case r.Clock != "":
		good = strings.EqualFold(intent, "HassGetCurrent"+r.Clock)
	case r.Timer != nil:
		good, detail = sameTimer(intent, s, *r.Timer), fmt.Sprintf("%+v", *r.Timer)
	case r.Question != nil:
		good, detail = sameQuestion(intent, s, *r.Question, want), fmt.Sprint(r.Question.State, home.IDs(r.Question.Entities))
	case r.Delay > 0:
		now := index.Parse(s.text("conversation_command"), context)
		good = now != nil && r.Delay == s.length("") && slices.EqualFunc(r.Actions, now.Actions, home.Action.Same)
	case len(r.Actions) == 1:
		good = sameAction(meanings[intent], s, r.Actions[0]) && slices.Equal(r.Actions[0].Entities, want)
	}
	return map[bool]string{true: right, false: wrong}[good], cmp.Or(detail, fmt.Sprint(r.Actions))
}

func sameTimer(intent string, s slots, got grammar.Timer) bool {
	want := grammar.Timer{Name: strings.ToLower(cmp.Or(s.text("name"), s.text("area"))), Length: s.length("start_"), All: intent == "HassCancelAllTimers" || got.All && got.Op == "status",
		Op: map[string]string{"HassStartTimer": "start", "HassCancelTimer": "cancel", "HassCancelAllTimers": "cancel", "HassPauseTimer": "pause",
			"HassUnpauseTimer": "resume", "HassIncreaseTimer": "change", "HassDecreaseTimer": "change", "HassTimerStatus": "status"}[intent]}
	switch intent {
	case "HassStartTimer":
		want.Length = s.length("")
	case "HassIncreaseTimer":
		want.By = s.length("")
	case "HassDecreaseTimer":
		want.By = -s.length("")
	}
	return got == want && s["conversation_command"] == nil
}

func sameQuestion(intent string, s slots, q home.Question, want []*home.Entity) bool {
	if intent != "HassGetState" {
		return (intent == "HassGetWeather" && q.Topic == home.Weather || intent == "HassClimateGetTemperature" && q.Topic == home.Warm) && slices.Equal(q.Entities, want)
	}
	if s.text("name")+s.text("domain")+s.text("device_class") == "" { // the kind is left to the sentence
		want = home.Only(want, func(e *home.Entity) bool { return e.Domain() == q.Entities[0].Domain() })
	}
	// A sensor's "open" is its state "on".
	return slices.Equal(q.Entities, want) && !slices.ContainsFunc(want, func(e *home.Entity) bool { return q.State != s.text("state") && e.Is(q.State) != e.Is(s.text("state")) }) &&
		(q.State == "") == (s["state"] == nil)
}

func sameAction(m meaning, s slots, a home.Action) bool {
	at := slices.Index(m.ops, a.Op)
	if names := strings.Fields(m.slot); at < 0 || len(names) == 0 {
		return at >= 0 && (a.Op != home.Tidy || a.Text == sim.Slug(cmp.Or(s.text("area"), "Speaker's Nook")))
	} else if a.Relative != (m.slot == "volume_step") {
		return false
	}
	switch want := s[strings.Fields(m.slot)[min(at, strings.Count(m.slot, " "))]].(type) {
	case float64:
		return math.Abs(want-a.Value) < 0.01
	case string:
		return strings.EqualFold(want, a.Text) && a.Kind == s.text("media_class") || want == "up" && a.Value > 0 || want == "down" && a.Value < 0
	}
	return false
}
