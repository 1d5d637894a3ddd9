"""The plugin's options. Each is the command line's option of that name; the others can be set in dynacheck.toml."""

VALUES = (
    "effort",
    "phase",
    "seed",
    "baseline",
    "out",
    "start",
    "start-timeout",
    "store",
    "fail-on",
    "limits",
    "timeout",
    "config",
)
LISTS = ("api", "operation", "rule", "skip")
SWITCHES = ("strict", "risky")
