package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"voiceloop/home"
	"voiceloop/home/grammar"
	"voiceloop/internal/chat"
	"voiceloop/tools/timers"
)

// satellite returns the Home Assistant entity that can announce where this conversation is, or "".
func (s *Session) satellite() (id string) {
	catalogue, _ := s.catalogue()
	room := s.room()
	for _, e := range catalogue.All {
		if e.Domain() == "assist_satellite" && e.Device != "" && e.Device == s.place.HomeDevice {
			return e.ID
		} else if e.Domain() == "assist_satellite" && e.In(room) {
			id = max(id, e.ID)
		}
	}
	return id
}

// change returns the command that edits the timers, and then says said.
func (s *Session) change(name, said string, edit func([]timers.Timer) []timers.Timer) *chat.Command {
	return s.guard(job{expected: said, source: "grammar", judge: func() verdict { return verdict{} }, run: s.edit(name, said, edit)})
}

func (s *Session) edit(name, said string, edit func([]timers.Timer) []timers.Timer) chat.Act {
	return func(context.Context) chat.Outcome {
		outcome := chat.Outcome{Say: said, Deeds: []chat.Deed{{Name: name, Targets: []string{}, Outcome: chat.Done}}}
		if outcome.Err = s.Timers.Update(edit); outcome.Err != nil {
			outcome.Say, outcome.Deeds[0].Outcome = "I could not save the timer.", chat.Failed
		}
		return outcome
	}
}

// newTimer returns one for this device and the edit that starts it, or else why there cannot be one.
func (s *Session) newTimer(t timers.Timer) (_ timers.Timer, start func([]timers.Timer) []timers.Timer, problem string) {
	t.ID, t.Device, t.Room = rand.Text(), s.place.Device, s.place.Room
	if room := s.room(); room != nil {
		t.Room = room.Names[0]
	}
	if !s.place.Reachable {
		t.Satellite = s.satellite()
	}
	if all, _ := s.Timers.All(); len(all) >= timers.Most { // saving it tells of a failure
		problem = "There are too many timers already."
	} else if t.Length < time.Second || t.Length > timers.Longest {
		problem = "A timer can run from a second to a week."
	}
	return t, func(all []timers.Timer) []timers.Timer {
		t.Due = time.Now().Add(t.Length)
		return append(all, t)
	}, problem
}

func (s *Session) startTimer(r grammar.Timer) *chat.Command {
	if r.Length == 0 {
		return &chat.Command{Say: "For how long?", Wait: careful, Next: func(answer string) *chat.Command {
			if again := (grammar.Timer{Name: r.Name, Length: grammar.Length(answer)}); again.Length > 0 {
				return s.startTimer(again)
			}
			return nil
		}}
	}
	t, start, problem := s.newTimer(timers.Timer{Name: r.Name, Length: r.Length})
	if problem != "" {
		return &chat.Command{Say: problem}
	}
	said := "Timer set for " + timers.Spoken(t.Length) + "."
	if t.Name != "" {
		said = home.Sentence(t.String() + " is set for " + timers.Spoken(t.Length))
	}
	if !s.place.Reachable && t.Satellite == "" && s.place.HomeDevice != "" {
		said += " I have no way to ring here, so ask me how long is left."
	} else if !s.place.Reachable && t.Satellite == "" {
		said += " I can't ring here while I'm asleep, so I'll tell you when you next wake me."
	}
	return s.change("start_timer", said, start)
}

// delay returns the command that has actions done later.
func (s *Session) delay(said sentence, r *grammar.Request) *chat.Command {
	j := s.homeJob(said, r)
	t := timers.Timer{Name: j.what, Length: r.Delay, Confirmed: j.judge().need == confirmation}
	for _, a := range r.Actions {
		t.Actions = append(t.Actions, timers.Action{Op: string(a.Op), Entities: home.IDs(a.Entities), Value: a.Value, Relative: a.Relative, Text: a.Text, Kind: a.Kind})
	}
	_, start, problem := s.newTimer(t)
	if j.judge().opens {
		problem = "I won't open the house on a timer."
	}
	if problem != "" {
		return s.deny(j, problem)
	}
	j.what += " in " + timers.Spoken(r.Delay)
	j.expected = "I'll " + j.what + "."
	j.run = s.edit("start_timer", j.expected, start)
	return s.guard(j)
}

