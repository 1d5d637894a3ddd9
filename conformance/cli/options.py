"""The options that commands share. None stands for not given, so that dynacheck.toml can supply the value."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option


def _option(help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, show_default=False)


Target = Annotated[
    str, Argument(help="A URL, `reference` (the bundled server), or a name from dynacheck.toml.", metavar="TARGET")
]
Config = Annotated[
    Path | None, _option("Settings file. [default: the nearest dynacheck.toml or pyproject.toml]", "FILE")
]
Out = Annotated[Path | None, _option("Folder for the reports. [default: dynacheck-report]", "DIR")]
Cases = Annotated[
    list[str],
    Argument(help="Ids of defects or findings, globs of those, case files or folders of them.", metavar="CASE..."),
]
Report = Annotated[Path | None, _option("The report that has the findings. [default: the last one]", "DIR")]
Baseline = Annotated[Path | None, _option("Also look in this baseline. [default: that of the last run]", "FILE")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print everything, however long that is.")]

Api = Annotated[list[str] | None, _option("2012-08-10 (the default), 2011-12-05, appsync or all. Repeatable.", "NAME")]
Effort = Annotated[
    str | None,
    _option(
        "quick (fixed requests only), standard (the default: also variations and generated ones) or thorough.", "LEVEL"
    ),
]
Phase = Annotated[
    str | None,
    _option(
        "Send only the fixed requests (sweep) or only generated ones (explore), the latter until --max-time.",
        "sweep|explore",
    ),
]
Seed = Annotated[str | None, _option("A number, or `random`. [default: 0]", "N")]
Operation = Annotated[
    list[str] | None, _option("Check only this operation. Repeatable. [default: all that the target has]", "NAME")
]
Rule = Annotated[
    list[str] | None, _option("Check only the rules that match, or those of a defect or a finding. Repeatable.", "GLOB")
]
Skip = Annotated[list[str] | None, _option("Leave out the rules that match. Repeatable.", "GLOB")]
Strict = Annotated[bool | None, Option("--strict/--no-strict", help="Also judge AWS's wording, headers and accidents.")]
Risky = Annotated[
    bool | None, Option("--risky/--no-risky", help="Send requests known to kill servers even without --start.")
]
Limits = Annotated[str | None, _option("For API 2011-12-05: documented (the default) or later.", "ERA")]
MaxTime = Annotated[float | None, _option("Start no scenario after this long.", "SECONDS")]
Workers = Annotated[int | None, _option("Scenarios played at a time. [default: 1]", "N")]
Timeout = Annotated[float | None, _option("For one whole HTTP exchange. [default: 20]", "SECONDS")]
Settle = Annotated[
    float | None, _option("How long an index, an eventual read or a new table may lag. [default: 5]", "SECONDS")
]

Start = Annotated[
    str | None,
    _option("Shell command that starts the target. {port}, here and in TARGET, becomes a free port.", "COMMAND"),
]
StartTimeout = Annotated[
    float | None, _option("How long the started target may take to answer. [default: 60]", "SECONDS")
]
Store = Annotated[str | None, _option("For appsync: the DynamoDB endpoint behind the GraphQL URL.", "URL")]
Runtime = Annotated[str | None, _option("For appsync: the resolver's runtime, if it cannot be told.", "js|vtl")]
ApiKey = Annotated[str | None, _option("For appsync. Or set DYNACHECK_API_KEY.", "KEY")]
Profile = Annotated[str | None, _option("Sign with this AWS profile instead of dummy keys.", "NAME")]
EnvCredentials = Annotated[
    bool | None, Option("--env-credentials", help="Sign with the AWS_* keys of the environment.")
]
Region = Annotated[str | None, _option("The region to sign for. [default: that of an AWS host, or us-east-1]", "NAME")]
CaBundle = Annotated[Path | None, _option("Trust these certificates for HTTPS.", "FILE")]
Proxy = Annotated[str | None, _option("Send through this proxy. Proxy variables are ignored.", "URL")]
AllowAws = Annotated[bool | None, Option("--allow-aws", help="Allow an AWS host, which costs money.")]


def between(least: float, most: float = math.inf) -> Callable[[Any], Any]:
    """A callback, since the names of Typer's own bounds differ among the releases that are supported."""

    def check(value: Any) -> Any:
        if value is not None and not least <= value <= most:
            raise BadParameter(f"it must be at least {least}" + (f" and at most {most}" if most < math.inf else ""))
        return value

    return check
