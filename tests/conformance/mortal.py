"""A server that dies: python mortal.py PORT [DEATH]"""

import os
import sys
from itertools import count

from dynacheck.reference.server import Server, Service
from dynacheck.reference.server.hooks import Hooks

requests = count(1)
DEATHS = {
    "a null": lambda request: request.operation == "BatchWriteItem" and b"null]" in request.body,
    "every-100-requests": lambda _: next(requests) == 100,
    "in-the-clean-up": lambda request: request.operation == "DeleteTable",
    "of-a-lone-bad-delete": lambda request: request.body.count(b"DeleteRequest") == 1 and b'"v":' in request.body,
}
death = sys.argv[2] if sys.argv[2:] else "a null"


class Mortal(Hooks):
    def exchange(self, request, proceed):
        if DEATHS[death](request):
            print(f"fatal: {death}", flush=True)
            os._exit(1)
        return proceed(request)

    def objections(self, exam, store):
        return [objection for objection in exam.objections if objection.rule != "write.key-extra"]


Server(Service(fault=Mortal()), int(sys.argv[1])).run()
