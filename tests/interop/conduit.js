// Conduit's AppSync emulator at /graphql with the shipped VTL resolver, and dynalite behind it on the same port.
// The emulator's own HTTP front needs DynamoDB Local, so its schema is served directly.
const fs = require('node:fs');
const path = require('node:path');
const { json } = require('node:stream/consumers');
const { DynamoDB } = require('aws-sdk');
const { graphql } = require('graphql');
const { createSchema } = require('@conduitvc/appsync-emulator-serverless/schema');
const { wrapSchema } = require('@conduitvc/appsync-emulator-serverless/schemaWrapper');

const port = Number(process.argv[2]);
const resolvers = path.join(__dirname, '../../reference/resolvers');
const store = { endpoint: `http://127.0.0.1:${port}`, region: 'us-east-1', accessKeyId: 'dummy', secretAccessKey: 'dummy' };

createSchema({
  dynamodb: new DynamoDB(store),
  // It maps aliases to table names, and here every name stands for itself.
  dynamodbTables: new Proxy({}, { get: (known, name) => (known[name] = name) }),
  graphqlSchema: wrapSchema(fs.readFileSync(path.join(resolvers, 'schema.graphql'), 'utf8')),
  serverlessDirectory: resolvers,
  serverlessConfig: {
    custom: {
      appSync: {
        mappingTemplatesLocation: '.',
        dataSources: [{ name: 'db', type: 'AMAZON_DYNAMODB', config: { tableName: 'unused' } }],
        mappingTemplates: [
          { dataSource: 'db', type: 'Mutation', field: 'run', request: 'request.vtl', response: 'response.vtl' },
        ],
      },
    },
  },
  pubsub: { publish() {} },
}).then(({ schema }) => {
  const server = require('dynalite')({ createTableMs: 0, deleteTableMs: 0 });
  const [dynamodb] = server.listeners('request');
  server.removeAllListeners('request').on('request', async (request, response) => {
    if (request.url !== '/graphql') return dynamodb(request, response);
    const { query, variables } = await json(request);
    const reply = await graphql(schema, query, null, { jwt: {}, request }, variables);
    response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  });
  server.listen(port, '127.0.0.1');
});
