package satellite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"voiceloop/internal/suggest"
	"voiceloop/loop"
)

// ErrAbsent is the failure of an announcement that has nowhere to go.
var ErrAbsent = errors.New("no connected device has the name or room")

// Announce has every connected device with that name or room, or "all" of them, say something once
// it is free. It returns the names of those that have begun to.
func (h *Hub) Announce(ctx context.Context, where string, announcement loop.Announcement) ([]string, error) {
	var names, told []string
	var waiting sync.WaitGroup
	h.mu.Lock()
	matched := false
	for _, seat := range h.held() {
		if seat.Use > Trial {
			continue
		}
		if names = append(names, seat.Name); strings.EqualFold(where, seat.Name) || strings.EqualFold(where, seat.Room) || where == "all" {
			left := seat.left
			matched = true
			waiting.Go(func() {
				select {
				case seat.news <- announcement:
					h.mu.Lock()
					defer h.mu.Unlock()
					told = append(told, seat.Name)
				case <-left:
				case <-ctx.Done():
				}
			})
		}
	}
	h.mu.Unlock()
	switch waiting.Wait(); {
	case !matched:
		return nil, fmt.Errorf("%w %q%s (reflashed devices connect only while they are awake)", ErrAbsent, where, suggest.Hint(where, names))
	case told == nil:
		return nil, fmt.Errorf("%q stayed busy, or went away", where)
	}
	return told, nil
}

// Announcement is the body of POST /announce.
type Announcement struct {
	loop.Announcement
	// To is a device's name, a room, or "all".
	To string `json:"to"`
}

func (h *Hub) announce(w http.ResponseWriter, r *http.Request) {
	var a Announcement
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, longestAnnouncement)).Decode(&a); err != nil || a.To == "" || strings.TrimSpace(a.Text) == "" {
		http.Error(w, `send up to 16 KiB of JSON, such as {"to":"kitchen","text":"Dinner is ready."}`, http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), announceWait)
	defer cancel()
	told, err := h.Announce(ctx, a.To, a.Announcement)
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string][]string{"devices": told}) // the caller may have gone
}
