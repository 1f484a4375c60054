package tools

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"voiceloop/home"
	"voiceloop/internal/chat"
	"voiceloop/internal/settings"
	"voiceloop/tools/timers"
)

// rings keeps the timers for so long, as a new process would, and returns what was rung on the device "den".
func (k *talk) rings(d time.Duration) (rung []string) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	restarted := New(k.Control, k.House, strings.TrimSuffix(k.Audit, "audit.jsonl"))
	restarted.Timers = k.Timers
	restarted.Keep(ctx, Bell{Owns: func(string) bool { return true }, Report: func(string, chat.Outcome) {},
		Ring: func(_ context.Context, device, text string) (bool, bool) {
			if device == "den" {
				rung = append(rung, text)
			}
			return device == "den", device == "den"
		}})
	return rung
}

func TestTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTalk(t, settings.Control{})
		k.House = nil
		k.script("How long is left on the timer?", "no timers", "Set a pasta timer for 10 minutes.", "The pasta timer is set for 10 minutes.",
			"Set a timer.", "For how long?", "Ninety seconds.", "Timer set for 1 minute 30 seconds.", "Set an egg timer for 1000 hours.", "a week",
			"Start a tea timer for three minutes.", "tea", "Cancel the timer.", "Do you mean the pasta timer, the 1 minute 30 second timer or the tea timer?",
			"The tea one.", "Cancelled the tea timer.", "Cancel the tea timer.", "no such timer", "Pause the pasta timer.", "Paused")
		if rung := k.rings(2 * time.Minute); !slices.Equal(rung, []string{"The 1 minute 30 second timer is done."}) {
			t.Error(rung)
		}
		k.script("Check my timers.", "paused with 10 minutes left", "Resume the timer.", "Resumed", "Take 4 minutes off the pasta timer.", "has 6 minutes left")
		time.Sleep(9 * time.Minute) // while it is not running
		if rung := k.rings(time.Minute); !slices.Equal(rung, []string{"The pasta timer went off 3 minutes ago."}) {
			t.Error(rung)
		}
	})
}

func TestACommandForLaterIsDoneOnceAndJudgedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTalk(t, settings.Control{})
		k.script("Turn off the lights in ten minutes.", "I'll turn off the Floor Lamp and the Living Room Ceiling Light in 10 minutes.", "Turn on the coffee maker in 11 minutes.", "I'll")
		k.rings(9 * time.Minute)
		k.called()
		k.Routes.Blocked = []string{"switch.*"}
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() { k.rings(90 * time.Second) })
		}
		both.Wait()
		k.script("Turn on the desk light in a minute.", "I'll")
		rung := k.rings(50 * time.Second)
		time.Sleep(time.Hour)
		if rung = append(rung, k.rings(time.Minute)...); len(rung) != 2 || !strings.Contains(rung[0], "no longer allowed") || rung[1] != "I was to turn on the Desk Light. I missed the time." {
			t.Error(rung)
		}
		k.called("light.turn_off light.floor_lamp,light.living_ceiling")
	})
}

func TestADeviceThatSleepsRingsThroughHomeAssistantOrSaysThatItCannot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTalk(t, settings.Control{})
		k.house.Add("assist_satellite.office", "Office", k.house.Place("Office"), home.State{})
		k.Session = k.Box.Session(Place{Device: "porch", Room: "Porch"})
		k.script("Set a timer for a minute.", "when you next wake me")
		k.Session = k.Box.Session(Place{Device: "office", Room: "Office"})
		if got := k.say("Set a timer for two minutes."); got != "Timer set for 2 minutes." {
			t.Error(got)
		}
		k.rings(3 * time.Minute)
		k.called("assist_satellite.announce assist_satellite.office")
		if left, _ := k.Timers.All(); len(left) != 1 || left[0].Device != "porch" {
			t.Error(left)
		}
	})
}

func TestADamagedTimerFileIsLeftAlone(t *testing.T) {
	k := newTalk(t, settings.Control{})
	if err := os.WriteFile(k.Timers.Path, []byte(`{"version":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	outcome := k.Command("Set a timer for a minute.", chat.Who{}).Act(t.Context())
	if data, _ := os.ReadFile(k.Timers.Path); outcome.Say != "I could not save the timer." || !strings.Contains(outcome.Err.Error(), "newer voiceloop") || len(data) != 13 {
		t.Error(outcome)
	}
}

func TestSettingTheClockMovesNoTimer(t *testing.T) {
	if now := timers.ThisBoot(); now.ID == "" || !now.Began.Before(time.Now()) || timers.ThisBoot().Began.Sub(now.Began).Abs() > time.Second {
		t.Errorf("this boot is %v", now)
	}
	synctest.Test(t, func(t *testing.T) {
		k, boot := newTalk(t, settings.Control{}), timers.Boot{ID: "first", Began: time.Now()}
		k.Timers.Boot = func() timers.Boot { return boot }
		k.script("Set a timer for 10 minutes.", "Timer set")
		time.Sleep(time.Hour) // by the clock alone
		boot.Began = boot.Began.Add(time.Hour)
		k.script("Check my timers.", "has 10 minutes left")
		boot.Began = boot.Began.Add(-2 * time.Minute) // two minutes pass, and it is set back as far
		k.script("Check my timers.", "has 8 minutes left")
		boot.ID = "second" // after a restart there is only the clock
		k.script("Check my timers.", "is done")
	})
}
