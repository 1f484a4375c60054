package esphome

import (
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/wait"
	"voiceloop/loop"
	"voiceloop/satellite"
	"voiceloop/satellite/esphome/wire"
)

const (
	// The device's buffer holds 2.6 s, and its HTTP client gives up after 5 s of nothing.
	lead, fill = 2 * time.Second, 4 * time.Second
	// It asks for a follow-up within this time of a reply. A later run is a new wake.
	followsWithin = 2 * time.Second
	// If it says that a reply is over with this much unplayed, it was stopped.
	stoppedEarly = time.Second
	// It has this long to fetch a reply, and to say that it has played one.
	fetchLimit, finishLimit = 5 * time.Second, 5 * time.Second
)

// link is one connection. The firmware calls each turn a run, so a wake is one run or several.
type link struct {
	Client
	log      *slog.Logger
	socket   net.Conn
	conn     *wire.Conn
	seat     *satellite.Seat
	format   satellite.Format
	channels int
	player   uint32 // the key of its media player

	mu    wait.Mutex
	visit *satellite.Visit // only run's goroutine changes it
	// running says that a run needs a RunEnd, and listening that its microphone is on.
	running, listening bool
	last               bool          // the wake ends with this reply
	finished           chan struct{} // is closed when the device has played this reply
	played             time.Time     // when it last had
}

// event returns one of a run's, with pairs of names and values.
func event(kind uint64, data ...string) wire.Message {
	body := wire.Body{}.AddNumber(1, kind)
	for pair := range slices.Chunk(data, 2) {
		body = body.Add(2, string(wire.Body{}.Add(1, pair[0]).Add(2, pair[1])))
	}
	return wire.Message{Type: wire.Event, Body: body}
}

// tell sends messages. A failure closes the connection, which run then hears of.
func (l *link) tell(messages ...wire.Message) { _ = l.send(messages...) }

func (l *link) run(early []wire.Message) error {
	messages, failure := make(chan wire.Message, 1), make(chan error, 1)
	for _, m := range early {
		messages <- m
	}
	var reader sync.WaitGroup
	defer reader.Wait()
	defer l.socket.Close()
	defer l.seat.Vanish()
	defer l.endVisit()
	reader.Go(func() {
		for {
			m, err := l.receive()
			if err != nil {
				failure <- err
				l.seat.Vanish()
				return
			}
			select {
			case messages <- m:
			case <-l.seat.Context().Done():
				return
			}
		}
	})
	var unfollowed <-chan time.Time
	for pings := time.Tick(pingEvery); ; {
		news, draining, done := l.seat.News(), l.Hub.Draining().Done(), (<-chan struct{})(nil)
		if l.visit != nil {
			news, draining, done = nil, nil, l.visit.Done()
		}
		select {
		case m := <-messages:
			if l.obey(m); m.Type == wire.Finished {
				unfollowed = time.After(followsWithin)
			}
		case <-unfollowed:
			if !l.busy() {
				l.endVisit()
			}
		case announcement := <-news:
			l.beginVisit(&announcement)
		case <-done:
			l.endVisit()
		case <-pings:
			l.tell(wire.Message{Type: wire.Ping})
		case <-draining:
			l.tell(wire.Message{Type: wire.Disconnect})
			return nil
		case <-l.seat.Context().Done():
			select {
			case err := <-failure:
				return err
			default:
				return l.seat.Context().Err()
			}
		}
	}
}

func (l *link) busy() (busy bool) {
	l.mu.Do(func() { busy = l.running || l.finished != nil })
	return busy
}

func (l *link) obey(m wire.Message) {
	var listening, follows bool
	l.mu.Do(func() { listening, follows = l.listening, !l.last && time.Since(l.played) < followsWithin })
	switch {
	case m.Type == wire.Audio && listening && l.visit != nil:
		l.visit.Hear(audio.FromPCM([]byte(m.Text(1)), 2, 1), audio.MicRate)
	case m.Type == wire.Run && m.Number(1) == 0: // a wake word, the button or "stop"
		l.endVisit()
	case m.Type == wire.Run:
		if !follows || l.visit == nil {
			l.mu.Do(func() { l.running, l.finished = false, nil }) // a RunEnd or a stop would now end the new run
			l.endVisit()
			l.beginVisit(nil)
		}
		l.mu.Do(func() {
			l.running, l.listening, l.played = true, true, time.Time{}
			l.tell(wire.Message{Type: wire.RunReply}, event(wire.RunStart), event(wire.STTStart))
		})
	case m.Type == wire.Finished:
		l.mu.Do(func() {
			if l.finished != nil {
				close(l.finished)
				l.finished, l.played = nil, time.Now()
			}
		})
	}
}

