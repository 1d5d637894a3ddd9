"""Prints the JSON Schema of report.json. `make docs` keeps report.schema.json equal to it."""

import json

from .document import Report


def schema() -> str:
    return json.dumps(
        {"$schema": "https://json-schema.org/draft/2020-12/schema", **Report.model_json_schema()}, indent=1
    )


if __name__ == "__main__":
    print(schema())
