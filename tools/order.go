package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"voiceloop/home"
	"voiceloop/home/grammar"
	"voiceloop/internal/chat"
)

func describe(actions []home.Action) string {
	phrases := make([]string, len(actions))
	for i, a := range actions {
		phrases[i] = a.String()
	}
	return strings.Join(phrases, " and ")
}

func (s *Session) homeJob(said sentence, r *grammar.Request) job {
	return job{what: describe(r.Actions), source: said.source, deeds: deeds(r.Actions, chat.Denied), judge: func() verdict {
		if said.doubt || r.Doubt {
			return s.judge(r.Actions).and(verdict{need: confirmation})
		}
		return s.judge(r.Actions)
	}}
}

// reversal returns what would undo an action, and whether there is anything that the policy would let do so unasked.
func (s *Session) reversal(a home.Action) ([]home.Action, bool) {
	undo, possible := a.Undo()
	if !possible || s.judge(undo).need != nothing {
		return nil, false
	}
	return undo, true
}

// order returns the command for actions that are to happen now.
func (s *Session) order(said sentence, r *grammar.Request) *chat.Command {
	if _, live := s.catalogue(); !live {
		return &chat.Command{Say: home.Offline, Wait: careful}
	}
	j, undos, reversible := s.homeJob(said, r), make([][]home.Action, len(r.Actions)), true
	var entities []*home.Entity
	for _, a := range r.Actions {
		_, possible := s.reversal(a)
		j.expected, entities, reversible = sentences([]string{j.expected, a.Did()}), append(entities, a.Entities...), reversible && possible
	}
	j.run = func(ctx context.Context) chat.Outcome {
		for i, a := range s.current(r.Actions) {
			undos[i], _ = s.reversal(a)
		}
		s.mention(entities, slices.Concat(undos...))
		return s.perform(ctx, r.Actions)
	}
	command := s.guard(j)
	if reversible && j.judge().need == nothing && !r.Undo {
		if command.Amend = func(more string, who chat.Who) *chat.Command { return s.as(who).amend(said, more, r.Actions, undos) }; r.Named {
			command.Wait, command.Eager = 0, true
		}
	}
	return command
}

// amend judges a whole sentence whose first part has been done. undos is filled in once it has.
func (s *Session) amend(first sentence, more string, done []home.Action, undos [][]home.Action) *chat.Command {
	whole := first
	whole.text = strings.TrimRight(first.text, ".") + ", " + more
	r := s.Grammar().Parse(whole.text, whole.Context)
	then := &chat.Command{} // with no words, the model answers
	switch goesOn := grammar.GoesOn(more); {
	case grammar.TakesBack(more):
		r, then = nil, &chat.Command{Say: "I've put it back."}
	case r == nil && (!goesOn || adding.MatchString(plain(more)) && !grammar.Hedged(more) || strings.HasSuffix(more, "?")),
		!goesOn && s.Grammar().Parse(more, s.context()) != nil:
		return nil
	}
	stands := make([]bool, len(done))
	if r != nil {
		for i, a := range done {
			if at := slices.IndexFunc(r.Actions, a.Same); at >= 0 && r.Delay == 0 {
				stands[i], r.Actions = true, slices.Delete(r.Actions, at, at+1)
				then.Say = sentences([]string{then.Say, "Done."})
			}
		}
		if len(r.Actions) > 0 || !slices.Contains(stands, true) {
			then = cmp.Or(s.command(whole, r), &chat.Command{})
		}
	}
	return &chat.Command{Say: then.Say, Wait: careful, Act: func(ctx context.Context) chat.Outcome {
		s.acting.Lock()
		var back []home.Action
		for i, undo := range undos {
			if !stands[i] {
				back = append(back, undo...)
			}
		}
		undone := s.record(s.place.Device, "undo", s.who, s.perform(ctx, back))
		s.acting.Unlock()
		outcome := asAct(then)(ctx)
		if slices.ContainsFunc(undone.Deeds, func(d chat.Deed) bool { return d.Outcome != chat.Done }) {
			outcome.Say = sentences([]string{"I had begun, and could not undo it.", undone.Say, strings.TrimPrefix(outcome.Say, "I've put it back.")})
		}
		outcome.Deeds, outcome.Err = append(undone.Deeds, outcome.Deeds...), cmp.Or(outcome.Err, undone.Err)
		return outcome
	}}
}
