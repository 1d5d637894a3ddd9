// aws-sdk v2 as a client of API 2011-12-05: node client_sdk2.js PORT
const assert = require('node:assert/strict');
const { DynamoDB } = require('aws-sdk');

const db = new DynamoDB({
  apiVersion: '2011-12-05', endpoint: `http://127.0.0.1:${process.argv[2]}`, region: 'us-east-1',
  accessKeyId: 'dummy', secretAccessKey: 'dummy',
});
const call = (operation, request) => db[operation](request).promise();
const write = (...plants) => call('batchWriteItem', { RequestItems: { plants } });
const key = (name) => ({ HashKeyElement: { S: name } });
const item = (name) => ({ name: { S: name }, seed: { B: Buffer.from([255]) } });

(async () => {
  await call('createTable', {
    TableName: 'plants',
    KeySchema: { HashKeyElement: { AttributeName: 'name', AttributeType: 'S' } },
    ProvisionedThroughput: { ReadCapacityUnits: 5, WriteCapacityUnits: 5 },
  });
  const stored = await write({ PutRequest: { Item: item('kale') } }, { PutRequest: { Item: item('leek') } });
  assert.deepEqual(stored.Responses, { plants: { ConsumedCapacityUnits: 2 } });
  await write({ DeleteRequest: { Key: key('kale') } });
  const read = await call('batchGetItem', { RequestItems: { plants: { Keys: [key('kale'), key('leek')] } } });
  assert.deepEqual(read.Responses.plants.Items, [item('leek')]);
  const twice = { DeleteRequest: { Key: key('leek') } };
  await assert.rejects(write(twice, twice), { code: 'ValidationException' });
  console.log('ok');
})();
