// A response whose permit ends with its body.

/** So much is downloaded ahead of the caller. A shorter body need not be read at all. */
const READ_AHEAD = 256 << 10;
/** A caller who then reads nothing for this long may be waiting for its own next request. */
const LONGEST_IDLE = 1000;

/** What a `Response` that is made by hand would lack. */
function like(made: Response, { url, type, redirected, headers }: Response): Response {
  const clone = () => like(Response.prototype.clone.call(made), made);
  const own = Object.entries({ url, type, redirected, headers, clone });
  return Object.defineProperties(
    made,
    Object.fromEntries(own.map(([name, value]) => [name, { value, configurable: true }])),
  );
}

/** @internal */
export async function endingWithBody(
  response: Response,
  end: () => Promise<void>,
): Promise<Response> {
  if (!(response instanceof Response && response.ok && response.body)) {
    await end();
    return response;
  }
  const reader = response.body.getReader();
  let idle: ReturnType<typeof setTimeout> | undefined;
  const source: UnderlyingByteSource = {
    type: "bytes",
    async pull(controller) {
      clearTimeout(idle);
      try {
        let part = await reader.read();
        while (part.value?.length === 0) part = await reader.read();
        if (part.value) {
          idle = setTimeout(end, LONGEST_IDLE);
          // A byte stream takes the whole buffer away, and that may be shared.
          return controller.enqueue(new Uint8Array(part.value));
        }
      } catch (error) {
        await end();
        throw error;
      }
      await end();
      controller.close();
      controller.byobRequest?.respond(0);
    },
    async cancel(reason) {
      clearTimeout(idle);
      await Promise.all([reader.cancel(reason), end()]);
    },
  };
  return like(
    new Response(new ReadableStream(source, { highWaterMark: READ_AHEAD }), response),
    response,
  );
}
