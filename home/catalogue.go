// Package home is the house as the assistant knows it: what is in it, what can be done to each thing,
// and how to say what happened. home/hass keeps it live, and home/grammar reads sentences about it.
package home

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
)

// ErrOffline is the failure of anything while Home Assistant cannot be reached.
var ErrOffline = errors.New("there is no connection to Home Assistant")

// House is a Home Assistant. It may be used concurrently.
type House interface {
	// Catalogue returns the latest, which is never nil, and whether its states are live.
	Catalogue() (catalogue *Catalogue, live bool)
	// Call runs a service, and returns its response by entity if it asks for one.
	Call(ctx context.Context, call Call) (map[string]json.RawMessage, error)
}

// Call is a service, such as light.turn_on, and what it is for.
type Call struct {
	Service  string
	Entities []string
	Data     map[string]any
	Response bool
}

// Match is what Home Assistant's templates make of a sentence. It has no intent if none fits.
type Match struct {
	Intent string
	// Own says that the owner wrote the template.
	Own     bool
	Slots   map[string]any
	Targets []string
}

// Catalogue is the things in a house. Only their states change.
type Catalogue struct {
	// Exposed are those that the assistant may use. All has the others too, by id, since a group may hold them.
	Exposed []*Entity
	All     map[string]*Entity
	Places  []*Place
	// Devices gives each Home Assistant device's area.
	Devices map[string]*Place
}

// Place is an area or a floor.
type Place struct {
	ID string
	// Names are its own, and then its aliases.
	Names []string
	Floor *Place
}

// Place returns the one with that name, alias or id, or nil.
func (c *Catalogue) Place(name string) *Place {
	for _, place := range c.Places {
		if called(name, place.ID, place.Names) {
			return place
		}
	}
	return nil
}

func called(name, id string, names []string) bool {
	name = strings.TrimSpace(name)
	return name != "" && (name == id || slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) }))
}

// Entity is one thing.
type Entity struct {
	ID string
	// Names are its own, and then its aliases.
	Names   []string
	Area    *Place
	Device  string
	Exposed bool
	// Now holds its state, which is never nil.
	Now *atomic.Pointer[State]
}

// State is an entity's at one moment.
type State struct {
	Value      string         `json:"state"`
	Attributes map[string]any `json:"attributes"`
}

// Text returns an attribute that is a string, or "".
func (s *State) Text(name string) string {
	text, _ := s.Attributes[name].(string)
	return text
}

// Number returns an attribute that is a number, and whether there is one.
func (s *State) Number(name string) (float64, bool) {
	number, ok := s.Attributes[name].(float64)
	return number, ok
}

// List returns the strings in an attribute that is a list.
func (s *State) List(name string) (all []string) {
	items, _ := s.Attributes[name].([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all
}

// State returns its latest.
func (e *Entity) State() *State { return e.Now.Load() }

// Domain is the kind of thing that it is, such as "light".
func (e *Entity) Domain() string { return e.ID[:max(0, strings.IndexByte(e.ID, '.'))] }

// Class is its device class, such as "garage", or "".
func (e *Entity) Class() string { return e.State().Text("device_class") }

// Called says whether name is one of its own, or its id.
func (e *Entity) Called(name string) bool { return called(name, e.ID, e.Names) }

// In says whether it is in an area or on a floor.
func (e *Entity) In(place *Place) bool {
	return place != nil && e.Area != nil && (e.Area == place || e.Area.Floor == place)
}

// PlaysByName says whether it is one of Music Assistant's players.
func (e *Entity) PlaysByName() bool { return e.State().Text("mass_player_type") != "" }

// Touched returns entities and, if they are groups or scenes, all that they hold. Those that
// Home Assistant does not have are given with only an id.
func (c *Catalogue) Touched(entities []*Entity) []*Entity {
	all, seen := slices.Clone(entities), map[string]bool{}
	for _, e := range entities {
		seen[e.ID] = true
	}
	for i := 0; i < len(all); i++ {
		for _, id := range all[i].Members() {
			if member := c.All[id]; !seen[id] {
				if seen[id] = true; member == nil {
					member = NewEntity(id, id, &State{})
				}
				all = append(all, member)
			}
		}
	}
	return all
}

// Members are the ids of what a group or a scene holds.
func (e *Entity) Members() []string {
	return slices.Concat(e.State().List("entity_id"), e.State().List("group_entities"))
}

// NewEntity returns one that is in no area.
func NewEntity(id, name string, state *State) *Entity {
	e := &Entity{ID: id, Names: []string{name}, Now: new(atomic.Pointer[State])}
	e.Now.Store(state)
	return e
}

// IDs returns those of entities.
func IDs(entities []*Entity) []string {
	ids := make([]string, len(entities))
	for i, e := range entities {
		ids[i] = e.ID
	}
	return ids
}

// Only returns the entities that pass a test.
func Only(entities []*Entity, test func(*Entity) bool) (passed []*Entity) {
	for _, e := range entities {
		if test(e) {
			passed = append(passed, e)
		}
	}
	return passed
}
