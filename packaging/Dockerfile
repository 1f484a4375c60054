# The network mode. It is compiled for the CPU that builds it, so build it where it will run.
FROM golang:1.26-bookworm AS build
WORKDIR /source
COPY . .
# The image uses the Ollama at OLLAMA_HOST, and so has none of its own to start in place of one that is late.
RUN make install DESTDIR=/image PREFIX=/usr/local && mv /image/usr/local/lib/voiceloop/ollama /ollama

FROM debian:bookworm-slim AS voiceloop
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl tzdata && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --home-dir /data --create-home voiceloop
COPY --from=build /image /
ENV XDG_CONFIG_HOME=/data VOICELOOP_MODELS=/data/models
USER 1000
VOLUME /data
EXPOSE 8765 8766 10300
ENTRYPOINT ["voiceloop"]
CMD ["serve"]