// matching returns the timers that a request is about: this device's, if it has any that fit.
func (s *Session) matching(r grammar.Timer, all []timers.Timer) []timers.Timer {
	without := func(all []timers.Timer, unfit func(timers.Timer) bool) []timers.Timer {
		return slices.DeleteFunc(slices.Clone(all), unfit)
	}
	name := " " + strings.TrimSuffix(plain(r.Name), "s")
	all = without(all, func(t timers.Timer) bool {
		return t.Message != "" || r.Length != 0 && t.Length != r.Length || r.Op == "resume" && t.Held == 0 || r.Op == "pause" && t.Held > 0 ||
			r.Name != "" && !strings.Contains(" "+plain(t.Name), name) && plain(t.Room) != plain(r.Name)
	})
	if own := without(all, func(t timers.Timer) bool { return t.Device != s.place.Device }); len(own) > 0 {
		return own
	}
	return all
}

func (s *Session) timer(r grammar.Timer) *chat.Command {
	if r.Op == "start" {
		return s.startTimer(r)
	}
	all, err := s.Timers.All()
	if err != nil {
		return &chat.Command{Do: func() error { return err }}
	}
	chosen := s.matching(r, all)
	var names, states []string
	for _, t := range chosen {
		left := t.Left() + r.By
		state := t.String() + " has " + timers.Spoken(left) + " left"
		if t.Held > 0 && r.Op == "status" {
			state = t.String() + " is paused with " + timers.Spoken(left) + " left"
		} else if left <= 0 {
			state = t.String() + " is done"
		}
		names, states = append(names, t.String()), append(states, state)
	}
	switch {
	case len(all) == 0:
		return &chat.Command{Say: "There are no timers."}
	case len(chosen) == 0:
		return &chat.Command{Say: "I have no such timer."}
	case r.Op == "status":
		return &chat.Command{Say: home.Sentence(home.List(states, "and"))}
	case len(chosen) > 1 && !r.All:
		return &chat.Command{Say: "Do you mean " + home.List(names, "or") + "?", Wait: careful, Next: func(answer string) *chat.Command {
			answer = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(plain(answer), " one"), " timer"), " of them")
			if which := s.Grammar().Parse("cancel "+answer+" timer", grammar.Context{}); which != nil && which.Timer != nil && !denies.MatchString(answer) {
				if which.Timer.Op, which.Timer.By = r.Op, r.By; len(s.matching(*which.Timer, all)) > 0 {
					return s.timer(*which.Timer)
				}
			}
			return nil
		}}
	case r.By > 0 && chosen[0].Left()+r.By > timers.Longest:
		return &chat.Command{Say: "A timer can run for a week at most."}
	}
	said := home.Sentence(map[string]string{"cancel": "cancelled ", "pause": "paused ", "resume": "resumed "}[r.Op] + home.List(names, "and"))
	if r.Op == "change" {
		said = home.Sentence(home.List(states, "and"))
	}
	return s.change(r.Op+"_timer", said, func(now []timers.Timer) (kept []timers.Timer) {
		for _, t := range now {
			if slices.ContainsFunc(chosen, func(c timers.Timer) bool { return c.ID == t.ID }) {
				left := max(time.Millisecond, t.Left()+r.By)
				if t.Due = time.Now().Add(left); r.Op == "cancel" {
					continue
				} else if r.Op == "resume" {
					t.Held = 0
				} else if r.Op == "pause" || t.Held > 0 {
					t.Held = left
				}
			}
			kept = append(kept, t)
		}
		return kept
	})
}

// ringing is what a timer says when it is done.
func ringing(t timers.Timer) string {
	if late := time.Since(t.Due); t.Message == "" && late > time.Minute {
		return home.Sentence(fmt.Sprint(t, " went off ", timers.Spoken(late.Truncate(time.Minute)), " ago"))
	}
	return cmp.Or(t.Message, home.Sentence(t.String()+" is done"))
}
