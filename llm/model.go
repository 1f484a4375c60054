package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ollama/ollama/api"

	"voiceloop/internal/chat"
)

const (
	loadLimit = 5 * time.Minute
	// askTokens bounds an answer in JSON.
	askTokens = 400
	// A prompt of fairSample tokens shows how fast the model reads.
	fairSample = 50
)

// Options are the same for every request, since a change would make Ollama load the model again.
type Options struct {
	Context, MaxTokens int
	Temperature        float64
	// Patience is how long the model may go without a word.
	Patience time.Duration
	// Think lets a model that can reason before it answers do so.
	Think bool
}

// Model is a loaded model. It may be used concurrently.
type Model struct {
	Name       string
	server     *Server
	options    Options
	precedence precedence
	slowest    atomic.Int64 // the longest that it has taken over each token of a prompt, which was then not in its cache
	toolless   atomic.Bool  // Ollama has said that it takes no tools
}

// Load checks that the named model is local, and has the server keep it in memory until Close.
func (s *Server) Load(ctx context.Context, name string, options Options) (*Model, error) {
	showCtx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	shown, err := s.client.Show(showCtx, &api.ShowRequest{Model: name})
	if err != nil {
		return nil, fmt.Errorf("cannot look up the model %q in Ollama at %s: %w", name, s.URL.Host, err)
	}
	if shown.RemoteHost+shown.RemoteModel != "" || cloudName.MatchString(name) {
		return nil, errCloud(name)
	}
	// Past the length it was trained for, Ollama would drop old messages without saying so.
	if trained, ok := shown.ModelInfo[fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")].(float64); ok {
		options.Context = min(options.Context, int(trained))
	}
	m := &Model{Name: name, server: s, options: options}
	return m, m.stream(ctx, m.request(nil, nil), loadLimit, discard)
}

// PromptTokens is the room for a prompt.
func (m *Model) PromptTokens() int { return m.options.Context - m.options.MaxTokens }

// Reads returns how many tokens of a new prompt it can read in d, as far as that is known.
func (m *Model) Reads(d time.Duration) int { return int(int64(d) / max(1, m.slowest.Load())) }

func discard(api.Message) error { return nil }

func (m *Model) request(messages []chat.Message, overrides map[string]any) *api.ChatRequest {
	request := &api.ChatRequest{Model: m.Name, Think: &api.ThinkValue{Value: false}, KeepAlive: &api.Duration{Duration: -1},
		Options: map[string]any{"num_ctx": m.options.Context, "num_predict": m.options.MaxTokens, "temperature": m.options.Temperature}}
	if m.options.Think {
		request.Think = nil
	}
	if m.server.Private {
		request.Options["num_thread"] = max(1, runtime.NumCPU()/2) // the rest speak while it writes
	}
	maps.Copy(request.Options, overrides)
	for _, message := range messages {
		sent := api.Message{Role: message.Role, Content: message.Content}
		if message.Call != nil && message.Role == chat.Result {
			sent.ToolName = message.Call.Name
		} else if message.Call != nil {
			sent.ToolCalls = []api.ToolCall{{Function: recast[api.ToolCallFunction](message.Call)}}
		}
		request.Messages = append(request.Messages, sent)
		for _, tool := range message.Tools {
			if !m.toolless.Load() {
				request.Tools = append(request.Tools, api.Tool{Type: "function", Function: recast[api.ToolFunction](tool)})
			}
		}
	}
	return request
}

// recast converts between two types with the same JSON. What does not fit is left out.
func recast[T any](from any) (to T) {
	data, _ := json.Marshal(from)
	_ = json.Unmarshal(data, &to)
	return to
}

