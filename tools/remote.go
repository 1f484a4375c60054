package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"voiceloop/internal/chat"
)

// scrub takes our secrets out of what a server has said.
func (b *Box) scrub(text string) string {
	secrets := []string{b.HomeToken, b.GatewayToken}
	for _, s := range b.servers {
		secrets = append(secrets, s.Token, s.URL) // a URL may hold a key
		for _, entry := range s.Env {
			_, value, _ := strings.Cut(entry, "=")
			secrets = append(secrets, value)
		}
	}
	for _, secret := range secrets {
		if len(secret) >= 8 {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}
	return text
}

// remoteTool is one that is not ours, under the name that the model knows it by.
type remoteTool struct {
	chat.Tool
	// source is its server's name, and own the server's name for it. atHome says that the server is a Home Assistant.
	source, own string
	atHome      bool
	route       route
	level       chat.Level
	// It has one of these.
	invoke func(ctx context.Context, tool string, arguments map[string]any) (string, error)
	reason Reasoner
}

// remoteTools returns the tools as last listed. They stay while a server is away, which keeps the model's cache.
func (b *Box) remoteTools() (all []remoteTool) {
	taken := map[string]bool{"control": true, "get_state": true}
	// add gives a tool the route and the level that it has unless the settings say otherwise.
	add := func(t remoteTool, usual route, level chat.Level) {
		names := []string{t.Name, t.source + "." + t.Name, baseName(t.Name)}
		t.own, t.route, t.level = t.Name, cmp.Or(routeOf(b.Routes, names...), usual), b.levelOf(level, names...)
		if _, known := intents[baseName(t.own)]; t.atHome && !known {
			t.route = blocked
		}
		if taken[t.Name] {
			t.Name = t.source + "_" + t.Name
		}
		t.Description, taken[t.Name] = fmt.Sprintf("%.400s", t.Description), true
		all = append(all, t)
	}
	if b.Reasoner != nil {
		add(remoteTool{Tool: reasoningTool, source: "local", reason: b.Reasoner}, direct, chat.Guest)
	}
	for _, s := range b.servers {
		c := s.now.Load()
		if c == nil {
			continue
		}
		atHome := b.isHome(s, c.tools)
		for _, tool := range c.tools {
			level := chat.Owner
			if atHome && intents[baseName(tool.Name)] != nil { // whose entities have their own
				level = chat.Guest
			}
			add(remoteTool{Tool: tool, source: s.Name, atHome: atHome, invoke: s.run}, blocked, level)
		}
	}
	if g := b.Gateway; g != nil {
		add(remoteTool{Tool: reasoningTool, source: "openclaw", reason: g.Reason}, blocked, chat.Owner)
		for _, tool := range g.Tools() {
			add(remoteTool{Tool: tool, source: "openclaw", invoke: g.Invoke}, blocked, chat.Owner)
		}
	}
	return all
}

// run makes a call, and returns its text and whether it worked.
func (t remoteTool) run(ctx context.Context, arguments map[string]any) (string, bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), remoteLimit)
	defer cancel()
	if arguments == nil {
		arguments = map[string]any{}
	}
	text, err := t.invoke(ctx, t.own, arguments)
	if err != nil {
		return err.Error(), false
	}
	return text, true
}

// result is a call's outcome. The model reads a success. A failure is said by code, so that it cannot be glossed over.
func (b *Box) result(deed chat.Deed, text string, worked bool) chat.Outcome {
	if text = b.scrub(text); !worked {
		deed.Outcome = chat.Failed
		return chat.Outcome{Say: "That didn't work.", Deeds: []chat.Deed{deed}, Err: fmt.Errorf("the tool %s failed: %.300s", deed.Name, text)}
	}
	deed.Outcome = chat.Done
	return chat.Outcome{Data: fmt.Sprintf("The tool %s returned this data: %.*s", deed.Name, longestResult, text), Deeds: []chat.Deed{deed}}
}

// remoteCall returns the command for a call to a tool that is not ours.
func (s *Session) remoteCall(call chat.Call, said string, doubt bool) *chat.Command {
	deed := chat.Deed{Name: fmt.Sprintf("%.80s", call.Name), Targets: []string{}, Outcome: chat.Denied}
	j := job{source: "model", deeds: []chat.Deed{deed}}
	tools := s.remoteTools()
	at := slices.IndexFunc(tools, func(t remoteTool) bool { return t.Name == call.Name })
	if at < 0 || tools[at].route == blocked {
		return s.deny(j, "I'm not allowed to use that tool, so nothing was done.")
	}
	tool := tools[at]
	routed := s.permit(tool.level)
	if j.source = tool.source; tool.route == confirmed || doubt && tool.atHome && !readsHome(tool.own) {
		routed = routed.and(verdict{need: confirmation})
	}
	arguments, _ := json.Marshal(call.Arguments) // they came as JSON
	j.what = strings.TrimSpace(fmt.Sprintf("use %s %.200s", strings.ReplaceAll(baseName(tool.own), "_", " "), strings.NewReplacer(`{"`, "with ", `":`, " ", `"`, "", "{", "", "}", "", ",", ", ").Replace(strings.TrimPrefix(string(arguments), "null"))))
	j.judge = func() verdict { return routed }
	j.run = func(ctx context.Context) chat.Outcome {
		if tool.reason != nil {
			return s.think(tool.reason, deed, cmp.Or(argument(call, "question"), said))
		}
		text, worked := tool.run(ctx, call.Arguments)
		return s.result(deed, text, worked)
	}
	if tool.atHome && !readsHome(tool.own) {
		return s.intent(j, tool, call.Arguments, routed)
	}
	return s.guard(j)
}
