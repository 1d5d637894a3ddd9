"""Sending the steps by boto3."""

import json
import os
from dataclasses import dataclass, replace
from typing import Any

import boto3
from boto3.dynamodb.table import BatchWriter

from .client import Client, Reply
from .play import Step
from .sequence import Check


class Boto3Client(Client):
    """It sends the operation of one step by boto3, and gives what boto3 makes of the reply as if it were the reply."""

    def __init__(self, client: Client, sdk: Any, step: Step) -> None:
        self.api, self.run, self.names = client.api, client.run, client.names
        self.sdk, self.step = sdk, step

    def dynamodb(self, operation: str, body: Any) -> Reply:
        if operation != self.step.operation:
            return super().dynamodb(operation, body)
        try:
            status, parsed = 200, self.parsed(json.loads(self.own(json.dumps(body))))
        except self.sdk.exceptions.ClientError as error:
            parsed = error.response | {"__type": error.response["Error"].get("Code"), "message": str(error)}
            status = parsed["ResponseMetadata"]["HTTPStatusCode"]
        return self.read(Reply(status, json.dumps(parsed, default=str).encode()))

    def parsed(self, body: Any) -> Any:
        if self.step.reads or not self.step.unprocessed:
            methods = {operation: method for method, operation in self.sdk.meta.method_to_api_mapping.items()}
            return getattr(self.sdk, methods[self.step.operation])(**body)
        for table, requests in body[self.step.tables].items():
            writer: Any = BatchWriter(table, self.sdk)
            with writer:
                for [members] in map(dict[str, Any].values, requests):
                    (writer.put_item if "Item" in members else writer.delete_item)(**members)
        return {}


@dataclass
class Sdk:
    steps: list[Step]
    checks: list[Check]  # one for each step

    def play(self, client: Client, last_chance: bool) -> bool:
        session: Any = boto3.Session("dummy", "dummy", region_name="us-east-1")
        sdk = session.client("dynamodb", endpoint_url=os.environ["DYNAMODB_ENDPOINT"])
        try:
            return all(
                replace(check, steps=[step]).play(Boto3Client(client, sdk, step), last_chance)
                for step, check in zip(self.steps, self.checks, strict=True)
            )
        except (AssertionError, PermissionError):
            raise
        except Exception as error:  # whatever boto3 makes of a reply that it cannot use
            raise AssertionError(f"boto3 must work: {error!r}") from error
