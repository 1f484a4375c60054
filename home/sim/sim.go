// Package sim is a house whose services work as Home Assistant's do, for scoring and for tests.
package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"voiceloop/home"
)

// House is a home.House.
type House struct {
	catalogue home.Catalogue
	// Offline and Fault make it fail, and Stuck makes its services change nothing.
	Offline, Stuck bool
	Fault          error

	mu    sync.Mutex
	calls []home.Call
}

// New returns an empty house.
func New() *House { return &House{catalogue: home.Catalogue{All: map[string]*home.Entity{}}} }

// Catalogue returns its own.
func (h *House) Catalogue() (*home.Catalogue, bool) { return &h.catalogue, !h.Offline }

// Place returns the area or floor with that name, having added it if need be. It is nil for no name.
func (h *House) Place(name string) *home.Place {
	place := h.catalogue.Place(name)
	if place == nil && name != "" {
		place = &home.Place{ID: Slug(name), Names: []string{name}}
		h.catalogue.Places = append(h.catalogue.Places, place)
	}
	return place
}

// Slug makes a name into part of an id.
func Slug(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "_") }

// Add adds an exposed entity.
func (h *House) Add(id, name string, area *home.Place, state home.State) *home.Entity {
	if state.Attributes == nil {
		state.Attributes = map[string]any{}
	}
	e := home.NewEntity(id, name, &state)
	e.Area, e.Exposed = area, true
	h.catalogue.All[id], h.catalogue.Exposed = e, append(h.catalogue.Exposed, e)
	return e
}

// Calls returns those so far that could change something.
func (h *House) Calls() []home.Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.calls)
}

// results gives the state that each service leaves.
var results = map[string]string{"turn_on": "on", "turn_off": "off", "open_cover": "open", "close_cover": "closed", "open_valve": "open", "close_valve": "closed",
	"stop_cover": "open", "stop_valve": "open", "lock": "locked", "unlock": "unlocked", "alarm_arm_away": "armed_away", "alarm_disarm": "disarmed",
	"media_pause": "paused", "media_play": "playing", "play_media": "playing", "start": "cleaning", "clean_area": "cleaning", "start_mowing": "mowing",
	"stop": "idle", "pause": "paused", "return_to_base": "returning", "dock": "docked", "set_percentage": "on"}

// Call runs a service.
func (h *House) Call(_ context.Context, call home.Call) (map[string]json.RawMessage, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !call.Response {
		h.calls = append(h.calls, call)
	}
	if h.Fault != nil || h.Stuck {
		return nil, h.Fault
	}
	responses := map[string]json.RawMessage{}
	for _, id := range call.Entities {
		e := h.catalogue.All[id]
		state := home.State{Value: e.State().Value, Attributes: maps.Clone(e.State().Attributes)}
		if !call.Response {
			apply(&state, call)
			e.Now.Store(&state)
			continue
		}
		items := []any{}
		for _, item := range state.List("todo_items") {
			items = append(items, map[string]string{"summary": item})
		}
		responses[id], _ = json.Marshal(map[string]any{"items": items, "forecast": state.Attributes["forecast"]}) // plain data
	}
	return responses, nil
}

func apply(state *home.State, call home.Call) {
	domain, service, _ := strings.Cut(call.Service, ".")
	has := state.Attributes
	if result := results[service]; result != "" && domain != "scene" && domain != "script" {
		state.Value = result
	}
	for field, value := range call.Data {
		number, _ := value.(float64)
		switch field {
		case "brightness_pct":
			if has["brightness"] = math.Round(2.55*number + 0.01); number == 0 {
				state.Value = "off"
			}
		case "position":
			has["current_position"], state.Value = number, map[bool]string{true: "open", false: "closed"}[number > 0]
		case "hvac_mode":
			state.Value = fmt.Sprint(value)
		case "item":
			items := slices.DeleteFunc(state.List("todo_items"), func(item string) bool { return item == value })
			if service == "add_item" {
				items = append(items, fmt.Sprint(value))
			}
			list := make([]any, len(items))
			for i, item := range items {
				list[i] = item
			}
			has["todo_items"], state.Value = list, fmt.Sprint(len(list))
		default:
			has[field] = value
		}
	}
	track, _ := state.Number("media_track")
	switch {
	case call.Service == "light.turn_off":
		has["brightness"], has["color_mode"] = nil, nil
	case domain == "light" && len(state.List("supported_color_modes")) > 0:
		has["color_mode"] = state.List("supported_color_modes")[0]
	case call.Service == "fan.turn_on", call.Service == "fan.turn_off":
		has["percentage"] = map[string]float64{"on": 100}[state.Value]
	case strings.HasPrefix(service, "open_"), strings.HasPrefix(service, "close_"):
		has["current_position"] = map[string]float64{"open": 100}[state.Value]
	case service == "media_next_track":
		has["media_track"] = track + 1
	case service == "media_previous_track":
		has["media_track"] = track - 1
	case has["is_volume_muted"] == true && service == "volume_mute": // as the data sets' players do
		has["volume_level"] = 0.0
	}
}
