package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"voiceloop/home"
	"voiceloop/home/sim"
	"voiceloop/internal/chat"
	"voiceloop/internal/settings"
	"voiceloop/tools"
)

// value returns a fixture's state as Home Assistant would show it. A thing with none is at rest.
func value(domain string, state any) string {
	words, special := map[string][2]string{"cover": {"closed", "open"}, "valve": {"closed", "open"}, "lock": {"locked", "unlocked"}}[domain]
	if !special {
		words = [2]string{"off", "on"}
	}
	switch state {
	case nil, false:
		return words[0]
	case true:
		return words[1]
	}
	return plain(fmt.Sprint(state))
}

// plain makes a Python name such as cover.CoverDeviceClass.GARAGE into its value.
func plain(text string) string {
	if parts := strings.Split(text, "."); len(parts) == 3 && parts[2] == strings.ToUpper(parts[2]) && parts[0] == strings.ToLower(parts[0]) && parts[1] != strings.ToUpper(parts[1]) {
		return strings.ToLower(parts[2])
	}
	return text
}

// build makes the house in a file, and returns the area of each of its devices.
func build(f file) (*sim.House, map[string]*home.Place) {
	h, devices := sim.New(), map[string]*home.Place{}
	for _, p := range slices.Concat(f.Floors, f.Areas) {
		place := h.Place(p.Name)
		place.ID, place.Names = cmp.Or(p.ID, place.ID), append(place.Names, p.Aliases...)
		if place.Floor = h.Place(p.Floor); place.Floor == place {
			place.Floor = nil
		}
	}
	for _, d := range f.Devices {
		devices[d.ID] = h.Place(d.Area)
	}
	catalogue, _ := h.Catalogue()
	for _, t := range f.Entities {
		if t.Exposed != nil && !*t.Exposed {
			continue
		}
		id := cmp.Or(t.ID, t.Domain+"."+sim.Slug(t.Name))
		for catalogue.All[id] != nil {
			id += "_2"
		}
		e := h.Add(id, cmp.Or(t.Name, id), cmp.Or(h.Place(t.Area), devices[t.Device]), home.State{})
		e.Names = append(e.Names, t.Aliases...)
		e.State().Value = value(e.Domain(), nil)
		set(e, t)
	}
	return h, devices
}

func set(e *home.Entity, t thing) {
	state := e.State()
	if t.State != nil {
		state.Value = value(e.Domain(), t.State)
	}
	for name, attribute := range t.Attributes {
		if text, isText := attribute.(string); isText {
			attribute = plain(text)
		}
		state.Attributes[strings.TrimPrefix(name, "native_")] = attribute
	}
}

// ignored says whether a test lets a field of an entity change. It gives them as a list, or as a table.
func (t test) ignored(id, field string) bool {
	rule, listed := t.Ignore[id]
	return listed && (rule == nil || strings.Contains(fmt.Sprint(rule), field))
}

func same(a, b any) bool {
	x, isNumber := a.(float64)
	if y, both := b.(float64); isNumber && both {
		return math.Abs(x-y) <= 0.005*max(1, math.Abs(x))
	}
	return reflect.DeepEqual(a, b)
}

// byState says a sentence to the tools, as a conversation would, and compares the house with what is expected.
func byState(fixtures file, t test, sentence, scratch string) (score, detail string) {
	h, devices := build(fixtures)
	catalogue, _ := h.Catalogue()
	for id, setup := range t.Setup {
		if e := catalogue.All[id]; e != nil {
			set(e, setup)
		}
	}
	before := map[string]*home.State{}
	for id, e := range catalogue.All {
		before[id] = e.State()
	}
	var place tools.Place
	if room := cmp.Or(devices[t.Device], catalogue.Place(t.Device)); room != nil {
		place.Room = room.ID
	}
	command := tools.New(&settings.Control{Opening: settings.Confirm}, h, scratch).Session(place).Command(sentence, chat.Who{})
	if command != nil && command.Solemn {
		command = command.Next("yes")
	}
	if command != nil {
		if detail = command.Say; command.Act != nil {
			detail = command.Act(context.Background()).Say
		}
	}
	score = right
	for _, id := range slices.Sorted(maps.Keys(before)) {
		e := catalogue.All[id]
		now, want := e.State(), home.State{Value: before[id].Value, Attributes: before[id].Attributes}
		if expected, changes := t.Expect[id]; changes {
			if want.Attributes = expected.Attributes; expected.State != nil {
				want.Value = value(e.Domain(), expected.State)
			}
		} else if !reflect.DeepEqual(now.Attributes, want.Attributes) && now.Value == want.Value && t.Ignore[id] == nil && len(want.Attributes) == 0 && !e.Is("off") && !e.Is("closed") {
			score = wrong
		}
		for name, attribute := range want.Attributes {
			if !same(now.Attributes[name], attribute) && !t.ignored(id, name) && (t.Expect[id].Attributes != nil || !e.Is("off")) {
				score, detail = wrong, fmt.Sprintf("%s (%s has %s %v)", detail, id, name, now.Attributes[name])
			}
		}
		if now.Value != want.Value && !t.ignored(id, "state") {
			score, detail = wrong, fmt.Sprintf("%s (%s is %s)", detail, id, now.Value)
		}
	}
	calls := h.Calls()
	if len(t.Expect) == 0 && len(t.Ignore) == 0 && calls != nil { // even if it left no mark
		return wrong, detail
	} else if score == wrong && calls == nil {
		return unhandled, detail
	}
	return score, detail
}
