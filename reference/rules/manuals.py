"""AWS's documents."""

from .rule import Evidence


def _document(title: str, page: str) -> Evidence:
    return Evidence("documented", title, f"https://docs.aws.amazon.com/{page}.html")


def api_reference(operation: str) -> Evidence:
    return _document(f"DynamoDB API Reference, {operation}", f"amazondynamodb/latest/APIReference/API_{operation}")


def guide(page: str) -> Evidence:
    return _document(f"DynamoDB Developer Guide, {page}", f"amazondynamodb/latest/developerguide/{page}")


def resolver(title: str, page: str) -> Evidence:
    return _document(f"AppSync Developer Guide, {title}", f"appsync/latest/devguide/{page}")


WRITE_API = api_reference("BatchWriteItem")
GET_API = api_reference("BatchGetItem")

WRITE_2011 = guide("API_BatchWriteItem_v20111205")
GET_2011 = guide("API_BatchGetItem_v20111205")
GUIDE_2011 = guide("Appendix.APIv20111205")
MODEL_2011 = Evidence(
    "documented",
    "aws/aws-sdk-js, service model dynamodb-2011-12-05",
    "https://github.com/aws/aws-sdk-js/blob/HEAD/apis/dynamodb-2011-12-05.normal.json",
)

DELETE_RESOLVER = resolver("BatchDeleteItem", "js-aws-appsync-resolver-reference-dynamodb-batch-delete-item")
PUT_RESOLVER = resolver("BatchPutItem", "js-aws-appsync-resolver-reference-dynamodb-batch-put-item")
GET_RESOLVER = resolver("BatchGetItem", "js-aws-appsync-resolver-reference-dynamodb-batch-get-item")
TYPE_SYSTEM = resolver("type system", "js-aws-appsync-resolver-reference-dynamodb-typed-values-request")
TUTORIAL = resolver("DynamoDB batch tutorial", "tutorial-dynamodb-batch")
