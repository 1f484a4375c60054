name: voiceloop

services:
  voiceloop:
    build:
      context: ..
      dockerfile: packaging/Dockerfile
    # A stock Voice PE fetches each reply from the address that voiceloop called it from.
    network_mode: host
    environment:
      OLLAMA_HOST: 127.0.0.1:11435
      # These are passed on from your shell, or from a .env file beside this one.
      HA_URL:
      HA_TOKEN:
      TZ:
      VOICELOOP_MODEL:
      VOICELOOP_MEMORY:
      VOICELOOP_VOICE_PE:
      VOICELOOP_VOICE_PE_KEY:
      VOICELOOP_WYOMING_ALLOW:
    volumes: [voiceloop:/data]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8765/healthz"]
      start_period: 1h
    depends_on:
      ollama:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 1m

  ollama:
    image: ollama/ollama:0.24.0
    environment:
      OLLAMA_NO_CLOUD: "1"
    ports: ["127.0.0.1:11435:11434"]
    volumes: [ollama:/root/.ollama]
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s
    restart: unless-stopped

volumes:
  voiceloop:
  ollama:
