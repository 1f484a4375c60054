// Package satellite is what the device protocols share: who is connected, each device's conversation,
// and sound paced to its buffer. Each protocol is a package under this one.
package satellite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/settings"
	"voiceloop/loop"
)

// keptSeats is how many histories are kept for devices that are not connected.
const keptSeats = 256

// Stages are the loaded models, which all devices share.
type Stages struct {
	Parts   loop.Parts
	Options loop.Options
	// Voice returns the named voice without delay, or the usual one for "".
	Voice func(ctx context.Context, name string) (loop.Voice, error)
	// Equip returns the parts that are a new conversation's own.
	Equip func(Caller) (loop.Tools, loop.People)
	// Ear returns a listener that makes one microphone's sound into frames.
	Ear func(ctx context.Context, deliver func(loop.Frame)) audio.Listener
}

// Hub keeps the devices. It may be used concurrently.
type Hub struct {
	*Journal
	settings *settings.Network
	stages   Stages
	ready    chan struct{} // is closed when the stages are loaded
	draining context.Context
	drain    context.CancelFunc
	awake    atomic.Int32 // visits

	mu    sync.Mutex
	seats map[string]*Seat
}

// NewHub returns a hub whose callers wait until Open.
func NewHub(network *settings.Network, log *slog.Logger) *Hub {
	h := &Hub{Journal: newJournal(log, network.Transcripts), settings: network, ready: make(chan struct{}), seats: map[string]*Seat{}}
	h.draining, h.drain = context.WithCancel(context.Background())
	return h
}

// Open starts to let callers in.
func (h *Hub) Open(stages Stages) {
	stages.Parts.Erasures = new(loop.Erasures)
	stages.Options.FollowUp, stages.Options.Turns, stages.Options.Expiry = h.settings.FollowUp, h.settings.MaxTurns, h.settings.Expiry
	stages.Options.Greet, stages.Options.Chime, stages.Options.Wake = false, false, ""
	h.stages = stages
	close(h.ready)
}

// Voice returns the named voice, to a caller that has been admitted.
func (h *Hub) Voice(ctx context.Context, name string) (loop.Voice, error) {
	return h.stages.Voice(ctx, name)
}

// Use is what a caller comes for.
type Use int

// The uses. Only the first two are devices, which can be announced to.
const (
	Talk Use = iota
	// Trial is Talk for voiceloop check: with the bounds that it tests, and no memory.
	Trial
	// Typing is turns as text. Request is transcription or speech, which keeps no history.
	Typing
	Request
)

// The bounds of a Trial.
const trialFollowUp, trialTurns = 6 * time.Second, 2

// Caller is who has connected. One with no name is known by its address.
type Caller struct {
	settings.Device
	Protocol string
	Use      Use
	// HomeDevice is its id in Home Assistant, if it speaks through that.
	HomeDevice string
}

// ErrFull is the refusal of a caller past the limit.
var ErrFull = errors.New("the server has all the devices that max-devices allows")

var errStopping = errors.New("the server is stopping")

// Admit returns the caller's seat, which it must leave. A named device takes its seat from an earlier connection.
func (h *Hub) Admit(ctx context.Context, caller Caller) (*Seat, error) {
	select {
	case <-h.ready:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	caller, named := h.identify(caller)
	for {
		seat, leaving, err := h.take(ctx, caller, named)
		if errors.Is(err, ErrFull) {
			h.Refuse("full", caller.Address, err.Error())
		}
		if leaving == nil {
			return seat, err
		}
		select {
		case <-leaving:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// identify fills in what the settings say of a caller.
func (h *Hub) identify(caller Caller) (_ Caller, named bool) {
	for _, d := range h.settings.Devices {
		if caller.Use == Talk && caller.VoicePE == "" &&
			(caller.Name != "" && strings.EqualFold(d.Name, caller.Name) || caller.Name == "" && d.Address == caller.Address) {
			d.Address = caller.Address
			caller.Device = d
			return caller, true
		}
	}
	named = caller.Name != ""
	caller.Name = cmp.Or(caller.Name, caller.Address)
	return caller, named
}

// take returns a seat, or a channel to wait on before trying again.
func (h *Hub) take(ctx context.Context, caller Caller, named bool) (_ *Seat, leaving <-chan struct{}, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining.Err() != nil {
		return nil, nil, errStopping
	}
	name := caller.Name
	key := func() string {
		return strings.ToLower(fmt.Sprintln(caller.Protocol, caller.Use, caller.VoicePE, caller.HomeDevice, caller.Name))
	}
	seat := h.seats[key()]
	for n := 2; seat != nil && seat.left != nil; n++ {
		if named && caller.Use != Typing {
			seat.cancel()
		}
		if named || seat.ctx.Err() != nil {
			return nil, seat.left, nil
		}
		caller.Name = fmt.Sprintf("%s#%d", name, n)
		seat = h.seats[key()]
	}
	if len(h.held()) >= h.settings.MaxDevices {
		return nil, nil, fmt.Errorf("%w (%d)", ErrFull, h.settings.MaxDevices)
	}
	if seat == nil {
		h.prune()
		var err error
		if seat, err = h.newSeat(ctx, caller); err != nil {
			return nil, nil, err
		}
		h.seats[key()] = seat
	}
	seat.ctx, seat.cancel = context.WithCancel(ctx)
	seat.left = make(chan struct{})
	h.connected.Inc()
	return seat, nil, nil
}

func (h *Hub) held() []*Seat {
	return slices.DeleteFunc(slices.Collect(maps.Values(h.seats)), func(s *Seat) bool { return s.left == nil })
}

// prune drops the seats whose history has expired, and the oldest if there are too many.
func (h *Hub) prune() {
	oldest := ""
	for key, seat := range h.seats {
		switch {
		case seat.left != nil:
		case h.settings.Expiry > 0 && time.Since(seat.used) > h.settings.Expiry:
			h.drop(key)
		case oldest == "" || seat.used.Before(h.seats[oldest].used):
			oldest = key
		}
	}
	if len(h.seats) >= keptSeats {
		h.drop(oldest)
	}
}

func (h *Hub) drop(key string) {
	h.seats[key].stopLearning()
	delete(h.seats, key)
}

// Draining ends when the server is about to stop.
func (h *Hub) Draining() context.Context { return h.draining }

// Drain lets no more callers in, and waits until those that are here have left, or ctx ends.
func (h *Hub) Drain(ctx context.Context) {
	h.mu.Lock()
	h.drain()
	var leaving []chan struct{}
	for _, seat := range h.held() {
		leaving = append(leaving, seat.left)
	}
	h.mu.Unlock()
	for _, left := range leaving {
		select {
		case <-left:
		case <-ctx.Done():
		}
	}
}

// Close waits for every seat to be left, and finishes what memory has left to do unless ctx ends first.
func (h *Hub) Close(ctx context.Context) {
	h.Drain(context.WithoutCancel(ctx))
	for _, seat := range h.seats {
		seat.stopLearning()
		seat.conversation.Learn(ctx)
	}
}
