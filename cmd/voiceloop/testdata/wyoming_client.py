"""Uses each Wyoming service through the reference library, and prints what came back."""

import asyncio
import json
import sys

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop, SynthesizeVoice

TEXT = "The purple rabbit is in the garden. The yellow tiger is asleep."


async def request(events: list[Event], last: str) -> list[Event]:
    host, port = sys.argv[1].split(":")
    async with AsyncTcpClient(host, int(port)) as client:
        for event in events:
            await client.write_event(event)
        answers: list[Event] = []
        while not answers or answers[-1].type not in (last, "error"):
            answer = await client.read_event()
            assert answer, f"it hung up after {answers[-1:]}"
            answers.append(answer)
        return answers


async def transcribe(speech: list[Event]) -> str:
    """Sends speech twice, as a recording with a long pause in it."""
    chunks = [event for event in speech if AudioChunk.is_type(event.type)]
    pause = AudioChunk(24000, 2, 1, bytes(2 * 48000)).event()
    events = [Transcribe(language="en-GB").event(), AudioStart(24000, 2, 1).event(), *chunks, pause, *chunks, AudioStop().event()]
    return Transcript.from_event((await request(events, "transcript"))[-1]).text


async def main() -> None:
    info = Info.from_event((await request([Describe().event()], "info"))[-1])
    whole = await request([Synthesize(TEXT, voice=SynthesizeVoice(name="bf_emma")).event()], "audio-stop")
    pieces = [SynthesizeChunk(TEXT[i : i + 7]).event() for i in range(0, len(TEXT), 7)]
    streamed = await request([SynthesizeStart().event(), *pieces, Synthesize(TEXT).event(), SynthesizeStop().event()], "synthesize-stopped")
    handled = await request([Transcript("What is the capital of France?", context={"conversation_id": "one"}).event()], "handled")
    await request([Transcript("How many people live there?", context={"conversation_id": "one"}).event()], "handled")
    refused = await request([Synthesize(TEXT, voice=SynthesizeVoice(name="af_hart")).event()], "audio-stop")
    found = {
        "voice": info.tts[0].voices[0].name,
        "language": info.asr[0].models[0].languages[0],
        "whole": await transcribe(whole),
        "streamed": await transcribe(streamed),
        "handled": handled[-1].data["text"],
        "refused": refused[-1].data["text"],
    }
    print(json.dumps(found))


asyncio.run(main())
