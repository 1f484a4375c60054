package tools

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"voiceloop/home"
	"voiceloop/internal/chat"
)

// intents gives the ops that each of Home Assistant's MCP tools may come to. An entity gets the first that it takes.
// Those with none only read. For any other tool of its, what it would touch cannot be known.
var intents = map[string][]home.Op{
	"HassTurnOn": {home.Lock, home.Open, home.Run, home.On}, "HassTurnOff": {home.Unlock, home.Close, home.Off},
	"HassLightSet": {home.Brightness}, "HassSetPosition": {home.Position}, "HassStopMoving": {home.Stop},
	"HassClimateSetTemperature": {home.Temperature}, "HassFanSetSpeed": {home.Speed},
	"HassMediaPause": {home.Pause}, "HassMediaUnpause": {home.Resume}, "HassMediaNext": {home.Next}, "HassMediaPrevious": {home.Previous},
	"HassMediaPlayerMute": {home.Mute}, "HassMediaPlayerUnmute": {home.Unmute}, "HassSetVolume": {home.Volume}, "HassSetVolumeRelative": {home.Volume},
	"HassMediaSearchAndPlay": {home.Play}, "HassVacuumStart": {home.Start}, "HassVacuumReturnToBase": {home.Dock},
	"HassListAddItem": {home.Add}, "HassListCompleteItem": {home.Complete}, "HassListRemoveItem": {home.Remove},
	"GetLiveContext": nil, "GetDateTime": nil, "get_items": nil, "todo_get_items": nil,
}

// baseName drops the integration that Home Assistant puts before a tool's name.
func baseName(name string) string {
	parts := strings.Split(name, "__")
	return parts[len(parts)-1]
}

// isHome says whether a server is a Home Assistant, however it was set up.
func (b *Box) isHome(s *server, tools []chat.Tool) bool {
	at, _ := url.Parse(s.URL) // the settings have checked it
	return at.Host != "" && strings.Contains(b.HomeURL+"/", "//"+at.Host+"/") ||
		slices.ContainsFunc(tools, func(t chat.Tool) bool {
			return strings.HasPrefix(baseName(t.Name), "Hass") || baseName(t.Name) == "GetLiveContext"
		})
}

var selectors = []string{"name", "area", "floor", "domain", "device_class"}

// values returns the strings in an argument, which may be one or a list.
func values(argument any) (all []string) {
	items, isList := argument.([]any)
	if !isList {
		items = []any{argument}
	}
	for _, item := range items {
		if text := strings.TrimSpace(fmt.Sprint(item)); item != nil && text != "" {
			all = append(all, text)
		}
	}
	return all
}

// targets returns the actions that a call comes to, by Home Assistant's own exact matching.
func targets(catalogue *home.Catalogue, ops []home.Op, arguments map[string]any) (actions []home.Action) {
	given := map[string][]string{}
	for _, selector := range selectors {
		if all := values(arguments[selector]); all != nil && (selector != "name" || !strings.EqualFold(all[0], "all")) {
			given[selector] = all
		}
	}
	position, isNumber := arguments["position"].(float64)
	if !isNumber {
		position = 100
	}
	for _, e := range catalogue.Exposed {
		in := func(name string) bool { return e.In(catalogue.Place(name)) }
		tests := map[string]func(string) bool{"name": e.Called, "area": in, "floor": in,
			"domain": func(domain string) bool { return domain == e.Domain() }, "device_class": func(class string) bool { return class == e.Class() }}
		op, fits := slices.IndexFunc(ops, e.Takes), len(given) > 0
		for selector, all := range given {
			fits = fits && slices.ContainsFunc(all, tests[selector])
		}
		if fits && op >= 0 {
			actions = append(actions, home.Action{Op: ops[op], Entities: []*home.Entity{e}, Value: position, Whole: given["name"] == nil && given["area"] == nil && given["floor"] == nil})
		}
	}
	if given["name"] != nil && len(actions) > 1 {
		return nil // the name is not one thing's
	}
	return actions
}

// intent returns the command for a call that acts on the home. It is made once for each entity, by id, so that it touches just those that were judged.
func (s *Session) intent(j job, tool remoteTool, arguments map[string]any, routed verdict) *chat.Command {
	catalogue, live := s.catalogue()
	actions := targets(catalogue, intents[baseName(tool.own)], arguments)
	if !live || actions == nil {
		return s.deny(j, "I can't tell what that would touch, so nothing was done.")
	}
	deed := &j.deeds[0]
	var entities []*home.Entity
	for _, a := range actions {
		entities = append(entities, a.Entities...)
	}
	deed.Targets, j.what = home.IDs(entities), "change "+home.Names(entities, "and")
	if strings.HasPrefix(baseName(tool.own), "HassTurn") { // the question names what matters most
		slices.SortStableFunc(actions, func(a, b home.Action) int {
			return int(s.judge([]home.Action{b}).need - s.judge([]home.Action{a}).need)
		})
		phrases := make([]string, len(actions))
		for i, a := range actions {
			phrases[i] = a.String()
		}
		j.what = home.List(phrases, "and")
	}
	j.judge = func() verdict { return s.judge(actions).and(routed) }
	j.run = func(ctx context.Context) chat.Outcome {
		exact := maps.Clone(arguments)
		maps.DeleteFunc(exact, func(name string, _ any) bool { return slices.Contains(selectors, name) })
		for _, e := range entities {
			exact["name"] = e.ID
			if text, worked := tool.run(ctx, exact); !worked {
				return s.result(*deed, text, false)
			}
		}
		s.mention(entities, nil)
		// Home Assistant reports success while a lock is still turning.
		outcome := s.result(*deed, "", true)
		outcome.Say, outcome.Data = home.Settled(ctx, s.current(actions)), ""
		return outcome
	}
	return s.guard(j)
}

func readsHome(tool string) bool {
	ops, known := intents[baseName(tool)]
	return known && ops == nil
}
