tests:
  - sentences: [Turn on the den lights, Turn on the lantern, Turn on the globe and the lantern, It is dark]
    expect_changes: {light.globe: {state: "on"}}
  - sentences: [Open the garage]
    expect_changes: {cover.way_in: {state: open}}
  - sentences: [Turn on the light]
    context_device: bulb
    expect_changes: {light.globe: {state: "on"}}
  - sentences: [Do not touch the globe, Turn off the globe]
    expect_changes: {}
