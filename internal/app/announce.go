package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"voiceloop/loop"
	"voiceloop/satellite"
)

// Announce has the running server say text on a device, in a room, or on "all".
func (a *App) Announce(ctx context.Context, where, text string, listen bool) error {
	if err := a.sayable(text); err != nil {
		return err
	}
	secret, _, err := a.secret(false)
	if err != nil {
		return err
	}
	body, _ := json.Marshal(satellite.Announcement{To: where, Announcement: loop.Announcement{Text: text, Listen: listen}}) // plain data
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+a.running()+"/announce", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+string(secret))
	response, err := (&http.Client{Transport: &http.Transport{}, Timeout: time.Minute}).Do(request)
	if err != nil {
		return fmt.Errorf("%w; is voiceloop serve running?", err)
	}
	defer response.Body.Close()
	if reason, _ := io.ReadAll(io.LimitReader(response.Body, 1000)); response.StatusCode != http.StatusOK {
		return errors.New(string(reason))
	}
	return nil
}
