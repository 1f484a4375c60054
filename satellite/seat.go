package satellite

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"voiceloop/audio"
	"voiceloop/loop"
)

// Seat is one device's place at the hub. Its holder may make one visit at a time.
type Seat struct {
	Caller
	// Log names the device in each entry.
	Log *slog.Logger

	hub          *Hub
	conversation *loop.Conversation
	news         chan loop.Announcement
	stopLearning func()
	asking       bool
	// These are set while the seat is held.
	ctx    context.Context
	cancel context.CancelFunc
	left   chan struct{}
	used   time.Time
}

func (h *Hub) newSeat(ctx context.Context, caller Caller) (*Seat, error) {
	s := &Seat{Caller: caller, Log: h.Log.With("device", caller.Name, "protocol", caller.Protocol), hub: h,
		news: make(chan loop.Announcement), stopLearning: func() {}}
	parts, options := h.stages.Parts, h.stages.Options
	var err error
	if parts.Voice, err = h.Voice(ctx, caller.Voice); err != nil {
		return nil, err
	}
	parts.Report = func(event loop.Event) { h.record(s, event) }
	options.Room, options.Bystanders = caller.Room, caller.Use <= Trial
	if caller.Use != Request && h.stages.Equip != nil {
		parts.Tools, parts.People = h.stages.Equip(caller)
	}
	switch caller.Use {
	case Trial:
		options.FollowUp, options.Turns, parts.Memory = trialFollowUp, trialTurns, nil
	case Typing:
		parts.Voice = nil
	case Request:
		parts.Model, parts.Voice, parts.Memory = nil, nil, nil
	}
	s.conversation = loop.New(parts, options)
	return s, nil
}

// Context ends when the seat is left or taken.
func (s *Seat) Context() context.Context { return s.ctx }

// Vanish says that the device has gone, which ends any visit.
func (s *Seat) Vanish() { s.cancel() }

// News gives the announcements for the device. A visit takes them while it lasts.
func (s *Seat) News() <-chan loop.Announcement { return s.news }

// Leave gives the seat up, once any visit is closed.
func (s *Seat) Leave() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.cancel()
	close(s.left)
	s.left, s.used = nil, time.Now()
	s.hub.connected.Dec()
}

// hold talks at an endpoint, and then leaves memory to read what was said until the next time.
func (s *Seat) hold(ctx context.Context, endpoint loop.Endpoint) {
	s.stopLearning()
	s.conversation.Hold(ctx, endpoint)
	s.asking = s.conversation.Asking()
	learning, stop := context.WithCancel(context.WithoutCancel(ctx))
	var learner sync.WaitGroup
	learner.Go(func() { s.conversation.Learn(learning) })
	s.stopLearning = func() {
		stop()
		learner.Wait()
	}
}

// Type takes one typed turn, and returns the reply and whether that waits for an answer. If something failed, it is the apology.
func (s *Seat) Type(text string) (reply string, asks, failed bool) {
	lines := make(chan string, 1)
	lines <- text
	close(lines)
	s.hold(s.ctx, loop.Endpoint{Lines: lines, Speaker: new(audio.Player), Watch: func(event loop.Event) {
		switch e := event.(type) {
		case loop.Assistant:
			reply = e.Text
		case loop.Error:
			failed = true
		}
	}})
	return reply, strings.HasSuffix(reply, "?") || s.asking, failed
}