func (l *link) beginVisit(opening *loop.Announcement) {
	l.mu.Do(func() {
		l.visit = l.seat.Visit(satellite.Call{Format: l.format, Play: l.play, Deaf: true, Opening: opening, Watch: l.watch})
	})
}

func (l *link) endVisit() {
	if l.visit == nil {
		return
	}
	if err := l.visit.Close(); err != nil {
		l.log.Warn("dropped", "message", err.Error())
	}
	l.mu.Do(func() {
		l.visit = nil
		l.endRun()
	})
}

// endRun ends a run that has had no reply. l.mu is held.
func (l *link) endRun() {
	if l.running {
		l.running, l.listening = false, false
		l.tell(event(wire.RunEnd))
	}
}

// watch moves the device's lights along with the conversation.
func (l *link) watch(e loop.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e {
	case loop.Hearing:
		if l.listening {
			l.tell(event(wire.VADStart))
		}
	case loop.Answering, loop.AnsweringLast:
		if l.last = e == loop.AnsweringLast; l.listening {
			l.listening = false
			l.tell(event(wire.VADEnd), event(wire.STTEnd, "text", "…"), event(wire.IntentStart))
		}
	default:
		// A reply with no sound leaves the microphone off, and only a new wake word can turn it on.
		if _, over := e.(loop.Assistant); over && l.running && !l.listening {
			l.endRun()
		}
	}
}

// play hands over a reply's URL only now that it has sound, since the device waits 2 s for that. All the
// run's events go with it: then none can come late, and "stop" is armed from the start.
func (l *link) play(sound *satellite.Sound) error {
	reply := l.Replies.offer(satellite.Address(l.socket.LocalAddr().String()), sound, l.format, l.channels)
	defer reply.withdraw()
	finished := make(chan struct{})
	var visit *satellite.Visit
	l.mu.Do(func() {
		again, listen := "1", uint64(1)
		if l.last {
			again, listen = "0", 0
		}
		if l.finished, visit = finished, l.visit; l.running {
			l.running = false
			l.tell(event(wire.IntentEnd, "conversation_id", "voiceloop", "continue_conversation", again),
				event(wire.TTSStart, "text", "…"), event(wire.TTSEnd, "url", reply.url), event(wire.RunEnd))
		} else {
			l.tell(wire.Message{Type: wire.Announce, Body: wire.Body{}.Add(1, reply.url).Add(2, "…").AddNumber(4, listen)})
		}
	})
	defer l.silence(finished)
	fetched, sent, late := reply.fetched, reply.sent, time.After(fetchLimit)
	for {
		select {
		case <-fetched:
			fetched, late = nil, nil
		case <-sent:
			sent, late = nil, time.After(sound.Left()+finishLimit)
		case <-finished:
			if fetched != nil {
				l.log.Warn("unplayed", "message", l.Replies.advice())
			}
			if sent != nil || sound.Left() > stoppedEarly {
				visit.Interrupt()
				<-sound.Context.Done() // or else all of it would count as heard
			}
			return nil
		case <-late:
			if fetched != nil {
				return errors.New(l.Replies.advice())
			}
			return errors.New("the device never said that it had played the reply")
		case <-sound.Context.Done():
			return nil
		}
	}
}

// silence stops a reply that the device is still playing.
func (l *link) silence(finished chan struct{}) {
	const stop = 2
	l.mu.Do(func() {
		if l.finished == finished {
			l.finished = nil
			l.tell(wire.Message{Type: wire.MediaCommand, Body: wire.Body{}.AddFixed(1, l.player).AddNumber(2, 1).AddNumber(3, stop).AddNumber(8, 1).AddNumber(9, 1)})
		}
	})
}
