// Package openclaw uses an OpenClaw gateway: its tools and its agent over HTTP, and its persona files over its WebSocket.
package openclaw

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"voiceloop/internal/chat"
)

// largestAnswer, 4 MiB, is the most that is read of one.
const largestAnswer = 4 << 20

// Gateway is a tools.Gateway. It may be used concurrently.
type Gateway struct {
	// URL is the gateway's, for HTTP.
	URL   *url.URL
	token string
	http  *http.Client
	tools atomic.Pointer[[]chat.Tool]
}

// New returns a gateway that has yet to be connected.
func New(address, token string) (*Gateway, error) {
	at, err := url.Parse(address)
	if err != nil || at.Host == "" {
		return nil, errors.New("openclaw should be a URL such as http://127.0.0.1:18789")
	} else if token == "" {
		return nil, errors.New("the OpenClaw gateway needs its token; set OPENCLAW_GATEWAY_TOKEN, or token under [gateway]")
	}
	at.Scheme, at.Path = strings.Replace(at.Scheme, "ws", "http", 1), strings.TrimSuffix(strings.TrimRight(at.Path, "/"), "/rpc")
	g := &Gateway{URL: at, token: token, http: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}} // which uses no proxy
	g.tools.Store(new([]chat.Tool))
	return g, nil
}

// Tools returns those that it last listed.
func (g *Gateway) Tools() []chat.Tool { return *g.tools.Load() }

func (g *Gateway) post(ctx context.Context, path string, body, answer any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.URL.JoinPath(path).String(), bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + g.token}, "Content-Type": {"application/json"}}
	response, err := g.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, largestAnswer))
	if response.StatusCode == http.StatusOK {
		return decoder.Decode(answer)
	}
	var failure struct{ Error struct{ Message string } }
	_ = decoder.Decode(&failure) // it may have no more than its status
	return fmt.Errorf("the OpenClaw gateway answered %s to %s: %s", response.Status, path, cmp.Or(failure.Error.Message, "is that endpoint enabled?"))
}

// Invoke runs one of its tools, and returns the text of the result.
func (g *Gateway) Invoke(ctx context.Context, tool string, arguments map[string]any) (string, error) {
	var answer struct{ Result json.RawMessage }
	if err := g.post(ctx, "tools/invoke", map[string]any{"tool": tool, "args": arguments}, &answer); err != nil {
		return "", err
	}
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	if json.Unmarshal(answer.Result, &result) != nil || result.Content == nil {
		return string(answer.Result), nil
	}
	var text string
	for _, part := range result.Content {
		text += part.Text + "\n"
	}
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

// Reason has its agent answer.
func (g *Gateway) Reason(ctx context.Context, messages []chat.Message) (string, error) {
	var sent []map[string]string
	for _, m := range messages {
		sent = append(sent, map[string]string{"role": m.Role, "content": m.Content})
	}
	var answer struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if err := g.post(ctx, "v1/chat/completions", map[string]any{"model": "openclaw/default", "messages": sent}, &answer); err != nil {
		return "", err
	} else if len(answer.Choices) == 0 || answer.Choices[0].Message.Content == "" {
		return "", errors.New("the OpenClaw gateway gave an empty answer")
	}
	return answer.Choices[0].Message.Content, nil
}
