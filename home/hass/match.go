package hass

import (
	"context"
	"maps"
	"slices"

	"voiceloop/home"
)

// Match has Home Assistant's own templates read a sentence, without doing it. device may be empty.
func (c *Client) Match(ctx context.Context, text, language, device string) (m home.Match, err error) {
	l := c.link.Load()
	if l == nil {
		return m, home.ErrOffline
	}
	command := object{"type": "conversation/agent/homeassistant/debug", "sentences": []string{text}, "language": language}
	if device != "" {
		command["device_id"] = device
	}
	var answer struct {
		Results []struct {
			Match   bool
			Source  string
			Intent  struct{ Name string }
			Details map[string]struct{ Value any }
			Targets map[string]any
		}
	}
	if err := l.ask(ctx, command, &answer); err != nil || len(answer.Results) == 0 || !answer.Results[0].Match {
		return m, err
	}
	r := answer.Results[0]
	m = home.Match{Intent: r.Intent.Name, Own: r.Source == "custom", Slots: map[string]any{}, Targets: slices.Sorted(maps.Keys(r.Targets))}
	for name, detail := range r.Details {
		m.Slots[name] = detail.Value
	}
	return m, nil
}
