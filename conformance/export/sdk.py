"""Sending the steps by boto3."""

import os
from dataclasses import dataclass
from typing import Any

import boto3
from boto3.dynamodb.table import BatchWriter

from .client import Client
from .play import Step
from .values import canonical, expand


@dataclass
class Sdk:
    steps: list[Step]
    stored: dict[str, list[Any]]

    def play(self, client: Client, last_chance: bool) -> bool:
        session: Any = boto3.Session("dummy", "dummy", region_name="us-east-1")
        sdk = session.client("dynamodb", endpoint_url=os.environ["DYNAMODB_ENDPOINT"])
        methods = {operation: method for method, operation in sdk.meta.method_to_api_mapping.items()}
        try:
            for step in self.steps:
                if step.reads or not step.unprocessed:
                    getattr(sdk, methods[step.operation])(**step.bound(client))
                    continue
                for table, requests in step.bound(client)[step.tables].items():
                    writer: Any = BatchWriter(table, sdk)
                    with writer:
                        for [members] in map(dict[str, Any].values, requests):
                            (writer.put_item if "Item" in members else writer.delete_item)(**members)
        except Exception as error:  # whatever boto3 makes of a reply that it cannot use
            raise AssertionError(f"boto3 must work: {error!r}") from error
        for table, items in expand(self.stored).items():
            assert canonical(client.scan(table)) == canonical(items)
        return True
