"""A process that carries out one order. A suite's code runs only here, so its crash or hang cannot reach the server."""

import os
import sys
import threading
import time
from pathlib import Path
from typing import IO

import msgspec

from evalsuite.engine.exits import exit_at_once, exits_guarded
from evalsuite.problems import SuiteError, describe_exception, mistake
from evalsuite.processes.own_modules import private_pipes
from evalsuite.processes.programs import kill_family
from evalsuite.state.confinement import Confinement
from evalsuite.state.context import Context
from evalsuite.ui.orders import Order, Reply, remarks_on
from evalsuite.ui.tasks import perform
from evalsuite.ui.workers import SECONDS_TO_STOP
from evalsuite.values.jsonio import stored


def _stop_when_closed(orders: IO[bytes], context: Context) -> None:
    """Also when the server has died."""
    orders.read()
    context.stop()
    time.sleep(SECONDS_TO_STOP)
    kill_family(os.getpid())


def _carry_out(order: Order, replies: IO[bytes]) -> None:
    def send(reply: Reply) -> None:
        replies.write(stored(reply))

    try:
        send(Reply(result=perform(order.task, Path(order.suite), lambda progress: send(Reply(progress)))))
    except SuiteError as error:
        send(Reply(problems=remarks_on(error.problems)))
    except KeyboardInterrupt:
        send(Reply(problems=remarks_on([mistake("stopped")])))
    except (Exception, SystemExit) as error:
        send(Reply(problems=remarks_on([mistake("went-wrong", why=describe_exception(error))])))


def main() -> None:
    incoming, outgoing = private_pipes()
    with open(incoming, "rb") as orders, open(outgoing, "wb", buffering=0) as replies:
        if line := orders.readline():
            order = msgspec.json.decode(line, type=Order)
            unsaved = {Path(file).resolve(): content for file, content in order.unsaved.items()}
            context = Context(order.language, Confinement(Path.cwd(), unsaved, order.runs_code, order.variables))
            threading.Thread(target=_stop_when_closed, args=(orders, context), daemon=True).start()
            with context.entered(), exits_guarded():
                _carry_out(order, replies)
        sys.stdout.flush()
        exit_at_once(0)  # a normal exit would wait for an agent that hangs


if __name__ == "__main__":
    main()
