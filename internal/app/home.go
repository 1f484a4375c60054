package app

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"voiceloop/home"
	"voiceloop/home/hass"
	"voiceloop/internal/suggest"
	"voiceloop/internal/term"
	"voiceloop/tools"
)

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
