package tools

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"voiceloop/home"
	"voiceloop/internal/settings"
)

// need is what must come before an action. Each is more than the last.
type need int

const (
	nothing need = iota
	confirmation
	pin
	refusal
)

// verdict is the policy's. A refusal has a reason.
type verdict struct {
	need   need
	reason string
	opens  bool
}

func (v verdict) and(other verdict) verdict {
	opens := v.opens || other.opens
	if other.need > v.need {
		v = other
	}
	v.opens = opens
	return v
}

type route int

const (
	unlisted route = iota
	direct
	confirmed
	blocked
)

func matches(globs, names []string) bool {
	for _, glob := range globs {
		for _, name := range names {
			if matched, _ := path.Match(strings.ToLower(strings.TrimSpace(glob)), strings.ToLower(strings.ReplaceAll(name, "/", "_"))); matched { // the settings have checked it
				return true
			}
		}
	}
	return false
}

// routeOf returns the strictest route that has any of a thing's names.
func routeOf(routes settings.Routes, names ...string) route {
	found := unlisted
	for i, globs := range [][]string{routes.Direct, routes.Confirm, routes.Blocked} {
		if matches(globs, names) {
			found = direct + route(i)
		}
	}
	return found
}

var (
	// Many doors are worked by a plain switch or button, or a cover with no class, and only the name tells.
	doorName  = regexp.MustCompile(`\b(?:doors?|gates?|unlock|disarm|deadbolt|opener)\b|\bgarage$|\bopen\b.*\bgarage\b`)
	notADoor  = regexp.MustCompile(`\b(?:lights?|lamps?|bell|chime|camera|sensor|led|blinds?|curtains?|shades?|fan|heater|notifications?)$`)
	lightName = regexp.MustCompile(`(?i)\b(?:light|lamp)s?$`)
)

func namedLikeADoor(e *home.Entity) bool {
	return slices.ContainsFunc(append([]string{e.ID[len(e.Domain())+1:]}, e.Names...), func(name string) bool {
		name = strings.ToLower(strings.ReplaceAll(name, "_", " "))
		return doorName.MatchString(name) && !notADoor.MatchString(name)
	})
}

// opens says whether an action may open the house by way of e. What a scene does to its members cannot be seen.
func opens(a home.Action, e *home.Entity) bool {
	switch e.Domain() {
	case "lock":
		return a.Op != home.Lock
	case "alarm_control_panel":
		return a.Op != home.Arm
	case "cover":
		return widens(a) && (slices.Contains([]string{"door", "gate", "garage"}, e.Class()) || namedLikeADoor(e))
	case "switch", "input_boolean", "button", "input_button", "script":
		return namedLikeADoor(e)
	}
	return false
}

func widens(a home.Action) bool {
	return a.Op != home.Close && a.Op != home.Stop && (a.Op != home.Position || a.Value > 0)
}

// risky says whether an action needs confirmation, by way of e, unless the owner lists it.
func risky(a home.Action, e *home.Entity) bool {
	switch e.Domain() {
	case "script", "button", "input_button", "automation":
		return true
	case "valve":
		return widens(a) || a.Whole
	case "scene": // a light bridge's own scenes list no members, and hold only lights
		return len(e.Members()) == 0 && e.State().Text("group_name") == "" || a.Whole
	}
	return a.Whole && e.Domain() != "light" && !lightName.MatchString(e.Names[0])
}

// judge is the one policy check for the home. It goes by the entities that actions will touch, as they now are.
func (b *Box) judge(actions []home.Action) (v verdict) {
	catalogue, _ := b.catalogue()
	for _, a := range actions {
		for _, asked := range a.Entities {
			now := catalogue.All[asked.ID]
			if now == nil || !now.Exposed {
				return verdict{need: refusal, reason: home.Sentence(home.The(asked) + " is no longer exposed to me")}
			}
			listed := routeOf(b.Routes, now.ID) == direct
			for _, e := range catalogue.Touched([]*home.Entity{now}) {
				switch route := routeOf(b.Routes, e.ID); {
				case route == blocked:
					return verdict{need: refusal, reason: home.Sentence(home.The(e) + " is blocked in my settings")}
				case opens(a, e):
					v = v.and(b.opening())
				case route == confirmed, risky(a, e) && route != direct && !listed:
					v = v.and(verdict{need: confirmation})
				}
			}
		}
	}
	return v
}

func (b *Box) opening() verdict {
	switch b.Opening {
	case settings.Confirm:
		return verdict{need: confirmation, opens: true}
	case settings.PIN:
		return verdict{need: pin, opens: true}
	}
	return verdict{refusal, "I won't do that, since it could open the house. To allow it, set opening to confirm, or set a PIN, in my settings.", true}
}
