package app

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"voiceloop/home"
	"voiceloop/home/hass"
	"voiceloop/internal/chat"
	"voiceloop/loop"
	"voiceloop/satellite"
	"voiceloop/tools"
	"voiceloop/tools/openclaw"
)

const (
	// startWait is how long the start waits to hear from Home Assistant and the MCP servers, which may also come later.
	startWait = 5 * time.Second
	// localDevice is the name of this machine's microphone and speaker.
	localDevice = "local"
)

// toolbox is the tools, and the work that keeps them connected.
type toolbox struct {
	*tools.Box
	app   *App
	ctx   context.Context
	stop  func()
	tasks sync.WaitGroup
	heard chan struct{} // gets one value from each integration
}

// openTools starts to connect. Close the result.
func (a *App) openTools(ctx context.Context) (*toolbox, error) {
	t := &toolbox{Box: tools.New(&a.Control, nil, a.Home), app: a, heard: make(chan struct{}, 2+len(a.MCP))}
	var client *hass.Client
	if a.HomeURL != "" {
		var err error
		if client, err = hass.New(a.HomeURL, a.HomeToken); err != nil {
			return nil, err
		}
		t.House, t.English = client, a.Language == "en"
		t.Matcher = func(ctx context.Context, text, device string) (home.Match, error) {
			return client.Match(ctx, text, a.Language, device)
		}
	}
	var gateway *openclaw.Gateway
	if a.GatewayURL != "" {
		var err error
		if gateway, err = openclaw.New(a.GatewayURL, a.GatewayToken); err != nil {
			return nil, err
		}
		t.Gateway = gateway
		a.notify("OpenClaw is on: what is said may leave this machine, for " + gateway.URL.Host + " and whatever models and services that uses.")
	}
	if a.ReasoningModel != "" {
		t.Reasoner = func(ctx context.Context, messages []chat.Message) (string, error) {
			return a.reasoner.Answer(ctx, messages)
		}
	}
	t.ctx, t.stop = context.WithCancel(ctx)
	var told sync.Map
	tell := func(who, news string) {
		before, again := told.Swap(who, news)
		if before != news {
			a.notify(who + ": " + news)
		}
		if !again {
			t.heard <- struct{}{}
		}
	}
	if client != nil {
		t.tasks.Go(func() {
			client.Run(t.ctx, func(err error) {
				if err != nil {
					tell("Home", err.Error()+"; trying again")
				} else {
					tell("Home", a.describeHome(t.Grammar().Catalogue))
				}
			})
		})
	}
	if gateway != nil {
		t.tasks.Go(func() { gateway.Run(t.ctx, a.GatewayDir(), func(news string) { tell("OpenClaw", news) }) })
	}
	t.tasks.Go(func() { t.Connect(t.ctx, func(server, news string) { tell("MCP server "+server, news) }) })
	return t, nil
}

// ready waits for each integration's first news.
func (t *toolbox) ready() {
	count, late := len(t.MCP), time.After(startWait)
	if t.House != nil {
		count++
	}
	if t.Gateway != nil {
		count++
	}
	for range count {
		select {
		case <-t.heard:
		case <-late:
			return
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *toolbox) close() {
	t.stop()
	t.tasks.Wait()
}

// local returns the tools of this machine's own conversation, and its timers' rings.
func (t *toolbox) local() (loop.Tools, <-chan loop.Announcement) {
	news := make(chan loop.Announcement)
	t.tasks.Go(func() {
		t.Keep(t.ctx, tools.Bell{Owns: func(device string) bool { return device == localDevice },
			Ring: func(ctx context.Context, _, text string) (rung, connected bool) {
				select {
				case news <- loop.Announcement{Text: text, Ring: true}:
					return true, true
				case <-ctx.Done():
					return false, true
				}
			},
			Report: func(_ string, outcome chat.Outcome) {
				for _, deed := range outcome.Deeds {
					t.app.view.Show(loop.Tool(deed))
				}
				if outcome.Err != nil {
					t.app.view.Show(loop.Error{Message: outcome.Err.Error()})
				}
			}})
	})
	return t.Session(tools.Place{Device: localDevice, Room: t.Room, Reachable: true}), news
}

// network rings the timers of a hub's devices, and returns the maker of their tools.
func (t *toolbox) network(hub *satellite.Hub) func(satellite.Caller) loop.Tools {
	const remote = "satellite " // no device's name can then be taken for the local one
	t.tasks.Go(func() {
		t.Keep(t.ctx, tools.Bell{Owns: func(device string) bool { return device != localDevice },
			Ring: func(ctx context.Context, device, text string) (rung, connected bool) {
				_, err := hub.Announce(ctx, strings.TrimPrefix(device, remote), loop.Announcement{Text: text, Ring: true})
				return err == nil, !errors.Is(err, satellite.ErrAbsent)
			},
			Report: func(device string, outcome chat.Outcome) {
				for _, deed := range outcome.Deeds {
					hub.Log.Info("tool", "device", strings.TrimPrefix(device, remote), "name", deed.Name, "targets", deed.Targets, "outcome", deed.Outcome)
				}
				if outcome.Err != nil {
					hub.Log.Error("error", "message", outcome.Err.Error())
				}
			}})
	})
	return func(caller satellite.Caller) loop.Tools {
		place := tools.Place{Device: remote + caller.Name, Room: caller.Room, Reachable: caller.VoicePE != ""}
		if caller.Use == satellite.Typing {
			place.HomeDevice = cmp.Or(caller.HomeDevice, "none")
			place.Device = "Home Assistant " + place.HomeDevice
		}
		return t.Session(place)
	}
}
