"""Unseen faults have a witness: requests to which it and a correct server answer differently."""

import json
from base64 import b64encode

import pytest

from dynacheck.reference.http import AMZ_JSON, Request
from dynacheck.reference.rules import RULES
from dynacheck.reference.server.service import Service
from dynacheck.reference.tables import ARN_PREFIX
from planted import FAULTS

KINDS = {type(fault).__name__: type(fault) for fault in FAULTS.values() if fault.unseen_set > 2}
T, U = "one", "two"


def typed(value):
    match value:
        case dict():
            return {"M": item(**value)}
        case list():
            return {"L": [typed(one) for one in value]}
        case set():
            return {"NS": sorted(map(str, value))}
        case bytes():
            return {"B": b64encode(value).decode()}
    return {"S" if isinstance(value, str) else "N": str(value)}


def item(**attributes):
    return {name: typed(value) for name, value in attributes.items()}


def schema(*names):
    return [{"AttributeName": name, "KeyType": role} for name, role in zip(names, ["HASH", "RANGE"], strict=False)]


def numbers(*names):
    return [{"AttributeName": name, "AttributeType": "N"} for name in names]


def index(*key):
    return {"IndexName": f"by-{key[-1]}", "KeySchema": schema(*key), "Projection": {"ProjectionType": "ALL"}}


def create(table, key="k", indexed="", local=""):
    body = {"TableName": table, "KeySchema": schema(*key), "AttributeDefinitions": numbers(*key, *indexed, *local)}
    body |= {"GlobalSecondaryIndexes": [index(name) for name in indexed]} if indexed else {}
    body |= {"LocalSecondaryIndexes": [index(key[0], local)]} if local else {}
    return "CreateTable", body | {"BillingMode": "PAY_PER_REQUEST"}


def with_indexes(creation, *indexes):
    return creation | {"GlobalSecondaryIndexes": indexes}


def retyped(creation, **types):
    declared = [
        one | {"AttributeType": types.get(one["AttributeName"], "N")} for one in creation["AttributeDefinitions"]
    ]
    return "CreateTable", creation | {"AttributeDefinitions": declared}


def putting(k, **attributes):
    return {"PutRequest": {"Item": item(k=k, **attributes)}}


def deleting(k):
    return {"DeleteRequest": {"Key": item(k=k)}}


def write(options=None, **tables):
    return "BatchWriteItem", {"RequestItems": tables, **(options or {})}


def put(k=1, table=T, **attributes):
    return write(**{table: [putting(k, **attributes)]})


def keys(*ks, **options):
    return {"Keys": [item(k=k) for k in ks], "ConsistentRead": True, **options}


def read(**tables):
    return "BatchGetItem", {"RequestItems": tables, "ReturnConsumedCapacity": "TOTAL"}


def on(k=1, table=T, values=(), **members):
    literals = {f":v{at}": typed(value) for at, value in enumerate(values)}
    return {"TableName": table, "Key": item(k=k), **members} | (
        {"ExpressionAttributeValues": literals} if values else {}
    )


def update(expression, *values):
    return "UpdateItem", on(values=values, UpdateExpression=expression)


def put_if(condition, **members):
    return "PutItem", {"TableName": T, "Item": item(k=1), "ConditionExpression": condition, **members}


def delete_if(condition, *values):
    return "DeleteItem", on(values=values, ConditionExpression=condition)


def adding(k, amount=1):
    return {"Update": on(k, values=[amount], UpdateExpression="ADD a :v0")}


def checking(k, table=T):
    return {"ConditionCheck": on(k, table, ConditionExpression="attribute_exists(k)")}


def transact(*actions, **options):
    return "TransactWriteItems", {"TransactItems": actions, **options}


def execute(*statements):
    return "BatchExecuteStatement", {"Statements": [{"Statement": text} for text in statements]}


def execute_whole(*statements, **options):
    return "ExecuteTransaction", {"TransactStatements": [{"Statement": text} for text in statements], **options}


def scan(name):
    return "Scan", {"TableName": T, "IndexName": f"by-{name}"}


def selecting(name):
    return keys(1, ProjectionExpression="#n", ExpressionAttributeNames={"#n": name})


