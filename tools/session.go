package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"voiceloop/home"
	"voiceloop/home/grammar"
	"voiceloop/internal/chat"
	"voiceloop/internal/wait"
)

const (
	// careful is the quiet that a command waits for if it names no target, or cannot be undone.
	careful = time.Second
	// "It" and "undo that" go back this far.
	recent = 5 * time.Minute
)

// Place is where a conversation is.
type Place struct {
	Device, Room string
	// HomeDevice is the device's id in Home Assistant, if it speaks through that.
	HomeDevice string
	// Reachable says that it can be spoken to between wakes.
	Reachable bool
}

// Session is one conversation's tools. It is a loop.Tools.
type Session struct {
	*Box
	*state
	// who is the speaker of one turn. A command keeps the session that it was made by, and so their level.
	who chat.Who
}

// state is what lasts from turn to turn.
type state struct {
	place  Place
	acting sync.Mutex // its acts happen in order

	mu       wait.Mutex
	last     []*home.Entity
	undo     []home.Action
	lastTime time.Time
	pinAsked time.Time
}

// Session returns the tools for a conversation.
func (b *Box) Session(place Place) *Session { return &Session{Box: b, state: &state{place: place}} }

func (s *Session) as(who chat.Who) *Session { return &Session{s.Box, s.state, who} }

func (s *Session) room() *home.Place {
	catalogue, _ := s.catalogue()
	return cmp.Or(catalogue.Devices[s.place.HomeDevice], catalogue.Place(s.place.Room))
}

func (s *Session) context() grammar.Context {
	context := grammar.Context{Room: s.room(), Player: s.Player}
	s.mu.Do(func() {
		if time.Since(s.lastTime) < recent {
			context.Last = s.last
		}
	})
	return context
}

func (s *Session) mention(entities []*home.Entity, undo []home.Action) {
	s.mu.Do(func() { s.last, s.undo, s.lastTime = entities, undo, time.Now() })
}

func sentences(all []string) string { return strings.TrimSpace(strings.Join(all, " ")) }

// sentence is something to read as a command, and who proposed it.
type sentence struct {
	text string
	grammar.Context
	// source is "grammar" or "model". doubt asks for confirmation whatever the policy says.
	source string
	doubt  bool
}

// Command returns the answer to a request that needs no model, and nil for anything else. It changes nothing.
func (s *Session) Command(text string, who chat.Who) *chat.Command {
	s = s.as(who)
	said := sentence{text: pinPhrase.ReplaceAllString(text, ""), Context: s.context(), source: "grammar"}
	if command := s.read(said); command != nil {
		return command
	}
	if _, live := s.catalogue(); s.House != nil && !live && s.Grammar().Orders(text) {
		return &chat.Command{Say: home.Offline, Wait: careful}
	}
	return nil
}

func (s *Session) read(said sentence) *chat.Command {
	if request := s.Grammar().Parse(said.text, said.Context); request != nil {
		return s.command(said, request)
	}
	return nil
}

func (s *Session) command(said sentence, r *grammar.Request) *chat.Command {
	switch {
	case r.Clock == "time":
		return &chat.Command{Say: time.Now().Format("It's 3:04 PM.")}
	case r.Clock == "date":
		return &chat.Command{Say: time.Now().Format("It's Monday, January 2.")}
	case r.Timer != nil:
		return s.timer(*r.Timer)
	case r.Question != nil && len(home.Only(r.Question.Entities, s.sees)) < len(r.Question.Entities):
		unseen := home.Only(r.Question.Entities, func(e *home.Entity) bool { return !s.sees(e) })
		return &chat.Command{Say: s.permit(s.entityLevel(unseen[0])).reason}
	case r.Question != nil && r.Question.Live():
		return &chat.Command{Say: r.Question.Answer(context.Background(), s.House), Do: func() error {
			s.mention(r.Question.Entities, nil)
			return nil
		}}
	case r.Question != nil:
		return &chat.Command{Act: func(ctx context.Context) chat.Outcome { return chat.Outcome{Say: r.Question.Answer(ctx, s.House)} }}
	case r.Choices != nil:
		return &chat.Command{Say: r.Which(), Wait: careful, Next: func(answer string) *chat.Command {
			if denies.MatchString(plain(answer)) {
				return &chat.Command{Say: "All right."}
			} else if s.Grammar().Parse(answer, s.context()) != nil {
				return nil // it is a request of its own
			}
			answered := said
			answered.Answer = sentences([]string{said.Answer, answer})
			return s.read(answered)
		}}
	case r.Undo:
		if s.mu.Do(func() { r.Actions = s.undo }); r.Actions == nil || s.context().Last == nil {
			return nil
		}
	case r.Delay > 0:
		return s.delay(said, r)
	}
	return s.order(said, r)
}

// asAct returns the act that does and says what a command would.
func asAct(command *chat.Command) chat.Act {
	if command.Act != nil {
		return command.Act
	}
	return func(context.Context) (outcome chat.Outcome) {
		if command.Do != nil {
			outcome.Err = command.Do()
		}
		outcome.Say, outcome.Next = command.Say, command.Next
		return outcome
	}
}

// Explain says what a sentence would do, and does nothing.
func (s *Session) Explain(text string) (what, needs string, targets []string) {
	r := s.Grammar().Parse(text, s.context())
	switch {
	case r == nil:
		return "It is not a command that I know, so it goes to Home Assistant's templates, and then to the language model.", "", nil
	case r.Actions != nil:
		for _, a := range r.Actions {
			targets = append(targets, home.IDs(a.Entities)...)
		}
		what = "I would " + describe(r.Actions)
		if r.Delay > 0 {
			what += fmt.Sprint(", in ", r.Delay)
		}
		v := s.homeJob(sentence{}, r).judge()
		return what + ".", []string{"nothing", "confirmation", "the PIN", "refused: " + v.reason}[v.need], targets
	case r.Undo:
		return "I would undo the last command.", "", nil
	case r.Question != nil:
		return "I would say: " + r.Question.Answer(context.Background(), s.House), "", home.IDs(r.Question.Entities)
	}
	return "I would say: " + s.command(sentence{}, r).Say, "", home.IDs(r.Choices)
}
