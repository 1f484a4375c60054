package app

import (
	"context"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"voiceloop/audio"
	"voiceloop/internal/ear"
	"voiceloop/internal/settings"
	"voiceloop/internal/term"
	"voiceloop/loop"
	"voiceloop/models"
	"voiceloop/satellite"
	"voiceloop/satellite/esphome"
	"voiceloop/satellite/websocket"
	"voiceloop/satellite/wyoming"
	"voiceloop/tools"
	"voiceloop/tts"
)

// At the end, replies get drainLimit to finish, and memory gets learnLimit.
const drainLimit, learnLimit = 15 * time.Second, 30 * time.Second

// logger writes to standard error or, with --json, events to standard output.
func (a *App) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: map[bool]slog.Level{true: slog.LevelDebug}[a.Debug]}
	if !a.JSON {
		return slog.New(slog.NewTextHandler(os.Stderr, options))
	}
	options.ReplaceAttr = func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.MessageKey {
			attr.Key = "event"
		}
		return attr
	}
	return slog.New(slog.NewJSONHandler(a.out, options))
}

// server is the network mode, while it runs.
type server struct {
	*App
	hub     *satellite.Hub
	ctx     context.Context // which outlasts a signal, for the draining
	tasks   *errgroup.Group
	replies *esphome.Replies
	box     *toolbox
}

// Serve is the network mode. When ctx ends, it lets replies finish.
func (a *App) Serve(ctx context.Context) error {
	a.NoTTS, a.view.Width = false, nil
	s := &server{App: a, hub: satellite.NewHub(&a.Network, a.logger())}
	a.remembered = func(news string) { s.hub.Log.Info("memory", s.hub.Words(news)) }
	var err error
	if s.box, err = a.openTools(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	defer s.box.close()
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.tasks, s.ctx = errgroup.WithContext(running)
	if err = s.start(ctx); err == nil {
		select {
		case <-ctx.Done():
		case <-s.ctx.Done():
		}
		s.hub.Log.Info("stopping")
		draining, cancel := context.WithTimeout(s.ctx, drainLimit)
		defer cancel()
		s.hub.Drain(draining)
	}
	stop()
	if waitErr := s.tasks.Wait(); err == nil {
		err = waitErr
	}
	learning, cancel := context.WithTimeout(context.WithoutCancel(ctx), learnLimit)
	defer cancel()
	s.hub.Close(learning)
	return err
}

// start opens the ports before it loads the models, so that a port in use is known at once.
func (s *server) start(ctx context.Context) error {
	stock := slices.DeleteFunc(slices.Clone(s.Devices), func(d settings.Device) bool { return d.VoicePE == "" })
	for _, device := range stock {
		if _, err := esphome.Key(device); err != nil {
			return err
		}
	}
	if err := s.listen(len(stock) > 0); err != nil {
		return err
	}
	if err := s.loadAll(ctx, true); err != nil {
		return err
	}
	voices := &voices{App: s.App, loaded: map[string]*tts.Voice{"": s.voice, s.Voice: s.voice}}
	for _, device := range s.Devices {
		if _, err := voices.load(ctx, device.Voice, true); err != nil {
			return err
		}
	}
	parts, persona, err := s.parts()
	if err != nil {
		return err
	}
	s.tasks.Go(func() error { return s.watch(s.ctx, persona) })
	s.box.ready()
	household, err := s.loadHousehold(ctx, true)
	if err != nil {
		return err
	}
	toolsFor := s.box.network(s.hub)
	options := s.options()
	options.Bystanders, options.Room, parts.Tools = true, "", s.box.Session(tools.Place{})
	loop.New(parts, options).Prime(ctx)
	parts.Tools = nil
	s.hub.Open(satellite.Stages{Parts: parts, Options: options,
		Equip: func(caller satellite.Caller) (loop.Tools, loop.People) {
			return toolsFor(caller), household.Listener(caller.Limit(), s.WyomingLevel)
		},
		Voice: func(ctx context.Context, name string) (loop.Voice, error) { return voices.load(ctx, name, false) },
		Ear: func(ctx context.Context, deliver func(loop.Frame)) audio.Listener {
			return ear.New(ctx, s.vad.Stream(), nil, deliver)
		}})
	var tried sync.WaitGroup
	for _, device := range stock {
		tried.Add(1)
		s.tasks.Go(func() error {
			esphome.Client{Hub: s.hub, Replies: s.replies, Device: device}.Run(s.ctx, sync.OnceFunc(tried.Done))
			return nil
		})
	}
	tried.Wait()
	s.view.Show(loop.Ready{})
	return nil
}

func (s *server) listen(stock bool) error {
	secret, made, err := s.secret(true)
	if err != nil {
		return err
	}
	if s.WS != "" {
		listener, err := s.hub.Listen("ws", s.WS, nil)
		if err != nil {
			return err
		}
		routes := s.hub.Routes(secret)
		routes.Handle("/", websocket.Handler{Hub: s.hub, Secret: secret})
		s.tasks.Go(func() error { return s.hub.Serve(s.ctx, listener, routes) })
		// Output that is not a terminal may be a log, which is no place for it at every start.
		if address := listener.Addr().String(); made || term.IsTerminal(os.Stdout) {
			s.notify("WebSocket: " + socketURL(address, secret))
		} else {
			s.notify("WebSocket: " + socketURL(address, "SECRET") + " (voiceloop serve --show-url prints it whole)")
		}
	}
	if s.Wyoming != "" {
		listener, err := s.hub.Listen("wyoming", s.Wyoming, wyoming.Admits(s.Allowed))
		if err != nil {
			return err
		}
		server := &wyoming.Server{Hub: s.hub, Language: s.Language}
		names, _ := models.Voices()
		for _, name := range slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == s.Voice }), 0, s.Voice) {
			server.Voices = append(server.Voices, wyoming.Voice{Name: name, Language: tts.LanguageOf(name).Code})
		}
		s.tasks.Go(func() error { return server.Serve(s.ctx, listener) })
		allowed := "this machine"
		for _, prefix := range s.Allowed {
			allowed += ", " + prefix.String()
		}
		s.notify("Wyoming: " + reachable(listener.Addr().String()) + " for " + allowed)
	}
	if stock {
		listener, err := s.hub.Listen("reply-port", ":"+strconv.Itoa(s.ReplyPort), nil)
		if err != nil {
			return err
		}
		s.replies = &esphome.Replies{Port: listener.Addr().(*net.TCPAddr).AddrPort().Port()}
		routes := s.hub.Routes(secret)
		routes.Handle(esphome.Route, s.replies)
		s.tasks.Go(func() error { return s.hub.Serve(s.ctx, listener, routes) })
		s.notify("Replies for stock devices: port " + strconv.Itoa(int(s.replies.Port)))
	}
	return nil
}
