package home

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Op is something that can be done. Its value is the name in tool events.
type Op string

// The ops. Those in the second line take a Value, and those in the third a Text.
const (
	On, Off, Open, Close, Lock, Unlock, Arm, Disarm             Op = "turn_on", "turn_off", "open", "close", "lock", "unlock", "arm", "disarm"
	Brightness, Warmth, Position, Speed, Temperature, Volume    Op = "set_brightness", "set_warmth", "set_position", "set_speed", "set_temperature", "set_volume"
	Colour, Mode, Play, Add, Complete, Remove                   Op = "set_colour", "set_mode", "play", "add_item", "complete_item", "remove_item"
	Run, Start, Stop, Pause, Resume, Next, Previous, Dock, Tidy Op = "run", "start", "stop", "pause", "resume", "next", "previous", "dock", "clean_area"
	Mute, Unmute                                                Op = "mute", "unmute"
)

// Action is one op on some entities.
type Action struct {
	Op       Op
	Entities []*Entity
	// Value is a percentage, degrees or kelvin. If Relative is set, it is added to the present one.
	Value    float64
	Relative bool
	// Text is a colour, a mode, an item, what to play, or the id of the area to clean. Kind is what sort of thing to play.
	Text, Kind string
	// Label names several entities as the person did. Whole says that they asked for the whole house.
	Label string
	Whole bool
}

// Same says whether two actions do the same.
func (a Action) Same(b Action) bool {
	return a.Op == b.Op && slices.Equal(IDs(a.Entities), IDs(b.Entities)) && a.Value == b.Value && a.Relative == b.Relative && a.Text == b.Text
}

// manner is how an op is done and spoken of.
type manner struct {
	// services has "domain:service" for each domain that it works on, or the domain alone if the service has the op's name.
	services string
	// do and did have %s for the target, and # for the value or text.
	do, did string
	// states show that it worked. With none, and no scale, there is nothing to read back.
	states string
}

const switchable = "light switch fan input_boolean media_player climate humidifier water_heater siren remote"

var manners = map[Op]manner{
	On:     {switchable, "turn on %s", "Turned on %s", ""},
	Off:    {switchable, "turn off %s", "Turned off %s", "off standby"},
	Open:   {"cover:open_cover valve:open_valve", "open %s", "Opening %s", "open opening"},
	Close:  {"cover:close_cover valve:close_valve", "close %s", "Closing %s", "closed closing"},
	Lock:   {"lock", "lock %s", "Locked %s", "locked"},
	Unlock: {"lock", "unlock %s", "Unlocked %s", "unlocked open"},
	Arm:    {"alarm_control_panel:alarm_arm_away", "arm %s", "Arming %s", "arming armed_away"},
	Disarm: {"alarm_control_panel:alarm_disarm", "disarm %s", "Disarmed %s", "disarmed"},

	Brightness:  {"light:turn_on", "set %s to # percent", "Set %s to # percent", ""},
	Warmth:      {"light:turn_on", "set %s to # kelvin", "Set %s to # kelvin", ""},
	Position:    {"cover:set_cover_position valve:set_valve_position", "set %s to # percent", "Moving %s to # percent", "opening closing"},
	Speed:       {"fan:set_percentage", "set %s to # percent", "Set %s to # percent", ""},
	Temperature: {"climate water_heater", "set %s to # degrees", "Set %s to # degrees", ""},
	Volume:      {"media_player:volume_set", "set the volume of %s to #", "Set the volume of %s to #", ""},

	Colour:   {"light:turn_on", "make %s #", "Made %s #", "on"},
	Mode:     {"climate:set_hvac_mode", "set %s to #", "Set %s to #", ""},
	Play:     {"media_player:music_assistant.play_media", "play # on %s", "Playing # on %s", "playing buffering"},
	Add:      {"todo", "add # to %s", "Added # to %s", ""},
	Complete: {"todo:update_item", "tick off # on %s", "Ticked off # on %s", ""},
	Remove:   {"todo", "remove # from %s", "Removed # from %s", ""},

	Run:      {"scene:turn_on script:turn_on button:press input_button:press", "run %s", "Started %s", ""},
	Start:    {"vacuum lawn_mower:start_mowing", "start %s", "Started %s", "cleaning mowing"},
	Stop:     {"vacuum cover:stop_cover valve:stop_valve", "stop %s", "Stopped %s", "idle paused docked open closed"},
	Pause:    {"media_player:media_pause vacuum lawn_mower", "pause %s", "Paused %s", "paused idle"},
	Resume:   {"media_player:media_play", "resume %s", "Resumed %s", "playing buffering"},
	Next:     {"media_player:media_next_track", "skip ahead on %s", "Skipped ahead on %s", ""},
	Previous: {"media_player:media_previous_track", "go back on %s", "Went back on %s", ""},
	Dock:     {"vacuum:return_to_base lawn_mower", "send %s home", "Sent %s home", "returning docked"},
	Tidy:     {"vacuum", "send %s to the #", "Sent %s to the #", "cleaning"},
	Mute:     {"media_player:volume_mute", "mute %s", "Muted %s", ""},
	Unmute:   {"media_player:volume_mute", "unmute %s", "Unmuted %s", ""},
}

