"""A process of `LocalWorkers`. It ends when its input does, so it cannot outlive its run."""

import gc
import os
import pickle
import sys
from contextlib import suppress

from evalsuite.problems import describe_exception
from evalsuite.processes.own_modules import private_pipes
from evalsuite.state.context import Context


def serve(language: str | None) -> None:
    incoming, outgoing = private_pipes()
    orders, replies = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")
    sys.stdout = sys.stderr
    gc.set_threshold(200_000, 20, 100)
    with Context(language).entered(), suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(orders)
            try:
                reply = pickle.dumps((function(*arguments), ""))
            except (Exception, KeyboardInterrupt) as error:
                reply = pickle.dumps((None, describe_exception(error)))
            replies.write(reply)
            replies.flush()


if __name__ == "__main__":
    serve(sys.argv[1] or None)
