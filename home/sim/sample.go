package sim

import (
	"encoding/json"
	"strings"

	"voiceloop/home"
)

// sample has an entity on each line: its id, names, area, state and attributes.
const sample = `light.kitchen_ceiling|Kitchen Ceiling|Kitchen|on|"brightness":128
light.counter|Counter Lights,under cabinet lights|Kitchen|off|
light.floor_lamp|Floor Lamp|Living Room|on|"brightness":128,"color_temp_kelvin":3000
light.living_ceiling|Living Room Ceiling Light|Living Room|off|
light.bedside|Bedside Lamp|Bedroom|off|
light.bedroom|Bedroom Light|Bedroom|on|"brightness":255
light.master|Master Bedroom Light|Master Bedroom|off|
light.desk|Desk Light|Office|on|"brightness":51
light.fan|Ceiling Fan Light|Office|off|
light.hall|Hall Light|Hall|on|"supported_color_modes":["onoff"]
light.tims|Tim's Nightstand|Kid's Room|off|
light.garage|Garage Light|Garage|off|
switch.porch|Porch Light|Porch|off|
switch.coffee|Coffee Maker|Kitchen|off|
switch.freezer|Freezer|Garage|on|
switch.gate|Side Gate|Backyard|off|
fan.office|Big Ceiling Fan|Office|on|"percentage":50
fan.bedroom|Bedroom Fan|Bedroom|off|
cover.left|Left Blind|Living Room|open|"device_class":"blind","current_position":100
cover.right|Right Blind|Living Room|open|"device_class":"blind","current_position":100
cover.curtains|Bedroom Curtains|Bedroom|closed|"device_class":"curtain","current_position":0
cover.garage|Garage Door|Garage|open|"device_class":"garage"
cover.everything|Night Covers||open|"entity_id":["cover.left","cover.garage"]
lock.front|Front Door|Hall|locked|
lock.back|Back Door|Kitchen|unlocked|
valve.sprinkler|Sprinkler|Backyard|closed|
climate.main|Thermostat|Hall|heat|"temperature":20,"current_temperature":19.5,"min_temp":7,"max_temp":30
media_player.tv|Living Room TV|Living Room|playing|"device_class":"tv","volume_level":0.4
media_player.kitchen|Kitchen Speaker|Kitchen|paused|"device_class":"speaker","volume_level":0.2,"mass_player_type":"player"
vacuum.robbie|Robbie|Hall|docked|
scene.movie|Movie Night||unknown|"entity_id":["light.floor_lamp"]
scene.welcome|Welcome Home||unknown|"entity_id":["light.hall","lock.front"]
script.bedtime|Bedtime||off|
button.restart|Restart Router||unknown|
todo.shopping|Shopping List||1|"todo_items":["Milk"]
todo.chores|Chores||0|
alarm_control_panel.house|Burglar Alarm||armed_away|
sensor.outside|Outside Temperature||3.26|"device_class":"temperature","unit_of_measurement":"°C"
sensor.humidity|Bedroom Humidity|Bedroom|41|"device_class":"humidity","unit_of_measurement":"%"
binary_sensor.window|Office Window|Office|on|"device_class":"window"
person.ana|Ana||not_home|
weather.home|Forecast Home||partlycloudy|"temperature":4.2`

// Sample returns a house with some of everything, and with names that are easily confused.
func Sample() *House {
	h := New()
	for line := range strings.Lines(sample) {
		fields := strings.Split(line, "|")
		state, names := home.State{Value: fields[3]}, strings.Split(fields[1], ",")
		if err := json.Unmarshal([]byte("{"+fields[4]+"}"), &state.Attributes); err != nil {
			panic(err)
		}
		h.Add(fields[0], names[0], h.Place(fields[2]), state).Names = names
	}
	for _, area := range []string{"Bedroom", "Master Bedroom", "Kid's Room"} {
		h.Place(area).Floor = h.Place("Upstairs")
	}
	return h
}
