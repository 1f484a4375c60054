areas: [{name: Den, id: den}]
devices: [{name: Bulb, id: bulb, area: den}]
entities:
  - {name: Globe, id: light.globe, device: bulb}
  - {name: Lantern, id: light.lantern}
  - {name: Way In, id: cover.way_in, state: false, attributes: {device_class: cover.CoverDeviceClass.GARAGE}}
