"""Where writes and reads have a rule each for one subject, which it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subjects:
    effect: str  # that a valid request does what it says
    unprocessed: str
    request_size: str
    unknown_member: str
    unpadded_base64: str
    table_name: str
    bad_arn: str
    missing_table: str
    arn: str
    enum: str
    capacity: str
    distinct_keys: str


WRITING = Subjects(
    effect="write.effect",
    unprocessed="write.unprocessed",
    request_size="write.request-size",
    unknown_member="write.unknown-member",
    unpadded_base64="wire.unpadded-key",
    table_name="write.table-name",
    bad_arn="write.bad-arn",
    missing_table="write.missing-table",
    arn="write.table-arn",
    enum="write.enum",
    capacity="capacity.shape",
    distinct_keys="write.distinct-keys",
)
READING = Subjects(
    effect="get.items",
    unprocessed="get.unprocessed-shape",
    request_size="wire.request-size",
    unknown_member="wire.unknown-member",
    unpadded_base64="wire.unpadded-key",
    table_name="get.table-name",
    bad_arn="get.arn-invalid",
    missing_table="get.missing-table",
    arn="get.arn",
    enum="get.capacity-enum",
    capacity="get.capacity-shape",
    distinct_keys="get.distinct-keys",
)