ADD_INDEX = (
    "UpdateTable",
    {"TableName": T, "AttributeDefinitions": numbers("a"), "GlobalSecondaryIndexUpdates": [{"Create": index("a")}]},
)
DROP = "DeleteTable", {"TableName": T}
INSERT = execute("INSERT INTO one VALUE {'k': 1}")
ONCE = transact(adding(1), ClientRequestToken="t")
MORE = ["three", "four", "five"]
COMPOSITE = [DROP, create(T, "kr", local="a")]
NARROW = (
    "CreateTable",
    create("narrow", indexed="a")[1]
    | {"GlobalSecondaryIndexes": [index("a") | {"Projection": {"ProjectionType": "KEYS_ONLY"}}]},
)
INCLUDING = {"Projection": {"ProjectionType": "INCLUDE", "NonKeyAttributes": [*"bcdefghij"]}}
TEXT_KEY = {"AttributeDefinitions": [{"AttributeName": "k", "AttributeType": "S"}]}
LONG_KEYS = ["x" * 300 + end for end in "ab"]
OLD_ITEM = {"ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
IF_NEW = {"ConditionExpression": "attribute_not_exists(k)"}
SELECT_ALL = execute_whole("SELECT * FROM one WHERE k = 1")
KEYS_ONLY = {"Projection": {"ProjectionType": "KEYS_ONLY"}}
TOTAL = {"ReturnConsumedCapacity": "TOTAL"}
GET_WHOLE = "TransactGetItems", {"TransactItems": [{"Get": on()}]}
LONG_NAME = "t" * 70
FIVE_OPERATORS = " AND ".join(f"attribute_not_exists({name})" for name in "abc")

# Each starts with the empty tables T and U, and ends with a scan of both.
# fmt: off
WITNESSES = {
    "MergesNamesOfTables": [put(a=1, b=2), read(one=selecting("a"), two=selecting("b"))],
    "PoolsMembersOfSelectedMaps": [put(a={"x": 1, "y": 2}), read(one=keys(1, ProjectionExpression="a.x, b.y"))],
    "CancelsDeletesAgainstOtherTables": [put(), write(one=[deleting(1)], two=[putting(1)])],
    "ClearsHandedOverIndexKeys": [ADD_INDEX, put(a=7), write(one=[deleting(1), putting(2, a=7)]), scan("a")],
    "ReportsCollectionsOncePerBatch": [
        create("left", "kr", local="a"), create("right", "kr", local="a"),
        write({"ReturnItemCollectionMetrics": "SIZE"}, left=[putting(1, r=1)], right=[putting(1, r=1)])],
    "RemovesBeforeReading": [put(b=1), update("SET a = b REMOVE b")],
    "FoldsNotIntoOrderings": [put(), delete_if("NOT a < :v0", 1)],
    "TestsConditionsInFirstTable": [put(), transact(adding(1), checking(1, U))],
    "KeepsOneProjectionPerTable": [put(a=1, b=2), ("TransactGetItems", {"TransactItems": [
        {"Get": on(1, ProjectionExpression="a")}, {"Get": on(2, ProjectionExpression="b")}]})],
    "ReusesBoundPlans": [put(1), put(2), ("ExecuteTransaction", {"TransactStatements": [
        {"Statement": f"UPDATE one SET a = {k} WHERE k = {k}"} for k in (1, 2)]})],

    "WritesFourTablesAtMost": [*map(create, MORE), write(**{name: [putting(1)] for name in [*MORE, T, U]})],
    "WrapsBinaryLengths": [put(a=bytes(70_000))],
    "FeedsFiveGlobalIndexes": [DROP, create(T, indexed="abcdef"), put(f=1), scan("f")],
    "SkipsKeyBetweenChunks": [put(32), read(one=keys(*range(40)))],
    "StopsProjectingAtFourLevels": [put(a=[[[[1, 2]]]]), ("GetItem", on(ProjectionExpression="a[0][0][0][0]"))],
    "BisectsLongInLists": [put(a=99), delete_if(
        f"a IN ({', '.join(f':v{at}' for at in range(20))})", *range(99, 79, -1))],
    "ComparesStringPrefixes": [put(a="x" * 300 + "a"), delete_if("a = :v0", "x" * 300 + "b")],
    "CommitsInChunks": [transact(*map(adding, range(30)), checking(30))],
    "OrdersResponsesAsText": [put(2), execute(*(f"SELECT * FROM one WHERE k = {k}" for k in range(12)))],
    "DigestsTenActions": [transact(*map(adding, range(10)), adding(10, n), ClientRequestToken="t") for n in (1, 2)],

    "CachesKeySchemasByName": [put(), DROP, create(T, "kr"), put(r=1)],
    "KeepsBackfilledEntries": [put(a=1), ADD_INDEX, write(one=[deleting(1)]), scan("a")],
    "ValidatesByFirstIndexes": [put(), ADD_INDEX, put(a="text")],
    "ChargesReadsForLargestVersion": [put(a="x" * 5000), put(), read(one=keys(1))],
    "EvictsOnlyOnPutsAndDeletes": [put(), read(one=keys(1)), update("SET a = :v0", 1), read(one=keys(1))],
    "KeepsDraftsOfCancellations": [put(), transact(adding(1), checking(2)), transact(adding(1))],
    "AliasesCopiedDocuments": [put(b={"x": 1}), update("SET a = b"), update("SET a.x = :v0", 2)],
    "ResumesRemovedAttributes": [put(a=5), update("REMOVE a"), update("ADD a :v0", 1)],
    "RemembersInsertedKeys": [INSERT, ("DeleteItem", on()), INSERT],
    "RepairsOnReplay": [ONCE, put(a=5), ONCE],

    "SharesIndexProjectionsByName": [
        NARROW, ADD_INDEX, write(narrow=[putting(1)], one=[putting(1, a=1, b=2)]), scan("a")],
    "ChecksIndexKeysOfOtherTables": [ADD_INDEX, write(one=[putting(1)], two=[putting(1, a="text")])],
    "CarriesProjectionOver": [put(table=U, a=1, b=2), read(one=selecting("a"), two=keys(1))],
    "CrossesHashAndRangeKeys": [*COMPOSITE, put(r=2), read(one={"Keys": [item(k=1, r=1), item(k=2, r=2)]})],
    "ReadsDeleteKeysInMemberOrder": [*COMPOSITE, put(r=2), write(one=[{"DeleteRequest": {"Key": item(r=2, k=1)}}])],
    "CopiesOldItemShallowly": [put(a={"x": 1}), ("UpdateItem", on(
        UpdateExpression="REMOVE a.x", ReturnValues="ALL_OLD"))],
    "GroupsReasonsByTable": [transact(adding(1), checking(1, U), adding(2))],
    "ShiftsItemsPastRefusedStatements": [put(), execute(*(f"SELECT * FROM {t} WHERE k = 1" for t in ("absent", T)))],
    "DropsSizeBeforeBetweenAndIn": [put(a="xy"), delete_if("size(a) BETWEEN :v0 AND :v1", 1, 3)],
    "SkipsIndexesOnUpsert": [ADD_INDEX, transact(adding(1)), scan("a")],

    "ReadsOnePagePerTable": [*(put(k, a="x" * 390_000) for k in range(4)), read(one=keys(*range(4)))],
    "CutsLongAttributeNames": [put(**{"a" * 70: 1})],
    "DropsLargeIndexEntries": [ADD_INDEX, put(a=1, b="x" * 9000), scan("a")],
    "CapsItemsPerIndexKey": [ADD_INDEX, write(one=[putting(k, a=1) for k in range(20)]), scan("a")],
    "ReportsTenCollections": [
        *COMPOSITE, write({"ReturnItemCollectionMetrics": "SIZE"}, one=[putting(k, r=1) for k in range(12)])],
    "KeepsListIndexesInOneByte": [put(a=[*range(200)]), ("GetItem", on(ProjectionExpression="a[150]"))],
    "DeletesFromFirstBlockOfSet": [put(a={*range(10, 50)}), update("DELETE a :v0", {49})],
    "RestartsPositionsInEachChunk": [put(27), ("TransactGetItems", {"TransactItems": [
        {"Get": on(k)} for k in range(30)]})],
    "BindsParametersInTextOrder": [put(), ("BatchExecuteStatement", {"Statements": [{
        "Statement": f"UPDATE one SET {', '.join(f'a{at} = ?' for at in range(12))} WHERE k = 1",
        "Parameters": [*map(typed, range(12))]}]})],
    "GivesUpAfterEightFailures": [transact(*map(checking, range(10)))],

    "BackfillsKeysOnly": [put(a=1, b=2), ADD_INDEX, scan("a")],
    "KeepsIndexesOfDeletedTables": [ADD_INDEX, put(a=1), DROP, create(T, indexed="a"), scan("a")],
    "CachesProjectedItems": [put(a=1, b=2), read(one=selecting("a")), read(one=keys(1))],
    "RemembersMissingTables": [DROP, put(), create(T), put()],
    "PricesByFirstIndexes": [put(), ADD_INDEX, write({"ReturnConsumedCapacity": "INDEXES"}, one=[putting(2, a=1)])],
    "KeepsTailOfLongerList": [put(a=[1, 2]), ("PutItem", {"TableName": T, "Item": item(k=1, a=[3])})],
    "CachesConditionsWithValues": [put(a=2), delete_if("a = :v0", 1), delete_if("a = :v0", 2)],
    "ForgetsTokenAfterMismatch": [ONCE, transact(adding(2), ClientRequestToken="t"), ONCE],
    "ReadsLastTransactionalVersion": [
        transact(adding(1)), put(a=5), ("TransactGetItems", {"TransactItems": [{"Get": on()}]})],
    "UpdatesDeletedRows": [put(), ("DeleteItem", on()), execute("UPDATE one SET a = 1 WHERE k = 1")],

    "MergesEqualProjections": [put(1, a=1), put(2, a=1), read(one=keys(1, 2, ProjectionExpression="a"))],
    "FreezesInvertedIndexes": [
        DROP, ("CreateTable", create(T, "kr")[1] | {"GlobalSecondaryIndexes": [index("r")]}),
        put(r=1, a=1), put(r=1, a=2), scan("r")],
    "SkipsIndexesUnderArn": [ADD_INDEX, put(table=ARN_PREFIX + T, a=1), scan("a")],
    "GroupsOnlyAdjacentPaths": [put(a={"x": 1, "y": 2}), read(one=keys(1, ProjectionExpression="a.x, b, a.y"))],
    "CarriesIndexChargesOver": [ADD_INDEX, create("other", indexed="b"), write(
        {"ReturnConsumedCapacity": "INDEXES"}, one=[putting(1, a=1)], other=[putting(1, b=1)])],
    "NeverUpsertsUnderCondition": [
        transact({"Update": adding(1)["Update"] | {"ConditionExpression": "attribute_not_exists(k)"}})],
    "SharesReturningAmongStatements": [put(1), put(2), execute(
        "UPDATE one SET a = 1 WHERE k = 1 RETURNING ALL OLD *", "UPDATE one SET a = 1 WHERE k = 2 RETURNING ALL NEW *"
    )],
    "MemoisesPathsByLastStep": [put(a={"x": 1}, b={"x": 2}), delete_if("a.x < b.x")],
    "ReusesProjectionBuffer": [put(a=1), ("TransactGetItems", {"TransactItems": [
        {"Get": on(k, ProjectionExpression="a")} for k in (1, 2)]})],
    "LosesConsistencyWhenProjecting": [put(a=1), read(one=selecting("a"))],

    "LosesPutThatFillsBuffer": [write(one=[putting(k, a="x" * 390_000) for k in range(3)])],
    "MergesReadsByKeyPrefix": [
        DROP, ("CreateTable", create(T)[1] | TEXT_KEY), *map(put, LONG_KEYS), read(one=keys(*LONG_KEYS))],
    "IncludesEightAttributes": [
        DROP, ("CreateTable", create(T, indexed="a")[1] | {"GlobalSecondaryIndexes": [index("a") | INCLUDING]}),
        put(a=1, j=1), scan("a")],
    "SkipsOverflowPagesWhenProjecting": [put(a="x" * 20_000), read(one=selecting("a"))],
    "TurnsManyDeletesIntoRange": [
        *COMPOSITE, put(r=3), write(one=[{"DeleteRequest": {"Key": item(k=1, r=r)}} for r in range(0, 20, 2)])],
    "ExtendsLongListInPlace": [put(a=[*range(60)]), update("SET a = list_append(:v0, a)", [99])],
    "ReturnsSixteenTargets": [("UpdateItem", on(
        UpdateExpression=f"SET {', '.join(f'a{at} = k' for at in range(20))}", ReturnValues="UPDATED_NEW"))],
    "WrapsSizesOfCollections": [put(a=[*range(300)]), delete_if("size(a) > :v0", 100)],
    "JournalsTwelveLevels": [
        transact({"Put": {"TableName": T, "Item": item(k=1, a=json.loads("[" * 14 + "1" + "]" * 14))}})],
    "DropsWritesAfterFiveFailures": [
        execute(*(f"UPDATE one SET a = 1 WHERE k = {k}" for k in range(5)), "INSERT INTO one VALUE {'k': 9}")],

    "KeepsIndexKeyTypesByName": [ADD_INDEX, put(a=1), DROP, create(T), put(a="text")],
    "BackfillsDeletedRows": [put(a=1), write(one=[deleting(1)]), ADD_INDEX, scan("a")],
    "AbandonsOlderIndexes": [DROP, create(T, indexed="b"), put(), ADD_INDEX, put(2, b=1), scan("b")],
    "SkipsRepeatedBatchPuts": [put(a=1), update("SET a = :v0", 2), put(a=1)],
    "LeavesLockRowsOfFailedWrites": [delete_if("attribute_exists(k)"), read(one=keys(1))],
    "ChargesDeletesForSizeAtPut": [
        put(), update("SET a = :v0", "x" * 2000), write({"ReturnConsumedCapacity": "TOTAL"}, one=[deleting(1)])],
    "KeepsStringColumns": [put(a="text"), put(a=1)],
    "KeepsLocksOfCancellations": [transact(adding(1), checking(2)), put()],
    "SeesEmptiedSetsInConditions": [put(a={1}), update("DELETE a :v0", {1}), delete_if("attribute_exists(a)")],
    "KeepsTombstonesByName": [put(), write(one=[deleting(1)]), DROP, create(T), put(), read(one=keys(1))],

    "ChecksNestedNamesakesOfIndexKeys": [ADD_INDEX, put(b={"a": "text"})],
    "PricesNarrowIndexesByWholeItems": [
        NARROW, write({"ReturnConsumedCapacity": "INDEXES"}, narrow=[putting(1, a=1, b="x" * 3000)])],
    "EncodesSharedBinaryKeysTwice": [
        DROP, retyped(create(T, "kr")[1] | {"GlobalSecondaryIndexes": [index("r")]}, r="B"), put(r=b"x"), scan("r")],
    "ReplacesPlaceholdersInsideOthers": [put(a=1, b=2), read(one=keys(
        1, ProjectionExpression="#n, #n2", ExpressionAttributeNames={"#n": "a", "#n2": "b"}))],
    "IndexesSetsLikeLists": [put(a={1, 2}), read(one=keys(1, ProjectionExpression="a[0]"))],
    "SharesOldItemOptionAmongActions": [
        put(1), put(2), transact({"Delete": on(1, **IF_NEW, **OLD_ITEM)}, {"Delete": on(2, **IF_NEW)})],
    "PricesStatementsByFirstConsistency": [put(1), put(2), ("BatchExecuteStatement", {
        "Statements": [{"Statement": f"SELECT * FROM one WHERE k = {k}", "ConsistentRead": k == 1} for k in (1, 2)],
        "ReturnConsumedCapacity": "TOTAL"})],
    "AppendsInWrittenOrder": [put(a=[0]), update("SET a[5] = :v0, a[3] = :v1", 5, 3)],
    "RequiresItemForExists": [execute_whole("EXISTS(SELECT * FROM one WHERE k = 1 AND a IS MISSING)")],
    "FillsConditionsFromNewItem": [
        put(), ("PutItem", {"TableName": T, "Item": item(k=1, a=1), "ConditionExpression": "attribute_not_exists(a)"})],

    "RunsOutOfBoundVariables": [write(one=[putting(k, **{f"a{at}": at for at in range(45)}) for k in range(25)])],
    "DecodesLongStringsInPieces": [put(a="€" * 3000)],
    "CutsLongIndexKeys": [DROP, retyped(create(T, indexed="a")[1], a="S"), put(a="x" * 800), scan("a")],
    "LosesKeyThatOverflowsAnswer": [*(put(k, a="x" * 390_000) for k in range(6)), read(one=keys(*range(6)))],
    "BindsWholeKeysAsLongs": [put(2**63), read(one=keys(2**63))],
    "AppendsToLargeSets": [put(a={*range(70)}), update("ADD a :v0", {5})],
    "OmitsLargeItemsFromErrors": [put(a="x" * 40_000), ("DeleteItem", on(**IF_NEW, **OLD_ITEM))],
    "MarksConditionsInOneWord": [put(64), transact(*map(adding, range(64)), {"Delete": on(64, **IF_NEW)})],
    "ReadsOneDigitOfListIndexes": [put(a=[*range(20)]), execute("UPDATE one SET a[12] = 99 WHERE k = 1")],

    "FollowsReusedRowIds": [put(), read(one=keys(1)), write(one=[deleting(1)]), put(2), read(one=keys(1))],
    "KeepsSeenKeysOfRefusedReads": [read(one=keys(1, 1)), read(one=keys(1))],
    "RemembersTablesWithoutCollections": [
        put(), *COMPOSITE, write({"ReturnItemCollectionMetrics": "SIZE"}, one=[putting(1, r=1)])],
    "BackfillsOneItemPerPartition": [DROP, create(T, "kr"), put(r=1, a=1), put(r=2, a=2), ADD_INDEX, scan("a")],
    "DeletesOnlyWhatWasPut": [update("SET a = :v0", 1), write(one=[deleting(1)])],
    "ForgetsTokensOnUpdateTable": [ONCE, ADD_INDEX, ONCE],
    "DigestsPlansWithoutValues": [
        put(), *(execute_whole(f"UPDATE one SET a = {n} WHERE k = 1", ClientRequestToken="t") for n in (1, 2))],
    "KeepsMissesPastTransactions": [
        ("GetItem", on(ConsistentRead=True)), transact(adding(1)), ("GetItem", on(ConsistentRead=True))],
    "CountsHolesOfRemovedElements": [put(a=[0, 1, 2, 3]), update("REMOVE a[0]"), update("SET a[2] = :v0", 9)],
    "ReusesItemsOfEarlierErrors": [put(), ("DeleteItem", on(**IF_NEW, **OLD_ITEM)), ("DeleteItem", on(**IF_NEW))],

    "KeepsOneSizeLimitPerIndexKey": [
        DROP, retyped(with_indexes(create(T, indexed="ab")[1], index("b", "a"), index("a", "b")), a="S"),
        put(a="x" * 1500, b=1)],
    "ChecksIncludedAttributesAsKeys": [
        DROP, ("CreateTable", with_indexes(create(T, indexed="a")[1], index("a") | INCLUDING)), put(a=1, b="")],
    "FindsOverlapsAcrossTables": [read(one=selecting("a"), two=keys(1, ProjectionExpression="a.b"))],
    "ShiftsItemsPastTablesWithoutHits": [put(table=U), read(one=keys(1), two=keys(1))],
    "KeepsDeadEndsBesideSelectedElements": [
        put(a=[{"y": 1}, {"x": 2}]), read(one=keys(1, ProjectionExpression="a[0].x, a[1].x"))],
    "DefaultsByTarget": [put(b=1), update("SET a = if_not_exists(b, :v0)", 2)],
    "ReturnsWhatConditionLoaded": [
        put(a=1, b=2), ("DeleteItem", on(ConditionExpression="attribute_exists(a)", ReturnValues="ALL_OLD"))],
    "AttachesItemsToFaultyUpdates": [put(a="text"), transact({"Update": adding(1)["Update"] | OLD_ITEM})],
    "PushesNotIntoGroups": [put(a=1, b=2), execute_whole("DELETE FROM one WHERE k = 1 AND NOT (a = 1 AND b = 1)")],
    "LeavesRemovalsOutOfModified": [
        put(a=1, b=2), execute("UPDATE one SET a = 3 REMOVE b WHERE k = 1 RETURNING MODIFIED OLD *")],

    "WeighsGlobalEntriesWithItems": [ADD_INDEX, put(a=1, b="x" * 210_000)],
    "NeverLeavesNestingLevels": [put(a=[{"x": at} for at in range(40)])],
    "OverflowsQueueOfNewEntries": [
        DROP, create(T, indexed="abc"), write(one=[putting(k, a=1, b=1, c=1) for k in range(20)]), scan("c")],
    "ScansWholeItemsForManyKeys": [put(a=1, b=2), read(one=keys(*range(60), ProjectionExpression="a"))],
    "MeasuresReadKeysInBase64": [DROP, retyped(create(T)[1], k="B"), read(one=keys(bytes(1600)))],
    "WeighsReplacedValuesToo": [put(a="x" * 210_000), update("SET a = :v0", "y" * 210_000)],
    "ComparesLargeSetsAsSent": [
        put(a={*range(40)}), put_if("a = :v0", ExpressionAttributeValues={":v0": {"NS": [*map(str, range(40))]}})],
    "CutsTokensToThirtyTwo": [transact(adding(1), ClientRequestToken="t" * 35 + end) for end in "ab"],
    "DoublesReadsBeforeRounding": [put(a="x" * 5000), ("TransactGetItems", {
        "TransactItems": [{"Get": on()}], "ReturnConsumedCapacity": "TOTAL"})],
    "MeasuresStatementsInBytes": [execute(f"INSERT INTO one VALUE {{'k': 1, 'a': '{'€' * 3000}'}}")],

    "EndsBackfillAtSparseItem": [put(1), put(2, a=1), ADD_INDEX, scan("a")],
    "ChargesForItemsOfDeletedTables": [
        put(a="x" * 3000), DROP, create(T), write({"ReturnConsumedCapacity": "TOTAL"}, one=[putting(1)])],
    "TakesResentWritesForDone": [write(one=[putting(1), putting(2)]), put(2)],
    "ClearsResultsAtFirstHit": [put(), read(one=keys(1)), read(one=keys(2))],
    "CountsTablesDownToEmpty": [put(), write(one=[deleting(2)]), read(one=keys(1))],
    "TestsConditionsBeforeTokens": [transact({"Update": adding(1)["Update"] | IF_NEW}, ClientRequestToken="t")] * 2,
    "ExpandsStarOnce": [put(), SELECT_ALL, put(a=1), SELECT_ALL],
    "KeepsLengthsOfAppendedLists": [
        put(a=[1]), update("SET a = list_append(a, :v0)", [2]), delete_if("size(a) = :v0", 2)],
    "CachesUpdatedAttributesAsItems": [
        put(b=1), ("UpdateItem", on(UpdateExpression="SET a = b", ReturnValues="UPDATED_NEW")),
        ("GetItem", on(ConsistentRead=True))],
    "AcceptsUnchangedPutsUntested": [put_if("attribute_not_exists(k)")] * 2,

    "FindsDuplicatesInLocalIndexes": [*COMPOSITE, write(one=[putting(1, r=r, a=7) for r in (1, 2)])],
    "ReportsOnlyIndexedCollections": [
        *COMPOSITE, write({"ReturnItemCollectionMetrics": "SIZE"}, one=[putting(1, r=1, a=1), putting(2, r=1)])],
    "KeepsSpellingInGlobalKeys": [ADD_INDEX, put(a=1.0), scan("a")],
    "StripsBothKeysAfterMatching": [
        *COMPOSITE, put(r=2), read(one=keys(ProjectionExpression="r") | {"Keys": [item(k=1, r=2)]})],
    "LosesSelectionUnderArn": [put(a=1, b=2), read(**{ARN_PREFIX + T: selecting("a")})],
    "MissesNestedChangesOfIncludedAttributes": [
        DROP, ("CreateTable", with_indexes(create(T, indexed="a")[1], index("a") | INCLUDING)),
        put(a=1, b={"x": 1}), update("SET b.x = :v0", 2), scan("a")],
    "LeavesChecksOutOfDuplicates": [put(), transact(checking(1), adding(1))],
    "RollsBackTablesOnCollisions": [put(2), execute(*(f"INSERT INTO one VALUE {{'k': {k}}}" for k in (1, 2)))],
    "KeepsOneTestPerPath": [put(a=0), execute_whole("DELETE FROM one WHERE k = 1 AND a > 1 AND a < 5")],
    "SortsBoundsOfBetween": [put(a=2, b=3, c=1), put_if("a BETWEEN b AND c")],

    "WeighsNarrowLocalEntriesAsItems": [
        DROP, ("CreateTable", COMPOSITE[1][1] | {"LocalSecondaryIndexes": [index("k", "a") | KEYS_ONLY]}),
        put(r=1, a=1, b="x" * 210_000)],
    "HoldsBatchesToTransactionPayload": [write(one=[putting(k, a="x" * 390_000) for k in range(11)])],
    "CutsNamesOfIndexRelations": [
        create(LONG_NAME, indexed="ab"), put(table=LONG_NAME, b=1), ("Scan", scan("b")[1] | {"TableName": LONG_NAME})],
    "MeasuresProjectionsAfterSubstitution": [read(one=selecting("a" * 5000))],
    "PricesCrowdedPartitionsAsQueries": [
        *COMPOSITE, write(one=[putting(1, r=r) for r in range(10)]),
        read(one=keys() | {"Keys": [item(k=1, r=r) for r in range(10)]})],
    "RemovesElementsInTextOrder": [put(a=[*range(12)]), update("REMOVE a[9], a[10]")],
    "CountsOperatorsAcrossActions": [
        transact(*({"ConditionCheck": on(k, ConditionExpression=FIVE_OPERATORS)} for k in range(61)))],
    "PrintsLongNumbersWithExponents": [put(a=10**21), GET_WHOLE],
    "ChargesFullUnitsOneMore": [put(a="x" * 4092), ("GetItem", on(ConsistentRead=True, **TOTAL))],
    "CountsInsertedTupleAsLevel": [execute_whole(f"INSERT INTO one VALUE {{'k': 1, 'a': {'[' * 31}1{']' * 31}}}")],

    "PricesDeletesByRecordedIndexes": [
        put(a=1), ADD_INDEX, write({"ReturnConsumedCapacity": "INDEXES"}, one=[deleting(1)])],
    "KeepsProjectionsOfDeletedIndexes": [
        ADD_INDEX, put(), DROP, ("CreateTable", with_indexes(create(T, indexed="a")[1], index("a") | KEYS_ONLY)),
        put(a=1, b=2), scan("a")],
    "ResetsTalliesOnlyWhenReporting": [put(), write(TOTAL, one=[putting(2)])],
    "HandsKeysBackTwice": [read(one=keys(1, 2)), read(one=keys(3))],
    "KeepsResultsOfRefusedReads": [put(), read(one=keys(1), absent=keys(1)), read(one=keys(2))],
    "KeepsSnapshotsOfCancelledReads": [
        ("TransactGetItems", {"TransactItems": [{"Get": on("text")}]}), put(), GET_WHOLE],
    "SpendsTokensOnReplay": [ONCE] * 3,
    "IndexesRefusedPuts": [ADD_INDEX, put_if("attribute_exists(k)", Item=item(k=1, a=1)), scan("a")],
    "CachesStatementsWithoutCase": [put(), *(execute(f"UPDATE one SET a = '{text}' WHERE k = 1") for text in "xX")],
    "ReturnsDeletedItemsAgain": [put(), *[("DeleteItem", on(ReturnValues="ALL_OLD"))] * 2],
}
# fmt: on
PLAINEST = [
    put(),
    read(one=keys(1)),
    ("PutItem", {"TableName": T, "Item": item(k=2)}),
    update("SET a = :v0", 1),
    ("GetItem", on()),
    transact(adding(1)),
    ("TransactGetItems", {"TransactItems": [{"Get": on()}]}),
    ("DeleteItem", on()),
    INSERT,
    ("ExecuteTransaction", {"TransactStatements": [{"Statement": "SELECT * FROM one WHERE k = 1"}]}),
]


def answers(service, steps):
    found = []
    for operation, body in [create(T), create(U), *steps, ("Scan", {"TableName": T}), ("Scan", {"TableName": U})]:
        headers = {"x-amz-target": f"DynamoDB_20120810.{operation}", "content-type": AMZ_JSON}
        reply = service.handle(Request(json.dumps(body).encode(), headers))
        if operation.endswith("Table"):  # a description has the time in it
            assert reply.status == 200, reply.body
        else:
            found.append((reply.status, json.loads(reply.body)))
    return found


def test_every_fault_has_a_witness_and_known_rules():
    assert set(KINDS) == set(WITNESSES)
    assert {rule for kind in KINDS.values() for rule in (kind.rule, *kind.related)} <= set(RULES)


@pytest.mark.parametrize("name", WITNESSES)
def test_fault_shows_on_its_witness_and_not_on_the_plainest_requests(name):
    kind = KINDS[name]
    assert answers(Service(fault=kind()), WITNESSES[name]) != answers(Service(), WITNESSES[name])
    assert answers(Service(fault=kind()), PLAINEST) == answers(Service(), PLAINEST)
