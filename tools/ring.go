package tools

import (
	"context"
	"slices"
	"time"

	"voiceloop/home"
	"voiceloop/internal/chat"
	"voiceloop/internal/wait"
	"voiceloop/tools/timers"
)

const (
	// An action that is this late, as after a restart, is not done. A ring is tried for a day.
	staleAction, staleRing = 5 * time.Minute, 24 * time.Hour
	// ringWait is how long one try waits for a device that is busy.
	ringWait = time.Second
)

// Bell is how a process reaches its devices.
type Bell struct {
	// Owns says whether a device is one of them.
	Owns func(device string) bool
	// Ring has one say text. It returns whether it has begun to, and whether it is connected at all.
	Ring func(ctx context.Context, device, text string) (rung, connected bool)
	// Report is told of what a timer did, and of failures.
	Report func(device string, outcome chat.Outcome)
}

// Keep sees to this process's timers as they come due, until ctx ends.
func (b *Box) Keep(ctx context.Context, bell Bell) {
	rung := map[string]bool{} // those that could not be taken out of the file
	for told := ""; ctx.Err() == nil; {
		all, err := b.Timers.All()
		next := time.Second
		for _, t := range all {
			if t.Held > 0 || !bell.Owns(t.Device) {
				continue
			} else if left := t.Left(); left > 0 {
				next = min(next, left)
			} else if t.Actions != nil {
				err = b.fire(ctx, t, bell)
			} else if rung[t.ID] || b.ring(ctx, t, bell) {
				if _, err = b.take(t); err != nil {
					rung[t.ID] = true
				}
			}
		}
		if err != nil && err.Error() != told {
			told = err.Error()
			bell.Report("", chat.Outcome{Err: err})
		}
		wait.Sleep(ctx, next)
	}
}

// take removes a timer, and says whether it was still there and due.
func (b *Box) take(t timers.Timer) (taken bool, err error) {
	err = b.Timers.Update(func(all []timers.Timer) []timers.Timer {
		return slices.DeleteFunc(all, func(other timers.Timer) bool {
			due := other.ID == t.ID && other.Left() == 0
			taken = taken || due
			return due
		})
	})
	return taken && err == nil, err
}

// ring says whether a timer is done with.
func (b *Box) ring(ctx context.Context, t timers.Timer, bell Bell) bool {
	if time.Since(t.Due) > staleRing {
		return true
	}
	waiting, cancel := context.WithTimeout(ctx, ringWait)
	defer cancel()
	rung, connected := bell.Ring(waiting, t.Device, ringing(t))
	if _, live := b.catalogue(); rung || connected || t.Satellite == "" || !live {
		return rung
	}
	// The call lasts as long as the announcement, and one that times out has still been made.
	calling, cancel := context.WithTimeout(ctx, 3*ringWait)
	defer cancel()
	_, err := b.House.Call(calling, home.Call{Service: "assist_satellite.announce", Entities: []string{t.Satellite}, Data: map[string]any{"message": ringing(t)}})
	return err == nil || calling.Err() != nil
}

// fire does a timer's actions, having first taken it so that they cannot be done twice. Only a failure is announced.
func (b *Box) fire(ctx context.Context, t timers.Timer, bell Bell) error {
	_, live := b.catalogue()
	stale := time.Since(t.Due) > staleAction
	if !live && !stale {
		return nil
	}
	if taken, err := b.take(t); !taken {
		return err
	}
	var actions []home.Action
	for _, stored := range t.Actions {
		a := home.Action{Op: home.Op(stored.Op), Value: stored.Value, Relative: stored.Relative, Text: stored.Text, Kind: stored.Kind}
		for _, id := range stored.Entities {
			a.Entities = append(a.Entities, home.NewEntity(id, id, &home.State{}))
		}
		actions = append(actions, a)
	}
	outcome := chat.Outcome{Say: "I missed the time.", Deeds: deeds(actions, chat.Failed)}
	if v := b.judge(actions); !stale && (v.opens || v.need > confirmation || v.need == confirmation && !t.Confirmed) {
		outcome = chat.Outcome{Say: "It is no longer allowed.", Deeds: deeds(actions, chat.Denied)}
	} else if !stale {
		outcome = b.perform(ctx, actions)
	}
	if bell.Report(t.Device, b.record(t.Device, "timer", chat.Who{}, outcome)); !slices.ContainsFunc(outcome.Deeds, func(d chat.Deed) bool { return d.Outcome != chat.Done }) {
		return nil
	}
	t.Actions, t.Message = nil, "I was to "+t.Name+". "+outcome.Say
	return b.Timers.Update(func(all []timers.Timer) []timers.Timer { return append(all, t) })
}
