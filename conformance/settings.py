"""Everything that a run can be told, and dynacheck.toml, which can say the same as the flags."""

import os
import secrets
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, PrivateAttr

from ..reference.apis import APIS, Api, Era
from ..reference.documents import Json, Object, is_array, is_object, member
from ..reference.operations import OPERATIONS
from ..reference.rules import Severity, matches, rules_of
from ..reports.document import REFERENCE, Effort, Phase, Scope
from ..reports.files import BadInput, Record, read_document, resolved, validated
from ..reports.handles import DEFAULT_FOLDER, without_variant

_PATHS = ("baseline", "ca_bundle", "out")
_SHARD = "a shard is I/N, with I from 1 to N"


def _listed(value: Json) -> Json:
    return [value] if isinstance(value, str) else value


def _apis(value: Json) -> Json:
    value = [str(api) for api in (value if is_array(value) else [value])]  # unquoted, 2012-08-10 is a TOML date
    return list(APIS) if "all" in value else list(dict.fromkeys(value))


def _shard(value: Json) -> Json:
    if isinstance(value, str) and value.count("/") != 1:
        raise ValueError(_SHARD)
    return value.split("/") if isinstance(value, str) else value


def _rules(value: Json) -> Json:
    """A finding's id stands for its rule."""
    value = _listed(value)
    return [without_variant(glob) if isinstance(glob, str) else glob for glob in value] if is_array(value) else value


class Naming(NamedTuple):
    """How the command line named a target of the configuration."""

    words: list[str]  # the name, and the file if that was given
    overridden: list[str]  # the settings that flags gave


class Settings(Record):
    url: str = Field(min_length=1)
    name: str = ""
    start: str | None = Field(None, repr=False)
    start_timeout: float = Field(60, gt=0, le=86_400)
    store: str | None = None
    api: Annotated[list[Api], BeforeValidator(_apis), Field(min_length=1)] = ["2012-08-10"]
    limits: Era = "documented"
    runtime: Literal["js", "vtl"] | None = None

    effort: Effort = "standard"
    phase: Phase | None = None
    seed: int = 0
    operation: Annotated[list[str], BeforeValidator(_listed)] = []
    rule: Annotated[list[str], BeforeValidator(_rules)] = []
    skip: Annotated[list[str], BeforeValidator(_listed)] = []
    strict: bool = False
    risky: bool = False
    shard: Annotated[tuple[int, int] | None, BeforeValidator(_shard)] = None

    workers: int = Field(1, ge=1, le=64)
    timeout: float = Field(20, gt=0, le=3600)
    settle: float = Field(5, ge=0, le=3600)
    max_time: float | None = Field(None, gt=0)
    fail_fast: bool = False
    fail_on: Severity = "wording"
    baseline: Path | None = None
    out: Path = Path(DEFAULT_FOLDER)

    api_key: str | None = Field(None, repr=False, pattern=r"^[!-~]+$")
    profile: str | None = None
    env_credentials: bool = False
    region: str | None = Field(None, pattern=r"^[\w-]+$")
    ca_bundle: Path | None = None
    proxy: str | None = Field(None, repr=False)
    allow_aws: bool = False

    _naming: Naming | None = PrivateAttr(None)

    @property
    def naming(self) -> Naming | None:
        return self._naming

    @naming.setter
    def naming(self, naming: Naming) -> None:
        self._naming = naming

    @property
    def scope(self) -> Scope:
        return Scope(
            apis=self.api,
            effort=self.effort,
            phase=self.phase,
            strict=self.strict,
            operations=self.operation,
            rules=self.rule,
            skip=self.skip,
            fail_on=self.fail_on,
            limits=self.limits,
            shard=self.shard,
        )

    @property
    def varied(self) -> bool:
        """Whether the sweep comes with its variations."""
        return self.effort != "quick"


