// Package tools is what the assistant can do, and who may do it: commands for the home, timers and MCP tools,
// all behind one policy check and written to one audit log.
package tools

import (
	"context"
	"path/filepath"
	"sync"

	"voiceloop/home"
	"voiceloop/home/grammar"
	"voiceloop/internal/chat"
	"voiceloop/internal/settings"
	"voiceloop/tools/timers"
)

// Box is what all conversations share. It may be used concurrently.
type Box struct {
	*settings.Control
	// House is nil if there is no Home Assistant.
	House home.House
	// English says that the grammar is in the person's language.
	English bool
	// These may be nil too.
	Matcher  Matcher
	Reasoner Reasoner
	Gateway  Gateway
	Timers   timers.Store
	// Audit is the log's path.
	Audit   string
	servers []*server
	guesses guesses

	indexing sync.Mutex
	index    *grammar.Index
	auditing sync.Mutex
}

// New returns a box that keeps its files in dir. house may be nil.
func New(control *settings.Control, house home.House, dir string) *Box {
	b := &Box{Control: control, House: house, Timers: timers.Store{Path: filepath.Join(dir, "timers.json"), Boot: timers.ThisBoot},
		Audit: filepath.Join(dir, "audit.jsonl")}
	for _, s := range control.MCP {
		b.servers = append(b.servers, &server{Server: s})
	}
	return b
}

var noHome = new(home.Catalogue)

func (b *Box) catalogue() (*home.Catalogue, bool) {
	if b.House == nil {
		return noHome, false
	}
	return b.House.Catalogue()
}

// Grammar returns the index of the latest catalogue. Calling it when that changes spares a turn the work.
func (b *Box) Grammar() *grammar.Index {
	b.indexing.Lock()
	defer b.indexing.Unlock()
	if catalogue, _ := b.catalogue(); b.index == nil || b.index.Catalogue != catalogue {
		b.index = grammar.New(catalogue)
	}
	return b.index
}

// current returns the actions with their entities as they now are.
func (b *Box) current(actions []home.Action) (now []home.Action) {
	catalogue, _ := b.catalogue()
	for _, a := range actions {
		asked := a.Entities
		a.Entities = nil
		for _, e := range asked {
			if latest := catalogue.All[e.ID]; latest != nil {
				e = latest
			}
			a.Entities = append(a.Entities, e)
		}
		now = append(now, a)
	}
	return now
}

// perform does actions that have passed the policy, side by side unless they share an entity.
func (b *Box) perform(ctx context.Context, actions []home.Action) (outcome chat.Outcome) {
	said, worked, busy := make([]string, len(actions)), make([]bool, len(actions)), map[string]bool{}
	var all sync.WaitGroup
	for i, a := range b.current(actions) {
		for _, e := range a.Entities {
			if busy[e.ID] {
				all.Wait()
			}
			busy[e.ID] = true
		}
		all.Go(func() { said[i], worked[i] = a.Perform(ctx, b.House) })
	}
	all.Wait()
	outcome.Say, outcome.Deeds = sentences(said), deeds(actions, chat.Done)
	for i := range actions {
		if !worked[i] {
			outcome.Deeds[i].Outcome = chat.Failed
		}
	}
	return outcome
}

func deeds(actions []home.Action, outcome string) (all []chat.Deed) {
	for _, a := range actions {
		all = append(all, chat.Deed{Name: string(a.Op), Targets: home.IDs(a.Entities), Outcome: outcome})
	}
	return all
}
