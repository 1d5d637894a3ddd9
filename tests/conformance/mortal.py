"""A server that dies of a null in a list of writes: python mortal.py PORT"""

import os
import sys

from dynacheck.reference.server import Server, Service
from dynacheck.reference.server.conduct import Conduct


class Mortal(Conduct):
    def exchange(self, request, proceed):
        if request.operation == "BatchWriteItem" and b"null]" in request.body:
            print("fatal: a null", flush=True)
            os._exit(1)
        return proceed(request)


Server(Service(fault=Mortal()), int(sys.argv[1])).run()
