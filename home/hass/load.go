package hass

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"voiceloop/home"
)

// entry has the fields that are read from any of the registries.
type entry struct {
	ID, Name string
	Area     string `json:"area_id"`
	Floor    string `json:"floor_id"`
	Device   string `json:"device_id"`
	Parent   string `json:"parent_device_id"`
	Aliases  []string
}

// names leaves out the null that stands for an entity's own name.
func (e entry) names(own string) []string {
	return slices.DeleteFunc(append([]string{own}, e.Aliases...), func(name string) bool { return name == "" })
}

func (c *Client) load(l *link) (*home.Catalogue, error) {
	catalogue := &home.Catalogue{All: map[string]*home.Entity{}, Devices: map[string]*home.Place{}}
	l.mu.Lock()
	select {
	case <-l.stale:
	default:
	}
	domains := map[string]bool{}
	for id, cell := range l.states {
		e := &home.Entity{ID: id, Names: []string{cmp.Or(cell.Load().Text("friendly_name"), id)}, Now: cell}
		catalogue.All[id], domains[e.Domain()] = e, true
	}
	l.mu.Unlock()
	exposed, err := c.exposed(l.ctx, slices.Collect(maps.Keys(domains)))
	if err != nil {
		return nil, err
	}
	ids := slices.Sorted(maps.Keys(catalogue.All))
	wanted := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !exposed[id] && catalogue.All[id].Domain() != "assist_satellite" })
	var floors, areas, devices []entry
	var entries map[string]entry
	if err := errors.Join(l.get(object{"type": "config/floor_registry/list"}, &floors), l.get(object{"type": "config/area_registry/list"}, &areas),
		l.get(object{"type": "config/device_registry/list"}, &devices),
		l.get(object{"type": "config/entity_registry/get_entries", "entity_ids": append([]string{}, wanted...)}, &entries)); err != nil {
		return nil, err
	}
	floorOf, areaOf := map[string]*home.Place{}, map[string]*home.Place{}
	for _, floor := range floors {
		floorOf[floor.Floor] = &home.Place{ID: floor.Floor, Names: floor.names(floor.Name)}
	}
	for _, area := range areas {
		areaOf[area.Area] = &home.Place{ID: area.Area, Names: area.names(area.Name), Floor: floorOf[area.Floor]}
		catalogue.Places = append(catalogue.Places, areaOf[area.Area])
	}
	for _, floor := range floors {
		catalogue.Places = append(catalogue.Places, floorOf[floor.Floor])
	}
	for _, device := range devices {
		catalogue.Devices[device.ID] = areaOf[device.Area]
	}
	for _, device := range devices {
		catalogue.Devices[device.ID] = cmp.Or(catalogue.Devices[device.ID], catalogue.Devices[device.Parent])
	}
	for _, id := range wanted {
		e, registered := catalogue.All[id], entries[id]
		e.Names, e.Device, e.Area = registered.names(e.Names[0]), registered.Device, cmp.Or(areaOf[registered.Area], catalogue.Devices[registered.Device])
		if e.Exposed = exposed[id]; e.Exposed {
			catalogue.Exposed = append(catalogue.Exposed, e)
		}
	}
	return catalogue, nil
}

// exposed asks the intent that reads states, since the list of exposed entities is only for admins, and the registry lacks some entities.
func (c *Client) exposed(ctx context.Context, domains []string) (map[string]bool, error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	body, _ := json.Marshal(object{"name": "HassGetState", "assistant": "conversation", "data": object{"domain": append(domains, "light")}}) // plain data
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL.JoinPath("api", "intent", "handle").String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %q when asked what is exposed; it may still be starting, or lack the conversation integration", response.Status)
	}
	var answer struct {
		Data struct{ Success []struct{ ID, Type string } }
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	exposed := map[string]bool{}
	for _, target := range answer.Data.Success {
		exposed[target.ID] = target.Type == "entity"
	}
	return exposed, err
}
