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

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"voiceloop"
	"voiceloop/internal/chat"
	"voiceloop/internal/settings"
	"voiceloop/internal/wait"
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
	tools   []chat.Tool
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
			return strings.HasPrefix(entry, "VOICELOOP_") || strings.HasPrefix(entry, "HA_") || strings.HasPrefix(entry, "OPENCLAW_") // our secrets are not its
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
	session, err := mcp.NewClient(&mcp.Implementation{Name: "voiceloop", Version: voiceloop.Version}, nil).Connect(ctx, s.transport(), nil)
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
			schema, _ := json.Marshal(tool.InputSchema) // it came as JSON
			c.tools = append(c.tools, chat.Tool{Name: tool.Name, Description: tool.Description, Parameters: schema})
		}
		slow.Stop()
		s.now.Store(c)
		listed()
		if !wait.Sleep(ctx, listEvery) {
			return errors.New("the connection was lost")
		}
	}
}

// Connect keeps the MCP servers connected until ctx ends. It calls tell with each list of a server's tools, and each new failure.
func (b *Box) Connect(ctx context.Context, tell func(server, news string)) {
	var all sync.WaitGroup
	for _, s := range b.servers {
		all.Go(func() {
			wait.Reconnect(ctx, listEvery, func(up func()) error {
				return s.connect(ctx, func() {
					up()
					tools := slices.DeleteFunc(b.remoteTools(), func(t remoteTool) bool { return t.source != s.Name })
					open := len(slices.DeleteFunc(slices.Clone(tools), func(t remoteTool) bool { return t.route == blocked }))
					tell(s.Name, fmt.Sprintf("%d of its %d tools are allowed by [routes]", open, len(tools)))
				})
			}, func(err error) { tell(s.Name, b.scrub("cannot be used: "+err.Error())) })
		})
	}
	all.Wait()
}

// run makes a call, and returns its text.
func (s *server) run(ctx context.Context, tool string, arguments map[string]any) (string, error) {
	result, err := s.now.Load().session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", err
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	if result.IsError {
		return "", errors.New(strings.Join(texts, "\n"))
	}
	return strings.Join(texts, "\n"), nil
}
