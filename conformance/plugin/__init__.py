"""The pytest plugin. Without --dynacheck it only offers the fixture, and imports nothing else."""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ...reference.server import Server

# Each is the command line's option of that name. The others can be set in dynacheck.toml.
OPTIONS = {
    "store": "effort phase seed baseline out start start-timeout store fail-on limits timeout config",
    "append": "api operation rule skip",
    "store_true": "strict risky",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("dynacheck")
    group.addoption(
        "--dynacheck",
        metavar="TARGET",
        help="collect dynacheck's suite: a URL, `reference`, or a name from dynacheck.toml",
    )
    for action, names in OPTIONS.items():
        for name in names.split():
            group.addoption(f"--dynacheck-{name}", action=action, default=None, help=f"as `dynacheck run --{name}`")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "dynacheck_chaos(**settings): what the dynacheck_server fixture does; all of it if nothing is set"
    )
    if config.getoption("dynacheck") is not None:
        from .suite import Suite

        config.pluginmanager.register(Suite(config), "dynacheck-suite")


@pytest.fixture
def dynacheck_server(request: pytest.FixtureRequest) -> Iterator["Server"]:
    """The bundled server, empty, at `.url` and `.graphql_url`. The dynacheck_chaos marker makes it awkward."""
    from ...reference.server import Chaos, Server, Service
    from ...reference.server.setbacks import Setbacks

    item: pytest.Item = request.node  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
    marker = pytest.Item.get_closest_marker(item, "dynacheck_chaos")  # pyright: ignore[reportUnknownArgumentType]
    chaos = marker and (
        Chaos(**marker.kwargs) if marker.kwargs.keys() - {"seed"} else Chaos.everything(**marker.kwargs)
    )
    service = Service(chaos)
    service.setbacks = Setbacks()  # from the start, so that a read can be stale of a write that came before `inject`
    with Server(service) as server:
        yield server


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    server: Server | None = getattr(item, "funcargs", {}).get("dynacheck_server")
    if report.failed and server and (lines := server.service.describe_injected()):
        report.sections.append(("Injected by dynacheck_server", "\n".join(lines)))
    return report
