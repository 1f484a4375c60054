package home

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Topic is what a question wants to know.
type Topic int

// The topics.
const (
	// Status is how each entity is. The next four are about those that are in a state.
	Status Topic = iota
	Any
	All
	Which
	Count
	// Warm is how warm it is, and Setting where an entity stands on an op's scale.
	Warm
	Setting
	Contents
	Weather
)

// Question asks about some entities.
type Question struct {
	Topic    Topic
	Entities []*Entity
	// State is a word such as "open".
	State string
	Op    Op
	// Day is the forecast's, such as "today", "tomorrow" or "monday". It is empty for the present.
	Day string
}

// Is says whether a word such as "open" is true of it.
func (e *Entity) Is(word string) bool {
	value := e.State().Value
	switch {
	case value == word || e.Word() == word:
		return true
	case value == "unavailable" || value == "unknown":
		return false
	case e.Domain() == "binary_sensor":
		return slices.Contains([]string{"open", "occupied", "running"}, word) && value == "on" || word == "closed" && value == "off"
	case word == "on" || word == "running":
		return !slices.Contains([]string{"off", "standby", "docked", "idle", "closed"}, value)
	case word == "away":
		return value != "home"
	}
	return word == "open" && (value == "opening" || value == "closing")
}

func are(entities []*Entity) string {
	if name := entities[0].Names[0]; len(entities) > 1 || strings.HasSuffix(name, "s") && !strings.HasSuffix(name, "ss") && entities[0].Domain() != "person" {
		return " are "
	}
	return " is "
}

// Live says whether the answer is in the catalogue, and so needs no call.
func (q Question) Live() bool { return q.Topic != Contents && q.Day == "" }

// Answer returns the answer as speech.
func (q Question) Answer(ctx context.Context, house House) string {
	if _, live := house.Catalogue(); !live {
		return Offline
	}
	in := Only(q.Entities, func(e *Entity) bool { return e.Is(q.State) })
	out := Only(q.Entities, func(e *Entity) bool { return !e.Is(q.State) })
	switch {
	case q.Topic == Weather:
		return q.weather(ctx, house)
	case q.Topic == Contents:
		return q.contents(ctx, house)
	case q.Topic == Status, q.Topic == Warm, q.Topic == Setting:
		return Sentence(q.each(q.Entities))
	case q.Topic == Count:
		return fmt.Sprintf("%d of %d.", len(in), len(q.Entities))
	case q.Topic == All && out == nil && len(in) > 1:
		return "Yes, they are all " + q.State + "."
	case q.Topic == All && out != nil, q.Topic == Any && in == nil && len(out) == 1:
		return "No, " + q.each(out) + "."
	case in == nil:
		// A thing that cannot be read may be in any state.
		if unread := Only(out, func(e *Entity) bool { return e.Is("unavailable") || e.Is("unknown") }); unread != nil {
			return "None that I can see, but " + q.each(unread) + "."
		}
		return "None of them is " + q.State + "."
	case q.Topic == Which:
		return Sentence(Names(in, "and") + are(in) + q.State)
	}
	return "Yes, " + Names(in, "and") + are(in) + q.State + "."
}

func (q Question) each(entities []*Entity) string {
	phrases := make([]string, len(entities))
	for i, e := range entities {
		state, verb := e.State(), are(entities[i:i+1])
		now, measured := state.Number("current_temperature")
		switch title := state.Text("media_title"); {
		case measured && (q.Topic == Warm || q.Topic == Status):
			phrases[i] = The(e) + " reads " + figure(now) + " degrees"
		case q.Topic == Setting:
			phrases[i] = The(e) + verb + strings.Replace("at "+e.Reading(q.Op), "at "+e.Word(), e.Word(), 1)
		case state.Value == "playing" && title != "":
			phrases[i] = The(e) + verb + "playing " + strings.TrimSuffix(fmt.Sprintf("%.100s by %.100s", title, state.Text("media_artist")), " by ")
		default:
			phrases[i] = The(e) + verb + e.Reading("")
		}
	}
	return List(phrases, "and")
}

func (q Question) contents(ctx context.Context, house House) string {
	const mostRead = 20
	items, err := Items(ctx, house, q.Entities[0])
	switch {
	case err != nil:
		return failure(err)
	case len(items) == 0:
		return "There is nothing on " + The(q.Entities[0]) + "."
	case len(items) > mostRead:
		items = append(items[:mostRead], fmt.Sprint("and ", len(items)-mostRead, " more"))
	}
	return Sentence(The(q.Entities[0]) + " has " + strings.Join(items, ", "))
}

func sky(condition string) string {
	return cmp.Or(map[string]string{"partlycloudy": "partly cloudy", "clear-night": "clear", "lightning": "stormy", "lightning-rainy": "stormy and rainy",
		"snowy-rainy": "sleety", "windy-variant": "windy", "fog": "foggy", "hail": "hailing", "exceptional": "severe"}[condition], condition)
}

func (q Question) weather(ctx context.Context, house House) string {
	if len(q.Entities) == 0 {
		return "Home Assistant has no weather exposed to Assist."
	}
	e := q.Entities[0]
	if degrees, known := e.State().Number("temperature"); q.Day == "" && known {
		return fmt.Sprintf("It's %s and %.0f degrees.", sky(e.State().Value), degrees)
	} else if q.Day == "" {
		return Sentence(q.each(q.Entities[:1]))
	}
	response, err := fetch[struct {
		Forecast []struct {
			Datetime    time.Time
			Condition   string
			Temperature float64
			Templow     *float64
			Rain        *float64 `json:"precipitation_probability"`
		}
	}](ctx, house, "weather.get_forecasts", e, map[string]any{"type": "daily"})
	if err != nil {
		return failure(err)
	}
	today := time.Now()
	for _, day := range response.Forecast {
		when := day.Datetime.Local()
		names := map[string]bool{strings.ToLower(when.Weekday().String()): true, "today": when.YearDay() == today.YearDay(), "tomorrow": when.YearDay() == today.AddDate(0, 0, 1).YearDay()}
		if !names[q.Day] {
			continue
		}
		text := fmt.Sprintf("%s will be %s, with a high of %.0f degrees", q.Day, sky(day.Condition), day.Temperature)
		if day.Templow != nil {
			text += fmt.Sprintf(" and a low of %.0f", *day.Templow)
		}
		if day.Rain != nil {
			text += fmt.Sprintf(". The chance of rain is %.0f percent", *day.Rain)
		}
		return Sentence(text)
	}
	return "There is no forecast for " + q.Day + "."
}
