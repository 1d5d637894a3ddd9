"""The options that commands share."""

import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, BadParameter, Option

Command = TypeVar("Command", bound=Callable[..., None])


def option(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, show_default=False)


def _flag(kind: Any, metavar: str, help: str) -> Any:
    return Annotated[kind | None, option(help, metavar)]


def _switch(names: str, help: str) -> Any:
    return Annotated[bool | None, Option(names, help=help)]


Target = Annotated[
    str, Argument(help="A URL, `reference` (the bundled server), or a name from dynacheck.toml.", metavar="TARGET")
]
Config = Annotated[
    Path | None, option("Settings file. [default: the nearest dynacheck.toml or pyproject.toml]", "FILE")
]
Cases = Annotated[
    list[str],
    Argument(help="Ids of defects or findings, globs of those, case files or folders of them.", metavar="CASE..."),
]
Report = Annotated[Path | None, option("The report that has the findings. [default: the last one]", "DIR")]
Baseline = Annotated[Path | None, option("Also look in this baseline. [default: that of the last run]", "FILE")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print everything, however long that is.")]

# The flags that are settings, by the setting's name. None stands for not given, so that dynacheck.toml can supply it.
SETTINGS = {
    "api": _flag(list[str], "NAME", "2012-08-10 (the default), 2011-12-05, appsync or all. Repeatable."),
    "effort": _flag(
        str,
        "LEVEL",
        "quick (fixed requests only), standard (the default: also variations and generated ones) or thorough.",
    ),
    "phase": _flag(
        str,
        "sweep|explore",
        "Send only the fixed requests (sweep) or only generated ones (explore), the latter until --max-time.",
    ),
    "max_time": _flag(float, "SECONDS", "Start no scenario after this long."),
    "seed": _flag(str, "N", "A number, or `random`. [default: 0]"),
    "workers": _flag(int, "N", "Scenarios played at a time. [default: 1]"),
    "shard": _flag(str, "I/N", "Do one of N shares of the run."),
    "operation": _flag(list[str], "NAME", "Check only this operation. Repeatable. [default: all that the target has]"),
    "rule": _flag(list[str], "GLOB", "Check only the rules that match, or those of a defect or a finding. Repeatable."),
    "skip": _flag(list[str], "GLOB", "Leave out the rules that match. Repeatable."),
    "strict": _switch("--strict/--no-strict", "Also judge AWS's wording, headers and accidents."),
    "fail_on": _flag(str, "SEVERITY", "The least severity that fails the run: data, behaviour, metadata or wording."),
    "fail_fast": _switch("--fail-fast/--no-fail-fast", "Stop at the first finding that fails the run."),
    "risky": _switch("--risky/--no-risky", "Send requests known to kill servers even without --start."),
    "baseline": _flag(Path, "FILE", "Known defects, which do not fail the run."),
    "out": _flag(Path, "DIR", "Folder for the reports. [default: dynacheck-report]"),
    "timeout": _flag(float, "SECONDS", "For one whole HTTP exchange. [default: 20]"),
    "settle": _flag(float, "SECONDS", "How long an index, an eventual read or a new table may lag. [default: 5]"),
    "limits": _flag(str, "ERA", "For API 2011-12-05: documented (the default) or later."),
    "start": _flag(
        str, "COMMAND", "Shell command that starts the target. {port}, here and in TARGET, becomes a free port."
    ),
    "start_timeout": _flag(float, "SECONDS", "How long the started target may take to answer. [default: 60]"),
    "store": _flag(str, "URL", "For appsync: the DynamoDB endpoint behind the GraphQL URL."),
    "runtime": _flag(str, "js|vtl", "For appsync: the resolver's runtime, if it cannot be told."),
    "api_key": _flag(str, "KEY", "For appsync. Or set DYNACHECK_API_KEY."),
    "ca_bundle": _flag(Path, "FILE", "Trust these certificates for HTTPS."),
    "profile": _flag(str, "NAME", "Sign with this AWS profile instead of dummy keys."),
    "env_credentials": _switch("--env-credentials", "Sign with the AWS_* keys of the environment."),
    "region": _flag(str, "NAME", "The region to sign for. [default: that of an AWS host, or us-east-1]"),
    "proxy": _flag(str, "URL", "Send through this proxy. Proxy variables are ignored."),
    "allow_aws": _switch("--allow-aws", "Allow an AWS host, which costs money."),
}
QUESTIONS = ("api", "effort", "phase", "seed", "operation", "rule", "skip", "strict")  # what a target is asked
CONNECTION = ("timeout", "store", "ca_bundle", "profile", "env_credentials", "region", "proxy", "allow_aws")


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Gives a command these flags, which arrive in its last parameter, `**flags`. Typer reads the signature."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        flags = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=SETTINGS[name])
            for name in names
        ]
        vars(command)["__signature__"] = inspect.Signature([*own, *flags])
        return command

    return extend


def between(least: float, most: float = math.inf) -> Callable[[Any], Any]:
    """A callback, since the names of Typer's own bounds differ among the releases that are supported."""

    def check(value: Any) -> Any:
        if value is not None and not least <= value <= most:
            raise BadParameter(f"it must be at least {least}" + (f" and at most {most}" if most < math.inf else ""))
        return value

    return check
