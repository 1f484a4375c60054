package home

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// callLimit bounds a service call. The state then has settleLimit to follow, or slowLimit if a motor or a search is behind it.
	callLimit, settleLimit, slowLimit = 15 * time.Second, 2500 * time.Millisecond, 8 * time.Second
	settlePoll                        = 4 * time.Millisecond
)

// step is an action on one entity.
type step struct {
	entity *Entity
	call   Call
	// reached says whether a state shows that it worked.
	reached func(*State) bool
	// problem finishes a sentence that starts with the entity's name.
	problem error
}

var errUnavailable = errors.New("is unavailable")

func (a Action) step(e *Entity) step {
	wanted := strings.Fields(manners[a.Op].states)
	s := step{entity: e, call: Call{Service: services[a.Op][e.Domain()], Data: map[string]any{}},
		reached: func(state *State) bool { return len(wanted) == 0 || slices.Contains(wanted, state.Value) }}
	data, modes := s.call.Data, e.State().List("supported_color_modes")
	switch a.Op {
	case On:
		s.reached = func(state *State) bool { return state.Value != "off" && state.Value != "unavailable" }
	case Colour:
		data["color_name"] = strings.ReplaceAll(a.Text, " ", "")
		if modes != nil && !slices.ContainsFunc(modes, func(mode string) bool { return mode == "hs" || mode == "xy" || strings.HasPrefix(mode, "rgb") }) {
			s.problem = errors.New("has no colours")
		}
	case Mode:
		data["hvac_mode"], wanted = a.Text, []string{a.Text}
	case Play:
		if data["media_id"] = a.Text; slices.Contains([]string{"artist", "album", "track", "playlist", "radio", "podcast"}, a.Kind) {
			data["media_type"] = a.Kind
		}
	case Complete:
		data["item"], data["status"] = a.Text, "completed"
	case Add, Remove:
		data["item"] = a.Text
	case Tidy:
		data["cleaning_area_id"] = []string{a.Text}
	case Mute, Unmute:
		data["is_volume_muted"] = a.Op == Mute
		s.reached = func(state *State) bool { return state.Attributes["is_volume_muted"] == (a.Op == Mute) }
	}
	if scale, scaled := scales[a.Op]; scaled {
		var value float64
		value, s.problem = a.target(e)
		notch, _ := e.State().Number("percentage_step")
		data[scale.field] = value * scale.sent
		s.reached = func(state *State) bool {
			level, shown := state.level(a.Op)
			// A light that makes white from colours shows no warmth.
			return shown && math.Abs(level-value) <= max(scale.slack, notch) || slices.Contains(wanted, state.Value) || a.Op == Warmth && !shown && state.Value == "on"
		}
		if slices.Equal(modes, []string{"onoff"}) || a.Op == Warmth && slices.Equal(modes, []string{"brightness"}) {
			s.problem = errors.New("cannot be adjusted in that way")
		}
	}
	if e.State().Value == "unavailable" {
		s.problem = errUnavailable
	}
	return s
}

func (s step) waiting() bool { return s.problem == nil && !s.reached(s.entity.State()) }

func settle(ctx context.Context, steps []step, limit time.Duration) {
	for deadline := time.Now().Add(limit); slices.ContainsFunc(steps, step.waiting) && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(settlePoll)
	}
}