def configure(target: str, config: Path | None = None, **flags: Any) -> Settings:
    """TARGET is a URL, `reference`, or a name in the configuration. Flags that are not None override that."""
    source, shared, targets = _read_config(config)
    if not target.strip():
        raise BadInput("TARGET is empty; give a URL, `reference`, or a name from dynacheck.toml")
    if target not in targets and target != REFERENCE and not any(mark in target for mark in ":./"):
        known = ", ".join([*targets, REFERENCE])
        raise BadInput(f"{target!r} is neither a URL nor a known target ({known}){source and f' in {source}'}")
    own = {"name": target} | targets[target] if target in targets else {"url": target}
    if target == REFERENCE:
        shared |= {"start": None, "store": None}
    environment = {"api_key": os.environ.get("DYNACHECK_API_KEY", "").strip() or None}
    given = {name: value for name, value in flags.items() if value is not None}
    if given.get("seed") == "random":
        given["seed"] = secrets.randbelow(2**31)
    settings = validated(Settings, environment | shared | own | given, "the command line")
    if target in targets:
        settings.naming = Naming([target, *(["--config", str(config)] if config else [])], list(given))
    if given.get("rule"):
        _narrow_to_rules(settings)
    if settings.baseline:
        resolved(settings.baseline)  # refuses a symlink loop, which would otherwise pass for an absent file
    return settings


def _narrow_to_rules(settings: Settings) -> None:
    """Rules that are named one by one get a quick answer, in their own API, unless other settings say otherwise."""
    said = settings.model_fields_set
    if any(mark in glob for glob in settings.rule for mark in "*?["):
        return
    if said.isdisjoint(["effort", "phase", "seed", "max_time"]):
        settings.phase = "sweep"
    prefixes = {glob.partition("/")[0] for glob in settings.rule}
    if "api" not in said and prefixes <= set(APIS):
        settings.api = [api for api in APIS if api in prefixes]


def report_folders(config: Path | None) -> list[Path]:
    """Wherever a run with this configuration writes, unless it is told otherwise."""
    _, shared, targets = _read_config(config)
    return [Path(DEFAULT_FOLDER), *(section["out"] for section in [shared, *targets.values()] if "out" in section)]


def target_names(config: Path | None) -> list[str]:
    _, _, targets = _read_config(config)
    return [*targets, REFERENCE]


def check_scope(settings: Settings) -> None:
    """Options that would make a run check something else than its user thinks."""
    for globs, apis in [(settings.rule, settings.api), (settings.skip, APIS)]:
        for glob in globs:
            if not any(matches(glob, api, rule.id) for api in apis for rule in rules_of(api)):
                raise BadInput(f"no rule matches {glob!r} in API {', '.join(apis)}; `dynacheck rules` lists them")
    known = [name for api in settings.api for name in OPERATIONS[api]]
    if unknown := [name for name in settings.operation if name not in known]:
        apis, names = ", ".join(settings.api), ", ".join(dict.fromkeys(known))
        raise BadInput(f"{unknown[0]!r} is no operation that is judged in API {apis}; those are {names}")
    scope = settings.scope
    if all(scope.exclusion(api, rule.id) for api in settings.api for rule in rules_of(api)):
        raise BadInput("these options leave no rule to check; see --api, --rule, --skip and --strict")
    if settings.shard and not 1 <= settings.shard[0] <= settings.shard[1]:
        raise BadInput(_SHARD)
    if settings.store and "appsync" not in settings.api:
        raise BadInput("--store is for --api appsync; the other APIs are checked at TARGET itself")


def _read_config(path: Path | None) -> tuple[str, Object, dict[str, Object]]:
    """Its name, the settings for every target, and those of each. The nearest file upwards counts."""
    folders = [Path.cwd(), *Path.cwd().parents]
    found = (
        folder / name
        for folder in folders
        for name in ("dynacheck.toml", "pyproject.toml")
        if (folder / name).is_file()
    )
    for file in [path] if path else found:
        document = read_document(file, tomllib.loads)
        document = member(document, "tool", "dynacheck") if file.name == "pyproject.toml" else document
        if is_object(document):
            targets = document.pop("targets", {})
            if not is_object(targets) or not all(map(is_object, targets.values())):
                raise BadInput(f"{file}: each target is a table of its own, such as [targets.local]")
            shared = _section(document, {"url": REFERENCE}, file, "the top level")
            sections = {name: _section(own, {}, file, f"[targets.{name}]") for name, own in targets.items()}
            return str(file), shared, sections
    if path:
        raise BadInput(f"{path} has no [tool.dynacheck]")
    return "", {}, {}


def _section(section: Object, defaults: Object, file: Path, where: str) -> Object:
    values = {key.replace("-", "_"): value for key, value in section.items()}
    validated(Settings, defaults | values, f"{file}: {where}")
    return values | {key: file.parent / values[key] for key in _PATHS if key in values}
