"""Takes one voice turn from a device through the reference library, and prints what it found."""

import asyncio
import json
import sys

from aioesphomeapi import APIClient, InvalidEncryptionKeyAPIError, RequiresEncryptionAPIError
from aioesphomeapi import VoiceAssistantEventType as Kind


async def main() -> None:
    (host, port), key, reply = sys.argv[1].split(":"), sys.argv[2], sys.argv[3]
    client = APIClient(host, int(port), None, noise_psk=key or None)
    try:
        await client.connect(login=True)
    except (InvalidEncryptionKeyAPIError, RequiresEncryptionAPIError) as error:
        print(json.dumps({"refused": type(error).__name__}))
        return
    device = await client.device_info()
    offered = (await client.list_entities_services())[0][0].supported_formats[0]
    found = {"name": device.name, "format": f"{offered.format} {offered.sample_rate}"}
    sound: asyncio.Queue[bytes] = asyncio.Queue()
    finished = asyncio.Event()

    async def start(_id: str, _flags: int, _settings: object, phrase: str | None) -> int:
        found.setdefault("phrase", phrase)
        return 0

    async def hear(data: bytes, _other: bytes | None = None) -> None:
        sound.put_nowait(data)

    async def finish(_message: object) -> None:
        finished.set()

    async def stop(_aborted: bool) -> None:
        pass

    client.subscribe_voice_assistant(handle_start=start, handle_stop=stop, handle_audio=hear, handle_announcement_finished=finish)
    found["word"] = (await client.get_voice_assistant_configuration(5)).active_wake_words[0]
    found["bytes"] = str(max([len(await sound.get()) for _ in range(10)]))
    client.send_voice_assistant_event(Kind.VOICE_ASSISTANT_STT_VAD_END, None)
    client.send_voice_assistant_event(Kind.VOICE_ASSISTANT_TTS_END, {"url": reply})
    client.send_voice_assistant_event(Kind.VOICE_ASSISTANT_RUN_END, None)
    await finished.wait()
    found["announced"] = str((await client.send_voice_assistant_announcement_await_response(reply, 10)).success)
    await client.disconnect()
    print(json.dumps(found))


asyncio.run(asyncio.wait_for(main(), 60))
