import asyncio

import aiohttp

from tests.servers import Server, edit_config, wait_for

MEGABYTE = 1 << 20


def resident_bytes(server):
    return sum(process.memory_info().rss for process in [server.process, *server.family()])


async def send_mixed(server, numbers):
    """Send a request for each number. Few need decoding, so that many take little time; two in five are errors."""

    def body(number):
        if number % 500 == 0:
            return {"src": [{"text": f"We have {number} chairs."}]}
        return [
            {"src": [{"text": f"{number} https://a.example/{number}"}]},
            {"src": [{"text": f"<b>The door</b> {{x{number}}}", "config": {"format": "html"}}]},
            {"q": f"{{n{number}}} is open.", "source": "auto", "target": "de"},
            {"src": [{"text": f"<a{number}>", "config": {"format": "xml"}}]},
            {"src": [{"text": "a", "config": {"target": f"x{number}"}}]},
        ][number % 5]

    async def client(session):
        for number in numbers:
            async with session.post(f"{server.url}/translate", json=body(number)) as response:
                assert response.status == (400 if number % 5 > 2 else 200), await response.text()

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(client(session) for _ in range(8)))


def test_memory_is_flat_over_requests_and_reloads(own_repository, tmp_path):
    edit_config(own_repository / "t5-small" / "1", serving={"cache_mb": 1})
    with Server.embedded(own_repository, tmp_path / "log") as server:
        server.wait_until_ready()
        at_start = resident_bytes(server)
        asyncio.run(send_mixed(server, iter(range(4000))))
        warm = resident_bytes(server)
        asyncio.run(send_mixed(server, iter(range(4000, 24_000))))
        after_requests = resident_bytes(server)
        for _ in range(20):
            assert server.post("/reload_model").ok
        wait_for(lambda: len(server.model_processes()) == 1)
        after_reloads = resident_bytes(server)
    print([size // MEGABYTE for size in (at_start, warm, after_requests, after_reloads)])
    assert after_requests - warm < 20 * MEGABYTE
    assert after_reloads - warm < 20 * MEGABYTE
