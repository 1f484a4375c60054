package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"voiceloop/internal/chat"
	"voiceloop/internal/settings"
)

// A server has listLimit to connect and list its tools, which it is asked for again after listEvery. A call has remoteLimit.
const listLimit, listEvery, remoteLimit = 20 * time.Second, 30 * time.Second, 30 * time.Second

// server is an MCP server.
type server struct {
	settings.Server
	now atomic.Pointer[connection]
}

type connection struct {
	session *mcp.ClientSession
	tools   []*mcp.Tool
}

// bearer adds a token to the requests for one host.
type bearer struct {
	http.Transport // which uses no proxy
	host, token    string
}

func (b *bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == b.host && b.token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.Transport.RoundTrip(r)
}

func (s *server) transport() mcp.Transport {
	if s.URL == "" {
		command := exec.Command(s.Command[0], s.Command[1:]...)
		command.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
			return strings.HasPrefix(entry, "VOICELOOP_") || strings.HasPrefix(entry, "HA_") // our secrets are not its
		}), s.Env...)
		return &mcp.CommandTransport{Command: command, TerminateDuration: time.Second}
	}
	at, _ := url.Parse(s.URL) // the settings have checked it
	client := &http.Client{Transport: &bearer{Transport: http.Transport{DisableKeepAlives: true}, host: at.Host, token: s.Token}}
	if s.Transport == "sse" || s.Transport == "" && strings.HasSuffix(strings.TrimRight(at.Path, "/"), "/sse") {
		return &mcp.SSEClientTransport{Endpoint: s.URL, HTTPClient: client}
	}
	return &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, DisableStandaloneSSE: true}
}

// connect holds one connection, and calls listed with each list of tools.
func (s *server) connect(ctx context.Context, listed func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	slow := time.AfterFunc(listLimit, cancel) // an SSE stream lasts only as long as its context
	defer slow.Stop()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "voiceloop", Version: "1"}, nil).Connect(ctx, s.transport(), nil)
	if err != nil {
		return err
	}
	var waiter sync.WaitGroup
	defer waiter.Wait()
	defer session.Close()
	waiter.Go(func() {
		_ = session.Wait() // however it ends, it is made again
		cancel()
	})
	for ; ; slow.Reset(listLimit) {
		c := &connection{session: session}
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			c.tools = append(c.tools, tool)
		}
		slow.Stop()
		s.now.Store(c)
		listed()
		select {
		case <-time.After(listEvery):
		case <-ctx.Done():
			return errors.New("the connection was lost")
		}
	}
}

// Connect keeps the MCP servers connected until ctx ends. It calls tell with each one's first news, and with any change in that.
func (b *Box) Connect(ctx context.Context, tell func(server, news string)) {
	var all sync.WaitGroup
	for _, s := range b.servers {
		all.Go(func() {
			told, waits := "", backoff.NewExponentialBackOff()
			say := func(state, news string) {
				if state != told && ctx.Err() == nil {
					told = state
					tell(s.Name, b.scrub(news))
				}
			}
			for waits.MaxInterval = listEvery; ctx.Err() == nil; {
				err := s.connect(ctx, func() {
					waits.Reset()
					tools := slices.DeleteFunc(b.remoteTools(), func(t remoteTool) bool { return t.server != s })
					open := len(slices.DeleteFunc(slices.Clone(tools), func(t remoteTool) bool { return t.route == blocked }))
					news := fmt.Sprintf("%d of its %d tools are allowed by [routes]", open, len(tools))
					say(news, news)
				})
				say("down", "cannot be used: "+err.Error())
				select {
				case <-time.After(waits.NextBackOff()):
				case <-ctx.Done():
				}
			}
		})
	}
	all.Wait()
}

// scrub takes our secrets out of what a server has said.
func (b *Box) scrub(text string) string {
	secrets := []string{b.HomeToken}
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

// remoteTool is one of a server's, under the name that the model knows it by.
type remoteTool struct {
	chat.Tool
	server *server
	// own is the server's name for it. atHome says that the server is a Home Assistant.
	own    string
	atHome bool
	route  route
}

// remoteTools returns the tools as last listed. They stay while a server is away, which keeps the model's cache.
func (b *Box) remoteTools() (all []remoteTool) {
	taken := map[string]bool{"control": true, "get_state": true}
	for _, s := range b.servers {
		c := s.now.Load()
		if c == nil {
			continue
		}
		atHome := b.isHome(s, c.tools)
		for _, tool := range c.tools {
			t := remoteTool{server: s, own: tool.Name, atHome: atHome, route: routeOf(b.Routes, tool.Name, s.Name+"."+tool.Name, baseName(tool.Name))}
			if t.Name = tool.Name; taken[t.Name] {
				t.Name = s.Name + "_" + tool.Name
			}
			if _, known := intents[baseName(tool.Name)]; t.route == unlisted || atHome && !known {
				t.route = blocked
			}
			t.Parameters, _ = json.Marshal(tool.InputSchema) // it came as JSON
			t.Description, taken[t.Name] = fmt.Sprintf("%.400s", tool.Description), true
			all = append(all, t)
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
	result, err := t.server.now.Load().session.CallTool(ctx, &mcp.CallToolParams{Name: t.own, Arguments: arguments})
	if err != nil {
		return err.Error(), false
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n"), !result.IsError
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

// remoteCall returns the command for a call to an MCP tool.
func (s *Session) remoteCall(call chat.Call, doubt bool) *chat.Command {
	deed := chat.Deed{Name: fmt.Sprintf("%.80s", call.Name), Targets: []string{}, Outcome: chat.Denied}
	j := job{source: "mcp", deeds: []chat.Deed{deed}}
	tools := s.remoteTools()
	at := slices.IndexFunc(tools, func(t remoteTool) bool { return t.Name == call.Name })
	if at < 0 || tools[at].route == blocked {
		return s.deny(j, "I'm not allowed to use that tool, so nothing was done.")
	}
	tool, routed := tools[at], verdict{}
	if tool.route == confirmed {
		routed.need = confirmation
	}
	arguments, _ := json.Marshal(call.Arguments) // they came as JSON
	j.what = strings.TrimSpace(fmt.Sprintf("use %s %.200s", strings.ReplaceAll(baseName(tool.own), "_", " "), strings.NewReplacer(`{"`, "with ", `":`, " ", `"`, "", "{", "", "}", "", ",", ", ").Replace(strings.TrimPrefix(string(arguments), "null"))))
	j.judge = func() verdict { return routed }
	j.run = func(ctx context.Context) chat.Outcome {
		text, worked := tool.run(ctx, call.Arguments)
		return s.result(deed, text, worked)
	}
	if tool.atHome && intents[baseName(tool.own)] != nil {
		if doubt {
			routed.need = confirmation
		}
		return s.intent(j, tool, call.Arguments, routed)
	}
	return s.guard(j)
}
