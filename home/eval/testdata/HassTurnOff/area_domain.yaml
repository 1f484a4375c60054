areas: [{name: Den}]
tests:
  - sentences: [den lights off, den lights on, turn off all the lights, good night]
    slots: {area: Den, domain: light}
