"""The command that runs the bundled server."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from .options import between

if TYPE_CHECKING:
    from ...reference.server.faults import Fault


def _rate(help: str) -> Any:
    return Option(help=help, callback=between(0, 1), metavar="RATE", show_default=False)


def _faults_in(module: str) -> "dict[str, Fault]":
    """The module's `FAULTS`, or else its classes. Without a module, the examples."""
    from ...reference.documents import is_object
    from ...reference.server.faults import FAULTS, Fault, written_in
    from ...reports.files import BadInput

    if not module:
        return FAULTS
    sys.path.append(str(Path.cwd()))  # last, so that no file there takes the place of a library
    try:
        loaded = import_module(module)
        faults = getattr(loaded, "FAULTS", None) or {fault.name: fault for fault in written_in(loaded)}
    except Exception as error:  # the user's code may raise anything
        raise BadInput(f"cannot load the module {module!r}: {type(error).__name__}: {error}") from None
    if not faults:
        raise BadInput(f"the module {module!r} defines no subclass of Fault that has a rule")
    if not is_object(faults) or not all(isinstance(fault, Fault) for fault in faults.values()):
        raise BadInput(f"FAULTS in the module {module!r} must map names to instances of Fault")
    return faults


def _fault(module: str, name: str) -> "Fault":
    from ...reference.server.faults import hyphenated
    from ...reports.files import BadInput

    if found := _faults_in(module).get(hyphenated(name)):
        return found
    if module:
        raise BadInput(f"{module!r} has no fault {name!r}; `dynacheck serve --fault {module}:list` names its faults")
    raise BadInput(
        f"there is no fault {name!r} among the examples, which `dynacheck serve --fault list` names. "
        f"The other faults have moved to dynacheck's tests: in a clone, use `--fault tests.planted:{name}`"
    )


def serve(
    port: Annotated[int, Option(help="0 picks a free one.", callback=between(0, 65535), metavar="N")] = 8000,
    fault: Annotated[
        str | None, Option(help="Misbehave in one way. The name `list` prints the ways.", metavar="[MODULE:]NAME")
    ] = None,
    chaos: Annotated[
        bool, Option("--chaos", help="Do all that a correct server may. The next options set each by itself.")
    ] = False,
    unprocessed: Annotated[float | None, _rate("Leave requests and keys unprocessed.")] = None,
    throttle: Annotated[float | None, _rate("Throttle whole reads and writes.")] = None,
    errors: Annotated[float | None, _rate("Answer 500 or 503, before or after the write.")] = None,
    stale: Annotated[float | None, _rate("Answer eventually consistent reads from the past.")] = None,
    conflicts: Annotated[float | None, _rate("Refuse transactions and single writes for a rival.")] = None,
    shuffle: Annotated[bool | None, Option(help="Shuffle whatever has no order.")] = None,
    open_answers: Annotated[bool | None, Option(help="Give any answer that the records leave open.")] = None,
    create_seconds: Annotated[
        float | None, Option(help="Keep a new table CREATING this long.", callback=between(0), metavar="SECONDS")
    ] = None,
    throughput: Annotated[bool | None, Option(help="Enforce provisioned throughput.")] = None,
    seed: Annotated[int, Option(help="For all of the above.", metavar="N")] = 0,
    limits: Annotated[Literal["documented", "later"], Option(help="For API 2011-12-05.")] = "documented",
    key: Annotated[
        list[str] | None, Option(help="Verify signatures against this key. Repeatable.", metavar="ID:SECRET")
    ] = None,
    api_key: Annotated[str | None, Option(help="Require this key at /graphql.", metavar="KEY")] = None,
    tls_cert: Annotated[Path | None, Option(help="Serve HTTPS with this certificate.", metavar="FILE")] = None,
    tls_key: Annotated[Path | None, Option(help="Its private key, if that is in another file.", metavar="FILE")] = None,
) -> None:
    """Serve DynamoDB at / and AppSync at /graphql, on 127.0.0.1."""
    arguments = dict(locals())
    from contextlib import suppress
    from dataclasses import fields, replace

    from ...reference.server import Chaos, Server, Service
    from ...reports.files import BadInput

    module, _, name = (fault or "").rpartition(":")
    if name == "list":
        print("\n".join(f"{one.name}\t{one.rule}\t{one.description}" for one in _faults_in(module).values()))
        return
    planted = None if fault is None else _fault(module, name)
    if not all(":" in pair for pair in key or ()):
        raise BadInput("--key takes ID:SECRET")
    chosen = {field.name: arguments[field.name] for field in fields(Chaos) if arguments[field.name] is not None}
    keys = dict(pair.split(":", 1) for pair in key or ())
    service = Service(replace(Chaos.everything() if chaos else Chaos(), **chosen), planted, limits, keys, api_key)
    try:
        server = Server(service, port, (tls_cert, tls_key or tls_cert) if tls_cert else None)
    except OSError as error:
        where = f"port {port} with this certificate" if tls_cert else f"port {port}"
        raise BadInput(f"cannot serve on {where}: {error.strerror}") from None
    print(server.url, flush=True)
    with suppress(KeyboardInterrupt):
        server.run()
