// The unit resolver of Mutation.run for the APPSYNC_JS runtime.
export function request(ctx) {
  return JSON.parse(ctx.args.document);
}

// The error is returned and not raised, so that dynacheck sees it beside a partial result.
export function response(ctx) {
  const { result, error } = ctx;
  return { result, error: error ? { type: error.type, message: error.message } : null };
}