// stream makes a request and calls got with each piece of the answer.
func (m *Model) stream(ctx context.Context, request *api.ChatRequest, patience time.Duration, got func(api.Message) error) error {
	restarted, err := m.server.ensure(ctx)
	if err != nil {
		return err
	}
	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(patience, cancel)
	defer stalled.Stop()
	done := false
	err = m.server.client.Chat(watched, request, func(r api.ChatResponse) error {
		stalled.Stop()
		defer stalled.Reset(patience)
		if done = r.Done; r.PromptEvalCount >= fairSample {
			m.slowest.Store(max(m.slowest.Load(), int64(r.PromptEvalDuration)/int64(r.PromptEvalCount)))
		}
		return got(r.Message)
	})
	switch _, unreachable := errors.AsType[net.Error](err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && done, errors.Is(err, chat.ErrSilent):
		return err
	case err != nil && request.Tools != nil && strings.Contains(err.Error(), "does not support tools"):
		m.toolless.Store(true)
		request.Tools = nil
		return m.stream(ctx, request, patience, got)
	case m.server.Private && errors.Is(err, syscall.ECONNREFUSED) && !restarted:
		m.server.Close()
		return m.stream(ctx, request, patience, got)
	case watched.Err() != nil:
		err = fmt.Errorf("it was silent for %v; if it is only slow, raise --model-timeout", patience)
		m.server.Close()
	case unreachable, err == nil:
		err = cmp.Or(err, errors.New("its answer broke off"))
		if m.server.Close(); !m.server.Private {
			err = fmt.Errorf("%w; see that Ollama is running", err)
		}
	}
	return fmt.Errorf("the model %s on Ollama at %s failed: %w", m.Name, m.server.URL.Host, err)
}

// Chat calls say with each piece of the reply that is meant for the person, and returns the tools that it calls.
func (m *Model) Chat(ctx context.Context, messages []chat.Message, say func(string) error) (calls []chat.Call, err error) {
	defer m.precedence.hurry()()
	var raw strings.Builder
	var f filter
	said := false
	pass := func(text string) error {
		if f.silence && !said {
			return chat.ErrSilent
		}
		if said = said || strings.TrimSpace(text) != ""; !said || text == "" {
			return nil
		}
		return say(text)
	}
	request := m.request(messages, nil)
	err = m.stream(ctx, request, m.options.Patience, func(piece api.Message) error {
		for _, call := range piece.ToolCalls {
			calls = append(calls, recast[chat.Call](call.Function))
		}
		if raw.WriteString(piece.Content); repeating(raw.String()) {
			return errors.New("it kept repeating itself")
		}
		return pass(f.push(piece.Content))
	})
	if err == nil {
		err = pass(f.flush())
	}
	switch {
	case err != nil:
		return nil, err
	case calls != nil && request.Tools != nil:
		return calls, nil
	case f.toolCall || calls != nil:
		return nil, fmt.Errorf("the model %s tried to use a tool in a way that it cannot; nothing was done", m.Name)
	case !said:
		return nil, fmt.Errorf("the model %s gave an empty answer", m.Name)
	}
	return nil, nil
}

// Answer returns the whole of a reply.
func (m *Model) Answer(ctx context.Context, messages []chat.Message) (string, error) {
	var answer strings.Builder
	_, err := m.Chat(ctx, messages, func(piece string) error {
		_, err := answer.WriteString(piece)
		return err
	})
	return answer.String(), err
}

// Prime puts messages in Ollama's cache. A long history may take minutes on a CPU.
func (m *Model) Prime(ctx context.Context, messages []chat.Message) error {
	return m.stream(ctx, m.request(messages, map[string]any{"num_predict": 1}), loadLimit, discard)
}

// Ask returns the model's likeliest answer in a JSON schema. It may be cut off. It gives way to Chat.
func (m *Model) Ask(ctx context.Context, messages []chat.Message, schema json.RawMessage) (string, error) {
	request := m.request(messages, map[string]any{"num_predict": askTokens, "temperature": 0})
	request.Format = schema
	var answer strings.Builder
	err := m.precedence.whenCalm(ctx, func(ctx context.Context) error {
		answer.Reset()
		return m.stream(ctx, request, m.options.Patience, func(piece api.Message) error {
			_, err := answer.WriteString(piece.Content)
			return err
		})
	})
	return answer.String(), err
}

// OnGPU returns the share of the model that is in a GPU's memory.
func (m *Model) OnGPU(ctx context.Context) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	running, err := m.server.client.ListRunning(ctx)
	if err != nil {
		return 0, err
	}
	for _, model := range running.Models {
		if shortName(model.Name) == shortName(m.Name) && model.Size > 0 {
			return float64(model.SizeVRAM) / float64(model.Size), nil
		}
	}
	return 0, fmt.Errorf("the model %s is not loaded", m.Name)
}

// Close lets the user's Ollama unload the model. A private one is about to stop anyway.
func (m *Model) Close() {
	if !m.server.Private {
		request := m.request(nil, nil)
		request.KeepAlive = &api.Duration{}
		_ = m.stream(context.Background(), request, answerLimit, discard) // a server that has gone holds no model
	}
}
