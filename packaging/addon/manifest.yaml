# make addon turns this into the add-on's config.yaml.
name: voiceloop
slug: voiceloop
version: "@VERSION@"
description: A voice assistant that runs wholly on this machine
arch: [amd64, aarch64]
homeassistant_api: true
discovery: [wyoming]
# A stock Voice PE fetches each reply from the address that voiceloop called it from.
host_network: true
map:
  - type: addon_config
    read_only: false
backup_exclude: [models]
timeout: 60
options:
  voice_pe: []
schema:
  voice_pe: [str]
  voice_pe_key: password?
  ollama_host: str?
  model: str?
  voice: str?
  language: str?
  memory: bool?