// services gives the service for each op and domain.
var services = func() map[Op]map[string]string {
	all := map[Op]map[string]string{}
	for op, m := range manners {
		all[op] = map[string]string{}
		for entry := range strings.FieldsSeq(m.services) {
			domain, service, _ := strings.Cut(entry, ":")
			if service = cmp.Or(service, string(op)); !strings.Contains(service, ".") {
				service = domain + "." + service
			}
			all[op][domain] = service
		}
	}
	return all
}()

// Takes says whether an op can be done to it.
func (e *Entity) Takes(op Op) bool { return services[op][e.Domain()] != "" }

// scale is how an op's value is sent, and where it shows.
type scale struct {
	field, attribute string
	// sent and shown are the field's and the attribute's units in one of the value's. A device may be off by slack.
	sent, shown, slack float64
}

var scales = map[Op]scale{
	Brightness:  {"brightness_pct", "brightness", 1, 2.55, 2},
	Warmth:      {"color_temp_kelvin", "color_temp_kelvin", 1, 1, 150},
	Position:    {"position", "current_position", 1, 1, 2},
	Speed:       {"percentage", "percentage", 1, 1, 1},
	Temperature: {"temperature", "temperature", 1, 1, 0.5},
	Volume:      {"volume_level", "volume_level", 0.01, 0.01, 2},
}

// level returns where a state stands on an op's scale, and whether it shows that.
func (s *State) level(op Op) (float64, bool) {
	number, ok := s.Number(scales[op].attribute)
	if s.Value == "off" && (op == Brightness || op == Speed) {
		return 0, true
	}
	return number / scales[op].shown, ok
}

// bounds are the lowest and highest values that an entity takes.
func (s *State) bounds(op Op) (lowest, highest float64) {
	limit := func(attribute string, usual float64) float64 {
		number, _ := s.Number(attribute)
		return cmp.Or(number, usual)
	}
	switch op {
	case Warmth:
		return limit("min_color_temp_kelvin", 1000), limit("max_color_temp_kelvin", 10000)
	case Temperature:
		return limit("min_temp", 0), limit("max_temp", 100)
	}
	return 0, 100
}

// target returns the value that the action gives to e, or why it cannot.
func (a Action) target(e *Entity) (float64, error) {
	state := e.State()
	lowest, highest := state.bounds(a.Op)
	if !a.Relative {
		if a.Op != Warmth && (a.Value < lowest || a.Value > highest) {
			return 0, fmt.Errorf("goes only from %g to %g", lowest, highest)
		}
		return min(highest, max(lowest, a.Value)), nil
	}
	now, known := state.level(a.Op)
	if !known {
		return 0, fmt.Errorf("does not show its setting, so tell me what to set it to")
	}
	step := a.Value
	if notch, _ := state.Number("percentage_step"); a.Op == Speed {
		step = math.Copysign(max(notch, math.Abs(step)), step)
	}
	if a.Op == Brightness && now > 0 { // dimming never puts it out
		lowest = 1
	}
	if a.Op == Temperature {
		return min(highest, max(lowest, math.Round(10*(now+step))/10)), nil
	}
	return min(highest, max(lowest, math.Floor(now+step+0.5))), nil
}

// Undo returns the actions that would put things back as they are now, and whether any could.
func (a Action) Undo() (undo []Action, possible bool) {
	for _, e := range a.Entities {
		state, back := e.State(), Action{Entities: []*Entity{e}}
		_, scaled := scales[a.Op]
		level, shown := state.level(a.Op)
		switch domain := e.Domain(); {
		case state.Value == "unavailable":
			continue
		case domain == "valve", len(e.Members()) > 0 && domain != "light":
			return nil, false
		case state.Value == "off" && (a.Op == On || domain == "light" || domain == "fan"):
			back.Op = Off
		case a.Op == On || a.Op == Off && state.Value == "off":
			continue
		case a.Op == Off && (domain == "light" || domain == "fan"), a.Op == Off && domain == "input_boolean", a.Op == Off && domain == "switch":
			back.Op = On
		case domain == "climate" && (a.Op == Off || a.Op == Mode):
			back.Op, back.Text = Mode, state.Value
		case scaled && shown:
			back.Op, back.Value = a.Op, math.Round(10*level)/10
		case a.Op == Open || a.Op == Close:
			if back.Value, shown = state.level(Position); shown {
				back.Op = Position
			} else {
				back.Op = map[bool]Op{true: Close, false: Open}[state.Value == "closed"]
			}
		case domain == "media_player" && (a.Op == Pause || a.Op == Resume):
			back.Op = map[bool]Op{true: Resume, false: Pause}[state.Value == "playing"]
		case a.Op == Mute || a.Op == Unmute:
			back.Op = map[bool]Op{true: Mute, false: Unmute}[state.Attributes["is_volume_muted"] == true]
		default:
			return nil, false
		}
		undo = append(undo, back)
	}
	return undo, true
}
