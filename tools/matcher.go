package tools

import (
	"context"
	"slices"
	"strings"
	"time"

	"voiceloop/home"
	"voiceloop/home/grammar"
	"voiceloop/internal/chat"
)

// matchLimit is how long the model is kept waiting for Home Assistant's matcher, which usually takes a few milliseconds.
const matchLimit = 150 * time.Millisecond

// Matcher is Home Assistant's dry run of its sentence templates.
type Matcher func(ctx context.Context, text, device string) (home.Match, error)

// matched gives the intents that are taken from it, and the slot that has each one's value.
var matched = map[string]string{"HassTurnOn": "", "HassTurnOff": "", "HassMediaPause": "", "HassMediaUnpause": "", "HassMediaNext": "", "HassMediaPrevious": "",
	"HassLightSet": "brightness", "HassSetPosition": "position", "HassSetVolume": "volume_level", "HassFanSetSpeed": "percentage", "HassClimateSetTemperature": "temperature"}

// match returns the command for one of the owner's own sentences, or for one in another language. Only the
// entities that it gives are acted on: sending Home Assistant the text would let it guess.
func (s *Session) match(ctx context.Context, text string) *chat.Command {
	if s.Matcher == nil {
		return nil
	}
	catalogue, _ := s.catalogue()
	device, room := s.place.HomeDevice, s.room()
	for id, area := range catalogue.Devices { // it learns the room only from a device
		if room != nil && area == room {
			device = id
		}
	}
	ctx, cancel := context.WithTimeout(ctx, matchLimit)
	defer cancel()
	m, _ := s.Matcher(ctx, text, device) // with no match, the model answers
	slot, taken := matched[m.Intent]
	value, valued := m.Slots[slot].(float64)
	// Its English templates take a bare name as a command, and ours have had their turn.
	if !taken || slot != "" && !valued || s.English && !m.Own {
		return nil
	}
	r := new(grammar.Request)
	for _, id := range m.Targets {
		e := catalogue.All[id]
		if e == nil || !m.Own && e.Called(strings.TrimRight(text, ".!?")) {
			return nil
		}
		if op := slices.IndexFunc(intents[m.Intent], e.Takes); op >= 0 {
			r.Actions = append(r.Actions, home.Action{Op: intents[m.Intent][op], Entities: []*home.Entity{e}, Value: value,
				Whole: len(m.Targets) > 1 && m.Slots["name"] == nil && m.Slots["area"] == nil && m.Slots["floor"] == nil})
		}
	}
	if r.Actions == nil {
		return nil
	}
	return s.order(sentence{text: text, source: "matcher", doubt: strings.HasSuffix(text, "?")}, r)
}
