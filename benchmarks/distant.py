"""The bundled server with 10 ms of latency: python benchmarks/distant.py PORT"""

import asyncio
import sys

from dynacheck.reference.server import Server


class Distant(Server):
    async def _serve(self, scope, receive, send):
        await asyncio.sleep(0.01)
        await super()._serve(scope, receive, send)


Distant(port=int(sys.argv[1])).run()
