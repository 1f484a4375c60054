package soul

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"voiceloop/internal/chat"
)

const (
	consolidateEvery = 5 // turns
	// shownFacts is the most that the model is asked to compare at a time.
	shownFacts = 40
)

const learnRequest = `This is housekeeping, not conversation. The user said: %q

List the lasting facts that those words state about the user: name, family, home, work, health, habits, likes and dislikes.
Write each as a short sentence in the user's voice and language, from the user's own words, such as "I play the cello."
Questions, requests, passing moods and anything that the assistant said are not facts. Most turns have none.
If a fact makes one of these numbered lines untrue, give its number as "replaces", and otherwise 0.
%s
Answer in JSON, as {"facts":[{"fact":"...","replaces":0}]} or {"facts":[]}.`

const consolidateRequest = `This is housekeeping, not conversation. These are numbered facts about the user, oldest first.
%s
List each line that another line repeats, or that a later line has made untrue, with the number of that other line. Usually there are none.
Answer in JSON, as {"drop":[{"line":1,"because":2}]} or {"drop":[]}.`

func listSchema(name, first, firstType, second string) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","required":[%[1]q],"properties":{%[1]q:{"type":"array","maxItems":8,"items":`+
		`{"type":"object","required":[%[2]q,%[4]q],"properties":{%[2]q:{"type":%[3]q},%[4]q:{"type":"integer"}}}}}}`, name, first, firstType, second)
}

var (
	learnSchema       = listSchema("facts", "fact", "string", "replaces")
	consolidateSchema = listSchema("drop", "line", "integer", "because")
)

// Learner has a model propose changes to a memory, and makes those that pass the checks.
// It may be used concurrently.
type Learner struct {
	*Memory
	model     chat.Asker
	modelName string
	turns     int
	trial     trial
	busy      *semaphore.Weighted
}

// NewLearner returns a learner that uses the named model.
func NewLearner(memory *Memory, model chat.Asker, modelName string) *Learner {
	return &Learner{Memory: memory, model: model, modelName: modelName, busy: semaphore.NewWeighted(1)}
}

// Learn keeps the lasting facts in said, and every few turns consolidates. The requests follow the
// unchanged conversation, which so stays in the model's cache.
func (l *Learner) Learn(ctx context.Context, conversation []chat.Message, said string, who chat.Who) error {
	if !who.Remembered() {
		return nil
	}
	m := l.As(who)
	if err := l.busy.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.busy.Release(1)
	if able, err := l.able(ctx); !able {
		return err
	}
	known, err := readList(l.path)
	if err != nil {
		return err
	}
	proposals, err := l.propose(ctx, conversation, said, known.only(m.changes(m.own)))
	if err != nil {
		return err
	}
	for _, p := range proposals {
		if err := m.add(p.fact, func(older string) bool { return older == p.replaces }); err != nil {
			return err
		}
	}
	if (l.turns+1)%consolidateEvery == 0 {
		err = l.consolidate(ctx, m, conversation)
	}
	if ctx.Err() == nil { // or else this turn comes again
		l.turns++
	}
	return err
}

// proposal is a fact that passed the checks, and the one it may replace.
type proposal struct{ fact, replaces string }

func (l *Learner) propose(ctx context.Context, conversation []chat.Message, said string, known list) (all []proposal, err error) {
	known = nearest(said, known)
	answer, err := ask[struct {
		Facts []struct {
			Fact     string
			Replaces int
		}
	}](ctx, l.model, conversation, fmt.Sprintf(learnRequest, said, numbered(known)), learnSchema)
	for _, f := range answer.Facts {
		if !grounded(f.Fact, said) {
			continue
		}
		p := proposal{fact: sentence(oneLine(f.Fact))}
		if 0 < f.Replaces && f.Replaces <= len(known) && contradicts(p.fact, known[f.Replaces-1].fact, said) {
			p.replaces = known[f.Replaces-1].fact
		}
		all = append(all, p)
	}
	return all, err
}

// nearest returns, in order, the facts most likely to bear on text: those that share its words,
// those that a new value may replace, and the newest.
func nearest(text string, facts list) list {
	wanted, order, scores := topics(text), make([]int, len(facts)), make([]int, len(facts))
	for i, line := range facts {
		if order[i], scores[i] = i, shared(topics(line.fact), wanted); supersedes(line.fact, line.fact) {
			scores[i]++
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return scores[a] - scores[b] })
	var chosen list
	for _, i := range slices.Sorted(slices.Values(order[max(0, len(order)-shownFacts):])) {
		chosen = append(chosen, facts[i])
	}
	return chosen
}

func numbered(facts list) string {
	var text strings.Builder
	for i, line := range facts {
		fmt.Fprintf(&text, "%d. %s\n", i+1, line.fact)
	}
	return text.String()
}

// ask returns the model's answer, which is empty if it is not wholly in the schema.
func ask[T any](ctx context.Context, model chat.Asker, conversation []chat.Message, request string, schema json.RawMessage) (T, error) {
	var answer, none T
	text, err := model.Ask(ctx, append(slices.Clip(conversation), chat.Message{Role: chat.User, Content: request}), schema)
	if err != nil || json.Unmarshal([]byte(text), &answer) != nil {
		return none, err
	}
	return answer, nil
}

func (l *Learner) consolidate(ctx context.Context, m *Memory, conversation []chat.Message) error {
	all, err := readList(l.path)
	facts := all.only(m.changes(m.own))
	if err != nil || len(facts) < 2 {
		return err
	}
	var recent string
	for _, line := range facts[max(0, len(facts)-consolidateEvery):] {
		recent += line.fact + " "
	}
	facts = nearest(recent, facts)
	answer, err := ask[struct{ Drop []struct{ Line, Because int } }](ctx, l.model, conversation, fmt.Sprintf(consolidateRequest, numbered(facts)), consolidateSchema)
	if err != nil {
		return err
	}
	return l.update(func(now list) list {
		for _, d := range answer.Drop {
			if min(d.Line, d.Because) < 1 || max(d.Line, d.Because) > len(facts) {
				continue
			}
			drop, keep := facts[d.Line-1], facts[d.Because-1]
			redundant := covers(keep.fact, drop.fact) || d.Line < d.Because && supersedes(keep.fact, drop.fact)
			// The file may have been edited while the model worked, and the line that is kept must still be in it.
			if at := slices.Index(now, drop); redundant && drop.heading == keep.heading && at >= 0 {
				rest := slices.Concat(now[:at], now[at:at+1].without(func(line) bool { return true }), now[at+1:])
				if rest = parseList(rest.String()); slices.Contains(rest, keep) {
					now = rest
				}
			}
		}
		return now
	})
}
