package hass

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"voiceloop/home"
	"voiceloop/internal/wait"
)

type object = map[string]any

type message struct {
	ID     int
	Type   string
	Result json.RawMessage
	Error  *struct{ Message string }
	Event  struct {
		Type string `json:"event_type"`
		Data struct {
			ID  string      `json:"entity_id"`
			New *home.State `json:"new_state"`
		}
	}
}

// link is one connection.
type link struct {
	conn  *websocket.Conn
	ctx   context.Context
	stale chan struct{} // the catalogue needs reading again

	writing sync.Mutex // ids must arrive in order
	mu      sync.Mutex
	id      int
	listing int // the id of get_states
	waiting map[int]chan message
	states  map[string]*atomic.Pointer[home.State]
}

// subscribe starts the stream of states. The reader applies the whole list itself, so that it falls in order among the changes.
func (l *link) subscribe() error {
	for _, kind := range []string{"state_changed", "entity_registry_updated", "device_registry_updated", "area_registry_updated", "floor_registry_updated"} {
		if err := l.get(object{"type": "subscribe_events", "event_type": kind}, nil); err != nil {
			return err
		}
	}
	return l.get(object{"type": "get_states"}, nil)
}

func (l *link) read() error {
	for {
		var m message
		if err := wsjson.Read(l.ctx, l.conn, &m); err != nil {
			return err
		}
		l.mu.Lock()
		switch {
		case m.Event.Type == "state_changed":
			l.set(m.Event.Data.ID, m.Event.Data.New)
		case m.Type == "event":
			wait.Poke(l.stale)
		case m.ID == l.listing:
			var all []struct {
				home.State
				ID string `json:"entity_id"`
			}
			_ = json.Unmarshal(m.Result, &all) // a failure has no states, and its asker is told
			for _, entry := range all {
				l.set(entry.ID, &entry.State)
			}
		}
		if answer := l.waiting[m.ID]; answer != nil && m.Type != "event" {
			answer <- m
			delete(l.waiting, m.ID)
		}
		l.mu.Unlock()
	}
}

func (l *link) set(id string, state *home.State) {
	cell := l.states[id]
	if cell == nil || state == nil || cell.Load().Text("friendly_name") != state.Text("friendly_name") || cell.Load().Text("device_class") != state.Text("device_class") {
		wait.Poke(l.stale)
	}
	if cell == nil {
		cell = new(atomic.Pointer[home.State])
		l.states[id] = cell
	}
	if state == nil {
		state = &home.State{Value: "unavailable"}
		delete(l.states, id)
	}
	cell.Store(state)
}

// get is ask with the usual limit.
func (l *link) get(command object, result any) error {
	ctx, cancel := context.WithTimeout(l.ctx, answerLimit)
	defer cancel()
	return l.ask(ctx, command, result)
}

// ask sends a command, and reads its result into result unless that is nil.
func (l *link) ask(ctx context.Context, command object, result any) error {
	answer := make(chan message, 1)
	l.writing.Lock()
	l.mu.Lock()
	l.id++
	id := l.id
	if command["id"], l.waiting[id] = id, answer; command["type"] == "get_states" {
		l.listing = id
	}
	l.mu.Unlock()
	writing, cancel := context.WithTimeout(l.ctx, answerLimit)
	err := wsjson.Write(writing, l.conn, command)
	cancel()
	l.writing.Unlock()
	if err != nil {
		return home.ErrOffline
	}
	select {
	case m := <-answer:
		if m.Error != nil {
			return errors.New(m.Error.Message)
		} else if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	case <-l.ctx.Done():
	case <-ctx.Done():
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.waiting, id)
	}
	return home.ErrOffline
}