// Perform does the action, reads the states back, and returns what to say and whether all of it worked.
// A call that has been sent is seen through even if ctx ends.
func (a Action) Perform(ctx context.Context, house House) (said string, worked bool) {
	did := a.Did()
	if a.Op == Complete || a.Op == Remove {
		items, err := Items(ctx, house, a.Entities[0])
		at := slices.IndexFunc(items, func(item string) bool { return sameItem(item, a.Text) })
		if err != nil {
			return failure(err), false
		} else if at < 0 {
			return fmt.Sprintf("I can't find %s on %s.", a.Text, a.Target()), false
		}
		a.Text = items[at]
	}
	steps := make([]step, len(a.Entities))
	for i, e := range a.Entities {
		steps[i] = a.step(e)
	}
	if err := send(ctx, house, steps); err != nil {
		return failure(err), false
	}
	limit := settleLimit
	if slices.Contains([]Op{Lock, Unlock, Play, Dock, Start, Tidy}, a.Op) {
		limit = slowLimit
	}
	settle(ctx, steps, limit)
	if a.Op == Add && steps[0].problem == nil {
		if items, err := Items(ctx, house, a.Entities[0]); err != nil || !slices.ContainsFunc(items, func(item string) bool { return sameItem(item, a.Text) }) {
			steps[0].problem = errors.New("does not show it")
		}
	}
	var problems []string
	for _, s := range steps {
		if s.waiting() {
			s.problem = fmt.Errorf("still shows %s", s.entity.Reading(a.Op))
		}
		if s.problem != nil {
			problems = append(problems, fmt.Sprint(The(s.entity), " ", s.problem))
		}
	}
	switch {
	case problems == nil:
		return did, true
	case len(problems) < len(steps):
		return fmt.Sprintf("That worked for %d of %d, but %s.", len(steps)-len(problems), len(steps), List(problems, "and")), false
	}
	return "That didn't work: " + List(problems, "and") + ".", false
}

// send makes one call for all the steps that are alike. It returns an error only if there is no connection.
func send(ctx context.Context, house House, steps []step) error {
	if _, live := house.Catalogue(); !live {
		return ErrOffline
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callLimit)
	defer cancel()
	alike := map[string][]*step{}
	for i, s := range steps {
		if key := fmt.Sprint(s.call); s.problem == nil {
			alike[key] = append(alike[key], &steps[i])
		}
	}
	var calls sync.WaitGroup
	for _, group := range alike {
		calls.Go(func() {
			call := group[0].call
			for _, s := range group {
				call.Entities = append(call.Entities, s.entity.ID)
			}
			_, err := house.Call(ctx, call)
			for _, s := range group {
				if errors.Is(err, ErrOffline) || ctx.Err() != nil {
					s.problem = errors.New("may not have changed, since Home Assistant stopped answering")
				} else if err != nil {
					s.problem = fmt.Errorf("gave an error: %.160s", strings.TrimRight(err.Error(), "."))
				}
			}
		})
	}
	calls.Wait()
	return nil
}

// Offline is what to say of ErrOffline.
const Offline = "I can't reach Home Assistant."

func failure(err error) string {
	if errors.Is(err, ErrOffline) {
		return Offline
	}
	return fmt.Sprintf("That didn't work: %.160s", err)
}

func sameItem(a, b string) bool {
	plain := func(text string) string {
		return strings.TrimSuffix(strings.TrimPrefix(strings.Trim(strings.ToLower(text), " ."), "the "), "s")
	}
	return plain(a) == plain(b)
}

// fetch returns one entity's response to a service that changes nothing.
func fetch[T any](ctx context.Context, house House, service string, e *Entity, data map[string]any) (response T, err error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	all, err := house.Call(ctx, Call{Service: service, Entities: []string{e.ID}, Data: data, Response: true})
	if err == nil {
		err = json.Unmarshal(all[e.ID], &response)
	}
	return response, err
}

// Items returns what is still to do on a list.
func Items(ctx context.Context, house House, list *Entity) (items []string, err error) {
	response, err := fetch[struct{ Items []struct{ Summary string } }](ctx, house, "todo.get_items", list, map[string]any{"status": "needs_action"})
	for _, item := range response.Items {
		items = append(items, item.Summary)
	}
	return items, err
}

// Settled waits for the states to follow actions that were done some other way, and says how they stand.
func Settled(ctx context.Context, actions []Action) string {
	var steps []step
	var phrases []string
	for _, a := range actions {
		if _, scaled := scales[a.Op]; !scaled {
			steps = append(steps, a.step(a.Entities[0]))
		}
	}
	settle(ctx, steps, slowLimit)
	for _, a := range actions {
		phrases = append(phrases, The(a.Entities[0])+are(a.Entities)+"now "+a.Entities[0].Reading(a.Op))
	}
	return Sentence(List(phrases, "and"))
}
