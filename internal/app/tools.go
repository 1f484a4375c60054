package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"voiceloop/home"
	"voiceloop/home/hass"
	"voiceloop/internal/chat"
	"voiceloop/internal/suggest"
	"voiceloop/internal/term"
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

func (a *App) describeHome(catalogue *home.Catalogue) string {
	news, rooms := fmt.Sprintf("%d entities are exposed", len(catalogue.Exposed)), []string{a.Room}
	var names []string
	for _, place := range catalogue.Places {
		names = append(names, place.Names...)
	}
	for _, device := range a.Devices {
		rooms = append(rooms, device.Room)
	}
	for _, room := range rooms {
		if room != "" && catalogue.Place(room) == nil {
			news += fmt.Sprintf(". It has no area %q%s", room, suggest.Hint(room, names))
		}
	}
	if a.Player != "" && home.Only(catalogue.Exposed, func(e *home.Entity) bool { return e.Called(a.Player) }) == nil {
		news += fmt.Sprintf(". No exposed player is called %q", a.Player)
	}
	return news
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

// withHome runs work while connected to Home Assistant.
func (a *App) withHome(ctx context.Context, work func(*hass.Client) error) error {
	if a.HomeURL == "" {
		return errors.New("set HA_URL and HA_TOKEN to connect to Home Assistant")
	}
	client, err := hass.New(a.HomeURL, a.HomeToken)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	first := make(chan error, 1)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() {
		client.Run(ctx, func(err error) {
			select {
			case first <- err:
			default:
			}
		})
	})
	select {
	case err = <-first:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return err
	}
	return work(client)
}

func (a *App) checkHome(ctx context.Context) (found string, err error) {
	if a.HomeURL == "" {
		return "HA_URL is not set", nil
	}
	err = a.withHome(ctx, func(client *hass.Client) error {
		catalogue, _ := client.Catalogue()
		found = a.describeHome(catalogue)
		return nil
	})
	return found, err
}

// ShowHome lists the exposed entities or, given a sentence, explains what it would do.
func (a *App) ShowHome(ctx context.Context, sentence string) error {
	return a.withHome(ctx, func(client *hass.Client) error {
		catalogue, _ := client.Catalogue()
		fmt.Fprintln(a.store.Progress, term.Plain(a.describeHome(catalogue)))
		if sentence != "" {
			what, needs, targets := tools.New(&a.Control, client, a.Home).Session(tools.Place{Device: localDevice, Room: a.Room, Reachable: true}).Explain(sentence)
			if a.JSON {
				return a.table([]string{"what", "needs", "targets"}, [][]any{{what, needs, append([]string{}, targets...)}})
			}
			for _, line := range [][2]string{{"", what}, {"Entities: ", strings.Join(targets, ", ")}, {"Needs: ", needs}} {
				if line[1] != "" {
					fmt.Fprintln(a.out, line[0]+term.Plain(line[1]))
				}
			}
			return nil
		}
		var rows [][]any
		for _, e := range catalogue.Exposed {
			var area, floor string
			if e.Area != nil {
				if area = e.Area.Names[0]; e.Area.Floor != nil {
					floor = e.Area.Floor.Names[0]
				}
			}
			rows = append(rows, []any{e.ID, strings.Join(e.Names, ", "), area, floor, e.Reading("")})
		}
		return a.table([]string{"entity", "names", "area", "floor", "state"}, rows)
	})
}
