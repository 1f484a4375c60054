version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam]
  settings:
    misspell:
      locale: UK
      mode: restricted
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
